package guard

import (
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"arlarena/rl"
)

// steady is a noisy iteration of a sound run, with 16 tasks that are each won with probability p.
func steady(rng *rand.Rand, p float64) map[string]float64 {
	noisy := func(x float64) float64 { return x * math.Exp(0.3*rng.NormFloat64()) }
	wins := 0.0
	for range 16 {
		if rng.Float64() < p {
			wins++
		}
	}
	return map[string]float64{
		"success": wins / 16, "groups": 16, "valid_format": 1 - noisy(0.02), "entropy": noisy(0.4),
		"kl_old": noisy(0.002), "kl_ref": noisy(0.2), "grad_norm": noisy(1), "neg_low_frac": noisy(0.003),
	}
}

func TestNoiseRarelyRaisesTheAlarm(t *testing.T) {
	alarmed := 0
	for seed := range uint64(100) {
		rng, g, p := rand.New(rand.NewPCG(seed, 0)), Guard{}, 0.05+0.009*float64(seed)
		for range 500 {
			if g.Observe(steady(rng, p)).Alarm {
				alarmed++
				break
			}
		}
	}
	if alarmed > 3 {
		t.Errorf("%d of 100 steady runs of 500 iterations raised the alarm", alarmed)
	}
}

func TestTroubleIsNamedOnce(t *testing.T) {
	for _, c := range []struct {
		trouble map[string]float64
		want    string // "" for no alarm
	}{
		{map[string]float64{"valid_format": 0.6}, "well-formed replies fell from 99% to 60%"},
		{map[string]float64{"success": 0.1}, "success fell from"},
		{map[string]float64{"kl_old": 0.4}, "0.40 nats a token"},
		{map[string]float64{"neg_low_frac": 0.09, "grad_norm": 40}, "9% of replies have a negative advantage"},
		{map[string]float64{"kl_ref": 3, "entropy": 0.01}, "KL to the reference jumped"},
		{map[string]float64{"entropy": 5, "grad_norm": 40}, "the gradient norm jumped"},
		{map[string]float64{"entropy": 0.01}, ""},
		{map[string]float64{"grad_norm": 40}, ""},
	} {
		rng, g := rand.New(rand.NewPCG(1, 0)), Guard{}
		var alarms []string
		for i := range 60 {
			m := steady(rng, 0.7)
			if i >= 30 {
				maps.Copy(m, c.trouble)
			}
			if v := g.Observe(m); v.Alarm {
				if alarms = append(alarms, v.Describe()); i < 30 || i > 37 {
					t.Errorf("%v from iteration 30: alarm at %d", c.trouble, i)
				}
			}
		}
		if c.want == "" && alarms != nil || c.want != "" && (len(alarms) != 1 || !strings.Contains(alarms[0], c.want)) {
			t.Errorf("%v: alarms %q, want %q", c.trouble, alarms, c.want)
		}
	}
}

func TestLessDriftIsAllowedAfterARecovery(t *testing.T) {
	for _, wary := range []bool{false, true} {
		g, m := Guard{Wary: wary}, map[string]float64{"kl_old": 0.1}
		g.Observe(m)
		g.Observe(m)
		if g.Observe(m).Alarm != wary {
			t.Errorf("wary %v: the alarm should be the same", wary)
		}
	}
}

func TestGuardSurvivesJSON(t *testing.T) {
	rng, g := rand.New(rand.NewPCG(2, 0)), Guard{}
	for range 30 {
		g.Observe(steady(rng, 0.5))
	}
	g.Observe(map[string]float64{"kl_old": 1})
	data, err := json.Marshal(g)
	var back Guard
	if err != nil || json.Unmarshal(data, &back) != nil || !reflect.DeepEqual(back, g) {
		t.Errorf("%v: %+v came back as %+v", err, g, back)
	}
}

func TestRemediesComeInOrderAndSkipWhatIsSet(t *testing.T) {
	d := rl.Dials{Surrogate: "cispo", SeqMask: "off"}
	var r Remedy
	r.Next(d, 128)
	d.SeqMask = "all"
	if want := (Remedy{Attempts: 1, Mask: true, Updates: 8, Wins: true}); r != want {
		t.Errorf("got %+v, want %+v", r, want)
	}
	if text := r.Next(d, r.Updates); r.RateCuts != 1 || !strings.Contains(text, "learning rate") {
		t.Errorf("the last resort was %q", text)
	}
	if advice := Advice(d, 64); strings.Contains(advice, "dials.seq_mask") {
		t.Errorf("with the mask on, the advice is %q", advice)
	}
}

func TestASurpriseToAPolicyThatKnowsItsTasksIsNoAlarm(t *testing.T) {
	rng, g := rand.New(rand.NewPCG(1, 0)), Guard{}
	for i := range 60 {
		m := steady(rng, 1)
		if m["entropy"], m["grad_norm"] = 0.0014, 0.0012; i >= 30 {
			m["entropy"], m["grad_norm"] = 0.0066, 0.27
		}
		if v := g.Observe(m); v.Alarm {
			t.Fatal(v.Describe())
		}
	}
}
