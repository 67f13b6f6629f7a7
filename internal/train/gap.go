package train

import (
	"fmt"
	"math"

	"arlarena/internal/engine"
)

// gap is how far the log-probabilities that came with sampled tokens are from the learner's, in nats a token.
type gap struct{ mean, max float64 }

// measureGap leaves out turns that came without log-probabilities.
func measureGap(sampled, scored []engine.Scores) gap {
	var g gap
	tokens := 0
	for i, s := range scored {
		if len(sampled[i].Logprobs) != len(s.Logprobs) {
			continue
		}
		for k, logprob := range s.Logprobs {
			distance := math.Abs(logprob - sampled[i].Logprobs[k])
			g.mean, g.max, tokens = g.mean+distance, max(g.max, distance), tokens+1
		}
	}
	g.mean /= float64(max(tokens, 1))
	return g
}

// checkGap fails if the sampler cannot have had the policy's weights. The loss would hide that: its ratios compare the
// learner with itself. The reference may be nil.
func checkGap(g gap, sampled, reference []engine.Scores, limit float64) error {
	// A sampler that is far closer to the reference than to the policy is stuck, however little the policy has moved.
	const least, closer = 1e-3, 10
	stuck := reference != nil && g.mean > least && closer*measureGap(sampled, reference).mean < g.mean
	if limit == 0 || g.mean <= limit && !stuck {
		return nil
	}
	cause := "It may be serving old weights, or another model, precision or temperature than the learner's; " +
		"if the gap is only rounding, raise engine.max_gap"
	switch {
	case stuck:
		cause = "It is stuck on old weights: its log-probabilities are those of the policy from before RL"
	case allZero(sampled):
		cause = "It returns zeros in place of log-probabilities"
	case !finite(g.mean):
		cause = "The learner's log-probabilities are not finite"
	}
	return fmt.Errorf("the sampler is %.3g nats a token from the learner (sampler_gap; engine.max_gap is %g), so nothing was learnt from its episodes. %s",
		g.mean, limit, cause)
}

func allZero(scores []engine.Scores) bool {
	for _, s := range scores {
		for _, logprob := range s.Logprobs {
			if logprob != 0 {
				return false
			}
		}
	}
	return true
}
