package train

import (
	"fmt"
	"math"

	"arlarena/internal/engine"
	"arlarena/rl"
)

// gap is how far the log-probabilities that came with sampled tokens are from some others, in nats a token.
type gap struct {
	mean, max float64
	zeros     bool // every sampled one is 0
}

// measureGap leaves out turns that came without log-probabilities, or from earlier weights.
func measureGap(b *rl.Batch, other func(*rl.Turn) []float64) gap {
	g, tokens := gap{zeros: true}, 0
	for e := range b.Episodes() {
		for k := range e.Turns {
			sampled, scored := e.Turns[k].Logprobs, other(&e.Turns[k])
			if e.Replayed || len(sampled) != len(scored) {
				continue
			}
			for i, logprob := range scored {
				distance := math.Abs(logprob - sampled[i])
				g, tokens = gap{g.mean + distance, max(g.max, distance), g.zeros && sampled[i] == 0}, tokens+1
			}
		}
	}
	g.mean /= float64(max(tokens, 1))
	return g
}

// checkGap fails if the sampler cannot have had the policy's weights. The loss would hide that: its ratios compare the
// learner with itself.
func checkGap(b *rl.Batch, model engine.Info, learner func(*rl.Turn) []float64) error {
	g := measureGap(b, learner)
	b.Metrics["sampler_gap"], b.Metrics["sampler_gap_max"] = g.mean, g.max
	// A sampler that is far closer to the reference than to the policy is stuck, however little the policy has moved.
	const least, closer = 1e-3, 10
	stuck := !model.NoReference && g.mean > least && closer*measureGap(b, func(t *rl.Turn) []float64 { return t.Ref }).mean < g.mean
	if model.MaxGap == 0 || b.Dials.MaxLag > 0 || g.mean <= model.MaxGap && !stuck {
		return nil
	}
	cause := "It may be serving old weights, or another model, precision or temperature than the learner's; " +
		"if the gap is only rounding, raise engine.max_gap"
	switch {
	case stuck:
		cause = "It is stuck on old weights: its log-probabilities are those of the policy from before RL"
	case g.zeros:
		cause = "It returns zeros in place of log-probabilities"
	case math.IsNaN(g.mean) || math.IsInf(g.mean, 0):
		cause = "The learner's log-probabilities are not finite"
	}
	return fmt.Errorf("the sampler is %.3g nats a token from the learner (sampler_gap; engine.max_gap is %g), so nothing was learnt from its episodes. %s",
		g.mean, model.MaxGap, cause)
}

// sparesOldPass reports whether a batch's one update can stand in for the old-policy pass. Later updates could only use the
// sampler's log-probabilities, whose last bits depend on timing, and the run would not repeat.
func (t *Trainer) sparesOldPass(b *rl.Batch) bool {
	c, _ := t.inForce()
	return t.Engine.Info().Near && b.Dials.MaxLag == 0 && c.Passes == 1 && (c.Minibatches == 1 || c.Minibatch >= len(b.Turns()))
}

// watchGap has the first update stand in for the old-policy pass, where that is spared. It wraps that
// update's loss, and returns the check to make before its step.
func (t *Trainer) watchGap(b *rl.Batch, turns []*rl.Turn, loss engine.Loss) (_ engine.Loss, check func() error) {
	model, seen := t.Engine.Info(), map[*rl.Turn][]float64{}
	if t.moved || !t.sparesOldPass(b) {
		return loss, func() error { return nil }
	}
	model.NoReference = true // such a sampler has no weights of its own to be stuck on
	watched := func(i int, s rl.Scores) rl.Scores {
		seen[turns[i]], turns[i].Old.Logprobs = s.Logprobs, s.Logprobs
		return loss(i, s)
	}
	return watched, func() error { return checkGap(b, model, func(turn *rl.Turn) []float64 { return seen[turn] }) }
}
