package rl

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func randomDials(t *testing.T, r *rand.Rand) Dials {
	return dials(t, fmt.Sprintf(
		`"advantage":%q,"surrogate":%q,"aggregation":%q,"seq_mask":%q,"kl_estimator":%q,"kl_coef":0.3,"entropy_coef":0.2`,
		pick(r, grpo, gigpo, gae, blended), pick(r, ppo, gspo, cispo, sapo), pick(r, tokenMean, seqMean, seqSum, seqSumNorm),
		pick(r, maskOff, maskAll, maskKept), pick(r, klK1, klAbs, klK2, klK3)))
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for seed := range 200 {
		r := seeded(seed)
		d := randomDials(t, r)
		if d.Surrogate == gspo && d.Advantage == gae {
			continue // with advantages that vary along a sequence, gspo's gradient is by definition not its loss's
		}
		b := randomMinibatch(t, r, d, randomGroups(r, 1, 3))
		_, grads := b.run(t)
		// slope moves all the given numbers together.
		slope := func(xs ...*float64) float64 {
			const h = 1e-6
			lossAfter := func(step float64) float64 {
				for _, x := range xs {
					defer func(was float64) { *x = was }(*x)
					*x += step
				}
				return b.metrics(t)["loss"]
			}
			return (lossAfter(h) - lossAfter(-h)) / (2 * h)
		}
		for i, s := range b.scores {
			for k := range s.Logprobs {
				moved := []*float64{&s.Logprobs[k]}
				if d.Surrogate == cispo { // which holds its ratio constant
					moved = append(moved, &b.samples[i].Old[k])
				}
				got := []float64{grads[i].Logprobs[k], grads[i].Entropies[k], 0}
				if d.NeedsCritic() {
					got[2] = grads[i].Values[k]
				}
				wantNear(t, fmt.Sprintf("seed %d, sequence %d, token %d: gradients", seed, i, k), got,
					slope(moved...), slope(&s.Entropies[k]), slope(&s.Values[k]))
			}
		}
	}
}

func TestOrderAndSplitChangeNoBit(t *testing.T) {
	for seed := range 100 {
		r := seeded(seed)
		b := randomMinibatch(t, r, randomDials(t, r), randomGroups(r, 2, 4))
		whole, want := b.run(t)
		shared, got := b.objective(t), make([]Scores, len(want))
		for micro := range slices.Chunk(r.Perm(len(want)), 1+r.IntN(len(want))) {
			alone := b.objective(t) // a worker that sees this micro-batch and no other
			for _, i := range micro {
				got[i] = alone.Gradient(i, b.scores[i])
				shared.Gradient(i, b.scores[i])
			}
		}
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(metricsOf(shared), metricsOf(whole)) {
			t.Errorf("seed %d: the gradients or metrics depend on the split", seed)
		}
	}
}

func TestSurrogatesAgreeOnPolicy(t *testing.T) {
	for _, surrogate := range []string{ppo, gspo, cispo, sapo} {
		d := dials(t, `"aggregation":"seq-mean-token-sum","seq_mask":"all","surrogate":"`+surrogate+`"`)
		for _, a := range []float64{-2, 0, 3} {
			lp := []float64{-1, -0.5}
			_, grads := minibatch{d: d, maxLen: 2,
				samples: []Sample{{Credit: Credit{Advantage: a}, Old: lp}}, scores: []Scores{{lp, lp, nil}}}.run(t)
			wantNear(t, surrogate, grads[0].Logprobs, -a, -a)
		}
	}
}

func TestKeptMaskFollowsItsDenominator(t *testing.T) {
	old := []float64{-1}
	_, grads := minibatch{
		d: dials(t, `"seq_mask":"kept"`), maxLen: 1,
		samples: []Sample{{Credit: Credit{Advantage: -1}, Old: old, Current: []float64{-1.00299}}},
		scores:  []Scores{{[]float64{-1.00301}, []float64{0}, nil}},
	}.run(t)
	wantNear(t, "gradient", grads[0].Logprobs, math.Exp(-0.00301))
}

func TestValueClipOff(t *testing.T) {
	loss, grad := valueLoss(3, 0, 4, 0)
	wantNear(t, "loss and gradient", []float64{loss, grad}, 0.5, -1)
}

func TestObjectiveNamesABadSample(t *testing.T) {
	one, two := []float64{0}, []float64{0, 0}
	for _, c := range []struct {
		dials   string
		maxLen  int
		samples []Sample
		want    string
	}{
		{``, 0, nil, "reply limit is 0"},
		{``, 2, []Sample{{Old: one}, {}}, "sample 1: it has no old"},
		{``, 2, []Sample{{Old: one, Ref: one}, {Old: two}}, "sample 1: it has 0 reference log-probabilities, not 2"},
		{``, 2, []Sample{{Old: one}, {Old: one, Ref: one}}, "sample 1: it has reference"},
		{``, 2, []Sample{{Old: two, Credit: Credit{PerToken: one}}}, "1 advantages, not 2"},
		{`"seq_mask":"kept"`, 2, []Sample{{Old: one}}, "0 current log-probabilities"},
		{`"advantage":"gae"`, 2, []Sample{{Old: one}}, "0 old values"},
		{`"advantage":"blended"`, 2, []Sample{{Old: two}}, "0 value targets, not 1"},
	} {
		_, err := dials(t, c.dials).Objective(c.samples, c.maxLen, State{})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func BenchmarkSAMPOIteration(b *testing.B) {
	d, _ := Method("sampo")
	groups := randomGroups(seeded(0), 64, 8)
	batch := randomMinibatch(b, seeded(1), d, groups)
	b.ReportAllocs()
	for b.Loop() {
		advantagesOf(b, d, groups, &State{})
		batch.metrics(b)
	}
	b.ReportMetric(float64(b.N*len(batch.samples))/b.Elapsed().Seconds(), "turns/s")
}
