package rl

import "math"

// criticAdvantages is GAE. Each turn is a trajectory of its own, whose only reward is its score, on the last token.
func (d *Dials) criticAdvantages(credits []Credit, scores []float64, turns []*Turn) {
	n := 0
	for _, t := range turns {
		n += t.Tokens
	}
	all, targets := make([]float64, n), make([]float64, n)
	at := 0
	for i, turn := range turns {
		c, end := &credits[i], at+turn.Tokens
		c.PerToken, c.Targets = all[at:end:end], targets[at:end:end]
		at = end
		ahead, trace := scores[i], 0.0 // the reward plus the discounted next value; the advantage of the next token
		for t := turn.Tokens - 1; t >= 0; t-- {
			v := turn.Values[t]
			trace = ahead - v + d.GAEGamma*d.GAELambda*trace
			c.PerToken[t], c.Targets[t] = trace, trace+v
			ahead = d.GAEGamma * v
		}
	}
	centre, spread := mean(all), 1.0
	if n > 1 {
		spread = math.Sqrt(variance(all) + tinyEpsilon)
	}
	for i, a := range all {
		all[i] = (a - centre) / spread
	}
}

// blendedAdvantages replaces each score with its lead over a mix of the critic's value and a running mean score.
func (d *Dials) blendedAdvantages(credits []Credit, scores []float64, turns []*Turn, s *State) {
	baseline := s.nextBaseline(mean(scores))
	var targets []float64
	if d.NeedsCritic() {
		targets = append(targets, scores...)
	}
	for i, t := range turns {
		scores[i] -= baseline
		if targets != nil {
			scores[i] -= d.BlendBeta * (t.Values[0] - baseline)
			credits[i].Targets = targets[i : i+1 : i+1]
		}
	}
	if d.Norm != normMeanStd {
		return
	}
	spread := 1.0
	if len(scores) > 1 {
		spread = math.Sqrt(variance(scores))
	}
	if spread == 0 {
		// These are not centred, so dividing by the epsilon alone would make them a million times too large.
		clear(scores)
	}
	for i := range scores {
		scores[i] /= spread + spreadEpsilon
	}
}

// valueLoss is the critic's loss for one token and its derivative. A limit of 0 does not clip.
func valueLoss(value, old, target, limit float64) (loss, grad float64) {
	miss := value - target
	if limit > 0 {
		if clipped := clip(value, old-limit, old+limit) - target; clipped*clipped > miss*miss {
			return clipped * clipped / 2, 0
		}
	}
	return miss * miss / 2, miss
}
