package method

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"arlarena/rl"
)

// with is a fresh GRPO with the changes given as JSON; later ones win.
func with(t testing.TB, changes ...string) *rl.Method {
	t.Helper()
	m, err := rl.New(rowOf(t, changes...))
	must(t, err)
	return m
}

func rowOf(t testing.TB, changes ...string) rl.Row {
	row := rl.Row{}
	for _, c := range changes {
		decode(t, []byte("{"+c+"}"), &row)
	}
	for _, d := range rl.AllDials() {
		if _, whole := d.Default.(int); whole && row[d.Name] != nil {
			row[d.Name] = int(row[d.Name].(float64))
		}
	}
	return row
}

func named(t testing.TB, name string) *rl.Method {
	row, _ := rl.RowOf(name)
	m, err := rl.New(row)
	must(t, err)
	return m
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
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

// turn is a valid turn whose tokens have these entropies.
func turn(reward float64, entropies ...float64) rl.Turn {
	n := len(entropies)
	t := rl.Turn{Reward: reward, Old: rl.Scores{Logprobs: make([]float64, n), Entropies: entropies, Values: make([]float64, n)}}
	t.Tokens, t.Valid = make([]int32, n), true
	return t
}

func groupOf(episodes ...[]rl.Turn) (g rl.Group) {
	for _, turns := range episodes {
		g.Episodes = append(g.Episodes, rl.Episode{Turns: slices.Clone(turns)})
	}
	return g
}

func randomGroups(r *rand.Rand, groups, episodes int) []rl.Group {
	out := make([]rl.Group, groups)
	for i := range out {
		for range episodes {
			turns := make([]rl.Turn, 1+r.IntN(6))
			for k := range turns {
				t := turn(-0.1, slices.Repeat([]float64{r.Float64()}, 1+r.IntN(6))...)
				t.Valid, t.Anchor, t.Old.Values = r.IntN(5) > 0, "a room, number "+strconv.Itoa(r.IntN(4)), around(r, t.Old.Values, 2)
				turns[k] = t
			}
			turns[len(turns)-1].Reward += 10 * float64(r.IntN(2))
			out[i].Episodes = append(out[i].Episodes, rl.Episode{Turns: turns})
		}
	}
	return out
}

// outcomes is a group of valid one-turn episodes.
func outcomes(rewards ...float64) (g rl.Group) {
	for _, r := range rewards {
		g.Episodes = append(g.Episodes, rl.Episode{Turns: []rl.Turn{turn(r, 0)}})
	}
	return g
}

// quiet is an arena that only takes warnings.
type quiet struct{ rl.Arena }

func (quiet) Warn(string, string) {}

func batchOf(m *rl.Method, groups ...rl.Group) *rl.Batch {
	return &rl.Batch{Arena: quiet{}, Iteration: 1, Share: 0.1, MaxTokens: 8, Dials: m.Dials, Groups: groups, Metrics: map[string]float64{}}
}

func credited(t testing.TB, m *rl.Method, groups ...rl.Group) *rl.Batch {
	t.Helper()
	b := batchOf(m, groups...)
	must(t, m.Score(t.Context(), b))
	must(t, m.Credit(t.Context(), b))
	return b
}

func advantagesOf(t testing.TB, m *rl.Method, groups ...rl.Group) (adv []float64) {
	t.Helper()
	for _, turn := range credited(t, m, groups...).Turns() {
		adv = append(adv, turn.Advantage)
	}
	return adv
}

// remembered reads numbers out of a method's state.
func remembered(t testing.TB, m *rl.Method, names ...string) []float64 {
	s, err := m.State()
	must(t, err)
	values := make([]float64, len(names))
	for i, name := range names {
		decode(t, s[name].(json.RawMessage), &values[i])
	}
	return values
}

// step offers one update with a limit on its norm, which turns out to be norm, and returns the limit that it got.
func step(t testing.TB, m *rl.Method, limit, norm float64) float64 {
	u := &rl.Update{MaxNorm: limit}
	must(t, m.Schedule(t.Context(), batchOf(m), func(take func(*rl.Update) error) error { return take(u) }, func(u *rl.Update) error {
		u.Taken, u.Norm = !math.IsNaN(norm), norm
		return nil
	}))
	return u.MaxNorm
}

// curated plays rounds of these returns, the last one again and again, and gives the round and the place of each group kept.
func curated(m *rl.Method, iteration int, rounds ...[][]float64) (used int, picks [][2]int) {
	b := batchOf(m)
	b.Iteration = iteration
	for again := true; again; {
		var groups []rl.Group
		for i, returns := range rounds[min(b.Rounds, len(rounds)-1)] {
			groups = append(groups, outcomes(returns...))
			groups[i].Task.ID = fmt.Sprint(b.Rounds, i)
		}
		again = m.Curate(b, groups)
	}
	picks = make([][2]int, len(b.Groups))
	for i, g := range b.Groups {
		_, _ = fmt.Sscan(g.Task.ID, &picks[i][0], &picks[i][1])
	}
	return b.Rounds, picks
}

// minibatch is an update's turns, with what the engine makes of them.
type minibatch struct {
	m      *rl.Method
	b      *rl.Batch
	turns  []*rl.Turn
	scores []rl.Scores
}

func minibatchOf(m *rl.Method, maxTokens int) minibatch {
	b := batchOf(m)
	b.MaxTokens = maxTokens
	return minibatch{m: m, b: b}
}

func (b minibatch) plus(t rl.Turn, now rl.Scores) minibatch {
	if now.Entropies == nil {
		now.Entropies = make([]float64, len(now.Logprobs))
	}
	b.turns, b.scores = append(b.turns, &t), append(b.scores, now)
	return b
}

func logprobs(x ...float64) rl.Scores { return rl.Scores{Logprobs: x} }

// randomMinibatch holds every turn of the groups, under a policy that has drifted since it played them.
func randomMinibatch(t testing.TB, r *rand.Rand, m *rl.Method, groups ...rl.Group) minibatch {
	t.Helper()
	b := minibatch{m: m, b: credited(t, m, groups...)}
	b.turns = b.b.Turns()
	for _, turn := range b.turns {
		old, entropies := turn.Old.Logprobs, make([]float64, len(turn.Tokens))
		for k := range old {
			old[k], entropies[k] = -3*r.Float64(), r.Float64()
		}
		turn.Current, turn.Ref = around(r, old, []float64{0.004, 0.2, 1.5}[r.IntN(3)]), around(r, old, 1)
		b.scores = append(b.scores, rl.Scores{Logprobs: turn.Current, Entropies: entropies, Values: around(r, turn.Old.Values, 0.7)})
	}
	return b
}

func (b minibatch) objective(t testing.TB) *rl.Objective {
	t.Helper()
	o, err := b.m.Objective(b.b, b.turns)
	must(t, err)
	return o
}

func (b minibatch) run(t testing.TB) (*rl.Objective, []rl.Scores) {
	t.Helper()
	o, grads := b.objective(t), make([]rl.Scores, len(b.scores))
	for i, s := range b.scores {
		grads[i] = o.Gradient(i, s)
	}
	must(t, o.Err())
	return o, grads
}

func (b minibatch) metrics(t testing.TB) map[string]float64 {
	t.Helper()
	o, _ := b.run(t)
	return metricsOf(o)
}

func metricsOf(objectives ...*rl.Objective) map[string]float64 {
	var g rl.Diagnostics
	for _, o := range objectives {
		g.Add(o)
	}
	return g.Metrics()
}
