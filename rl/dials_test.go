package rl

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
)

// eachDial visits a copy of d once for each dial, with that dial ready to be set.
func eachDial(d Dials, visit func(name string, copied *Dials, dial reflect.Value)) {
	for f := range reflect.TypeFor[Dials]().Fields() {
		copied := d
		visit(f.Tag.Get("yaml"), &copied, reflect.ValueOf(&copied).Elem().FieldByIndex(f.Index))
	}
}

func TestMethodsAreValidAndDistinct(t *testing.T) {
	seen := map[Dials]string{}
	for _, name := range Methods() {
		d, ok := Method(name)
		if err := d.Validate(); !ok || err != nil || seen[d] != "" || d.NeedsCritic() != (name == "ppo") {
			t.Errorf("%s: found %v, error %v, same as %q, critic %v", name, ok, err, seen[d], d.NeedsCritic())
		}
		seen[d] = name
	}
	if _, ok := Method("sambo"); ok {
		t.Error("found an unknown method")
	}
}

func TestManualMatchesTheCode(t *testing.T) {
	page, err := os.ReadFile("../docs/methods.md")
	if err != nil {
		t.Fatal(err)
	}
	has := func(format string, args ...any) {
		if want := fmt.Sprintf(format, args...); !strings.Contains(string(page), want) {
			t.Errorf("the manual lacks %q", want)
		}
	}
	for _, name := range Methods() {
		d, _ := Method(name)
		pair := fmt.Sprint(d.EpsLow, " / ", d.EpsHigh)
		if d.Surrogate == sapo {
			pair = fmt.Sprint(d.TauPos, " / ", d.TauNeg)
		}
		has("| `%s` | %s | %s %s | %s | %s | %v |", name, d.Advantage, d.Surrogate, pair, d.Aggregation, d.SeqMask, d.Filter)
	}
	eachDial(defaults, func(name string, _ *Dials, dial reflect.Value) { has("| `%s` | %v |", name, dial) })
	for name := range randomMinibatch(t, seeded(0), dials(t, `"advantage":"gae"`), []Group{outcomes(0, 1)}).metrics(t) {
		if !strings.HasPrefix(name, "kl_split_") {
			has("`%s`", name)
		}
	}
}

func TestValidateNamesEveryBadDial(t *testing.T) {
	eachDial(defaults, func(name string, d *Dials, dial reflect.Value) {
		for _, bad := range map[reflect.Kind][]any{
			reflect.String:  {"", "nonsense"},
			reflect.Int:     {-1},
			reflect.Float64: {-1.0, math.NaN(), math.Inf(1)},
		}[dial.Kind()] {
			dial.Set(reflect.ValueOf(bad))
			if err := d.Validate(); err == nil || !strings.HasPrefix(err.Error(), name+" ") {
				t.Errorf("%s = %v: got %v", name, bad, err)
			}
		}
	})
	for name, changes := range map[string]string{
		"similarity": `{"similarity":1}`,
		"dual_clip":  `{"dual_clip":0.5}`,
		"eps_low":    `{"eps_low":1.5}`,
		"max_rounds": `{"max_rounds":0}`,
		"robust_adv": `{"robust_adv":true,"advantage":"rloo"}`,
		"value_coef": `{"value_coef":0,"advantage":"gae"}`,
	} {
		d := defaults
		decode(t, []byte(changes), &d)
		if err := d.Validate(); err == nil || !strings.HasPrefix(err.Error(), name+" ") {
			t.Errorf("%s: got %v", changes, err)
		}
	}
}

// training returns all that the dials decide over a short run.
func training(t *testing.T, d Dials) []any {
	groups := append(randomGroups(seeded(2), 3, 4), outcomes(0, 0, 0.01), outcomes(append(make([]float64, 39), 10)...))
	b := randomMinibatch(t, seeded(3), d, groups)
	for _, tokens := range []int{1, 100} { // entropy dips under its floor, and then falls to nothing
		advantagesOf(t, d, []Group{{{{Tokens: 1, Entropy: 0.1 / float64(tokens), Values: []float64{0}}}}}, &b.state)
	}
	_, grads := b.run(t)
	out := []any{grads}
	for range 2 {
		b.state.ObserveNorm(d, 1, 0)
		out = append(out, b.state.MaxNorm(d, 1))
	}
	b.state.ObserveNorm(d, 1, 0.01)
	f := d.NewFilter(1)
	for done := false; !done; {
		done = f.Add([][]float64{{0, 0}})
	}
	return append(out, b.state.MaxNorm(d, 1), f.Picks())
}

func TestADialIsInertExactlyWhenItChangesNothing(t *testing.T) {
	var other Dials // differs from the bases below in every choice and number that can affect training
	decode(t, []byte(`{"stats_over":"episode","norm":"mean","invalid_penalty":1,"gamma":0.5,"omega":2,"similarity":0.8,
		"k":2,"k_next":2,"zeta":1,"gae_gamma":0.5,"gae_lambda":0.5,"value_clip":0.1,"value_coef":1,"eps_low":0.01,
		"eps_high":0.01,"dual_clip":1.1,"tau_pos":2,"tau_neg":2,"mask_delta":0.5,"kl_estimator":"k2","kl_coef":1,
		"entropy_coef":1,"max_rounds":2,"cold_start":5,"sigma_min":1,"adv_max":0.5,"floor_target":2,"floor_rate":0.001,
		"floor_max":0.001,"clip_start":0.5,"clip_ramp":9,"clip_kappa":2,"blend_beta":0.9,"clip_adv":true}`), &other)
	for _, base := range []string{
		``, `"advantage":"rloo","stats_over":"turn","surrogate":"sapo","seq_mask":"all","kl_coef":0`,
		`"advantage":"gigpo","surrogate":"gspo","filter":true,"robust_adv":true`, `"advantage":"gigpo","omega":0`,
		`"advantage":"empg","surrogate":"cispo","entropy_floor":true`, `"advantage":"empg","zeta":0,"adaptive_clip":true`,
		`"advantage":"gae"`, `"advantage":"gae","gae_gamma":0`, `"advantage":"blended"`, `"advantage":"blended","blend_beta":0`,
	} {
		d := dials(t, base)
		d.AdvMax = 1 // low enough to be reached
		before := training(t, d)
		eachDial(other, func(name string, _ *Dials, value reflect.Value) {
			if value.IsZero() {
				return
			}
			changed := d
			decode(t, encode(t, results{name: value.Interface()}), &changed)
			if same := reflect.DeepEqual(training(t, changed), before); same != (d.Inert(name) != "") {
				t.Errorf("under {%s}, %s leaves training the same: %v; Inert says %q", base, name, same, d.Inert(name))
			}
		})
	}
}
