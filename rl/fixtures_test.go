package rl

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

// dials is the grpo row with the changes given as JSON.
func dials(t testing.TB, changes string) Dials {
	t.Helper()
	d := defaults
	decode(t, []byte("{"+changes+"}"), &d)
	if err := d.Validate(); err != nil {
		t.Fatal(err)
	}
	return d
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

// around returns x with normal noise added.
func around(r *rand.Rand, x []float64, spread float64) []float64 {
	out := make([]float64, len(x))
	for i := range x {
		out[i] = x[i] + spread*r.NormFloat64()
	}
	return out
}

func randomGroups(r *rand.Rand, groups, episodes int) []Group {
	out := make([]Group, groups)
	for i := range out {
		out[i] = make(Group, episodes)
		for j := range out[i] {
			e := make(Episode, 1+r.IntN(6))
			for k := range e {
				n := 1 + r.IntN(6)
				e[k] = Turn{
					Reward: -0.1, Valid: r.IntN(5) > 0, Anchor: "a room, number " + strconv.Itoa(r.IntN(4)),
					Tokens: n, Entropy: r.Float64(), Values: around(r, make([]float64, n), 2),
				}
			}
			e[len(e)-1].Reward += 10 * float64(r.IntN(2))
			out[i][j] = e
		}
	}
	return out
}

// outcomes is a group of valid one-turn episodes.
func outcomes(rewards ...float64) Group {
	var g Group
	for _, r := range rewards {
		g = append(g, Episode{{Reward: r, Valid: true, Tokens: 1, Values: []float64{0}}})
	}
	return g
}

func advantagesOf(t testing.TB, d Dials, groups []Group, s *State) []float64 {
	t.Helper()
	credits, err := d.Advantages(groups, s)
	if err != nil {
		t.Fatal(err)
	}
	adv := make([]float64, len(credits))
	for i, c := range credits {
		adv[i] = c.Advantage
	}
	return adv
}

func wantNear(t *testing.T, what string, got []float64, want ...float64) {
	t.Helper()
	same := len(got) == len(want)
	for i := 0; same && i < len(want); i++ {
		same = near(got[i], want[i], 1e-5)
	}
	if !same {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

type minibatch struct {
	d       Dials
	maxLen  int
	state   State
	samples []Sample
	scores  []Scores
}

// randomMinibatch holds every turn of the groups, under a policy that has drifted since it played them.
func randomMinibatch(t testing.TB, r *rand.Rand, d Dials, groups []Group) minibatch {
	t.Helper()
	b := minibatch{d: d, maxLen: 8}
	credits, err := d.Advantages(groups, &b.state)
	if err != nil {
		t.Fatal(err)
	}
	turns, _ := d.checkTurns(groups)
	for i, turn := range turns {
		old, entropies := make([]float64, turn.Tokens), make([]float64, turn.Tokens)
		for k := range old {
			old[k], entropies[k] = -3*r.Float64(), r.Float64()
		}
		now := around(r, old, []float64{0.004, 0.2, 1.5}[r.IntN(3)])
		b.samples = append(b.samples, Sample{credits[i], old, around(r, old, 1), turn.Values, now})
		b.scores = append(b.scores, Scores{now, entropies, around(r, turn.Values, 0.7)})
	}
	return b
}

func (b minibatch) objective(t testing.TB) *Objective {
	t.Helper()
	o, err := b.d.Objective(b.samples, b.maxLen, b.state)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func (b minibatch) run(t testing.TB) (*Objective, []Scores) {
	t.Helper()
	o, grads := b.objective(t), make([]Scores, len(b.scores))
	for i, s := range b.scores {
		grads[i] = o.Gradient(i, s)
	}
	return o, grads
}

func (b minibatch) metrics(t testing.TB) map[string]float64 {
	t.Helper()
	o, _ := b.run(t)
	return metricsOf(o)
}

func metricsOf(objectives ...*Objective) map[string]float64 {
	var g Diagnostics
	for _, o := range objectives {
		g.Add(o)
	}
	return g.Metrics()
}
