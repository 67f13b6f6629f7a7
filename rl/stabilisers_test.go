package rl

import (
	"math"
	"slices"
	"testing"
)

func TestRobustAdvantages(t *testing.T) {
	robust := func(changes string, rewards ...float64) []float64 {
		return advantagesOf(t, dials(t, `"robust_adv":true`+changes), []Group{outcomes(rewards...)}, &State{})
	}
	wantNear(t, "median deviation largest", robust(``, -1, 0, 1), -1/1.4826, 0, 1/1.4826)
	wantNear(t, "standard deviation largest", robust(``, 0, 0, 0, 10), 0, 0, 0, 2)
	wantNear(t, "floor largest", robust(``, 0, 0, 0, -0.01), 0, 0, 0, -0.1)
	wantNear(t, "centred only, and clipped", robust(`,"norm":"mean"`, 0, 1, 3, 100), -2, -1, 1, 5)
}

func TestClipKeepsSignsAndSmallAdvantages(t *testing.T) {
	for _, advantage := range []string{grpo, rloo, gigpo, empg, gae, blended} {
		d, groups := dials(t, `"adv_max":0.9,"advantage":"`+advantage+`"`), randomGroups(seeded(1), 4, 6)
		all := func() (adv []float64) {
			credits, err := d.Advantages(groups, &State{})
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range credits {
				if adv = append(adv, c.PerToken...); c.PerToken == nil {
					adv = append(adv, c.Advantage)
				}
			}
			return adv
		}
		plain := all()
		d.ClipAdv = true
		clipped := all()
		if slices.Equal(plain, clipped) {
			t.Errorf("%s: nothing was clipped", advantage)
		}
		for i, a := range plain {
			if want := math.Copysign(min(math.Abs(a), 0.9), a); clipped[i] != want {
				t.Errorf("%s: %v became %v", advantage, a, clipped[i])
			}
		}
	}
}

func TestEntropyFloor(t *testing.T) {
	d, s := dials(t, `"entropy_floor":true`), State{}
	after := func(iterations int, entropy float64) []float64 {
		for range iterations { // the token mean is entropy; the turn mean is not
			advantagesOf(t, d, []Group{{{{Tokens: 1, Entropy: 4 * entropy}, {Tokens: 3}}}}, &s)
		}
		return []float64{s.MinEntropy, s.Alpha}
	}
	wantNear(t, "no entropy yet", after(1, 0), 0, 0)
	wantNear(t, "first iteration", after(1, 2), 1, 0)
	wantNear(t, "under the floor", after(2, 0.5), 1, 0.005)
	wantNear(t, "long under it", after(100, 0.5), 1, 0.05)

	lp := []float64{-1}
	b := minibatch{d, 1, s, []Sample{{Old: lp}}, []Scores{{lp, lp, nil}}}
	_, on := b.run(t)
	b.d.EntropyFloor = false
	_, off := b.run(t)
	wantNear(t, "entropy gradients", []float64{on[0].Entropies[0], off[0].Entropies[0]}, -0.051, -0.001)

	wantNear(t, "above it again", after(100, 1.5), 1, 0)
	d.FloorTarget = 4
	wantNear(t, "a floor that is set", after(1, 2), 4, 0.0025)
}

func TestAdaptiveClip(t *testing.T) {
	d, s := dials(t, `"adaptive_clip":true`), State{}
	after := func(steps int, norm float64) []float64 {
		for range steps {
			s.ObserveNorm(d, 1, norm)
		}
		return []float64{s.MaxNorm(d, 1), s.MeanNorm}
	}
	wantNear(t, "first limits", []float64{s.MaxNorm(d, 1), s.MaxNorm(d, 0), s.MaxNorm(d, 8)}, 0.25, 0.25, 2)
	wantNear(t, "half way up", after(100, 0), 0.625, 0)
	wantNear(t, "the first norm, clipped", after(1, 50), 0.62875, 0.625)
	wantNear(t, "a second", after(1, 0.125), 0.6325, 0.6)
	wantNear(t, "skipped steps", append(after(5, math.NaN()), after(5, math.Inf(1))...), 0.6325, 0.6, 0.6325, 0.6)
	wantNear(t, "past the ramp", after(200, 0), 1, 0.6)
	wantNear(t, "small norms", after(500, 0.01), 0.03, 0.01)
	wantNear(t, "a spike", after(1, 1e6), 0.033, 0.011)

	before := s
	s.ObserveNorm(defaults, 1, 5)
	if s != before || s.MaxNorm(defaults, 2) != 2 || s.MaxNorm(defaults, 0) != 0 {
		t.Error("adaptive_clip acts while off")
	}
}

func TestBlendedBaseline(t *testing.T) {
	d, s := dials(t, `"value_coef":0.1,"advantage":"blended","norm":"mean","blend_beta":0.25`), State{}
	g := outcomes(0, 8)
	g[0][0].Tokens, g[0][0].Values = 2, []float64{4, 99}
	wantNear(t, "first batch", advantagesOf(t, d, []Group{g}, &s), -4, 5)
	wantNear(t, "second batch", advantagesOf(t, d, []Group{outcomes(14)}, &s), 11)
	wantNear(t, "running mean", []float64{s.Baseline}, 5)

	d.Norm = normMeanStd
	wantNear(t, "scaled", advantagesOf(t, d, []Group{outcomes(3.75, 5.75), outcomes(7.75)}, &s), 0, 1, 2)
	wantNear(t, "no spread", advantagesOf(t, d, []Group{outcomes(0, 0)}, &s), 0, 0)

	b := randomMinibatch(t, seeded(0), d, []Group{g})
	b.scores[0].Values, b.scores[1].Values = []float64{3, 99}, []float64{7}
	o, grads := b.run(t)
	wantNear(t, "value loss and gradients",
		slices.Concat([]float64{metricsOf(o)["value_loss"]}, grads[0].Values, grads[1].Values), 2.5, 0.15, 0, -0.05)
}

func TestStateSurvivesJSON(t *testing.T) {
	want := State{0.1 / 3, 1.0 / 7, 5, math.Pi, -math.E, true}
	var got State
	if decode(t, encode(t, want), &got); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
