package rl

import "math"

const (
	maxLogRatio    = 20 // a token's log-ratio is clipped to ± this
	maxSeqLogRatio = 10 // a sequence's is capped at this
	maxK3          = 10
)

// drift is how far a sequence has moved from the policy that wrote it.
type drift struct {
	logRatio float64 // the mean over its tokens, unclipped
	ratio    float64
}

func measureDrift(logprobs, old []float64) drift {
	var sum float64
	for t, lp := range logprobs {
		sum += lp - old[t]
	}
	logRatio := sum / float64(len(old))
	return drift{logRatio, math.Exp(min(logRatio, maxSeqLogRatio))}
}

// masks reports whether sequence masking drops a sequence with this mean advantage.
func (d *Dials) masks(advantage float64, seq drift) bool {
	return d.SeqMask != maskOff && advantage < 0 && -seq.logRatio > d.MaskDelta
}

// token is what a surrogate needs to know of one token.
type token struct {
	advantage, logprob float64
	ratio              float64
	saturated          bool // the log-ratio was clipped, so the ratio has no gradient
}

// surrogate returns a token's policy loss and the derivative to use for its log-probability.
func (d *Dials) surrogate(t token, seqAdvantage float64, seq drift) (loss, grad float64) {
	a, lo, hi := t.advantage, 1-d.EpsLow, 1+d.EpsHigh
	switch d.Surrogate {
	case gspo:
		// There is no 1/T: the T tokens share one ratio, and each moves all T losses by a T-th.
		return clippedLoss(a, seq.ratio, lo, hi, seq.logRatio > maxSeqLogRatio)
	case cispo:
		grad = -a * clip(t.ratio, lo, hi)
		return grad * t.logprob, grad
	case sapo:
		tau := d.TauNeg
		if seqAdvantage > 0 {
			tau = d.TauPos
		}
		gate := 1 / (1 + math.Exp(-tau*(t.ratio-1)))
		if !t.saturated {
			grad = -a * 4 * gate * (1 - gate) * t.ratio
		}
		return -a * 4 / tau * gate, grad
	default:
		if d.dualClips(t) {
			return -a * d.DualClip, 0
		}
		return clippedLoss(a, t.ratio, lo, hi, t.saturated)
	}
}

func (d *Dials) dualClips(t token) bool {
	return d.DualClip > 0 && t.advantage < 0 && t.ratio > d.DualClip
}

// clippedLoss is PPO's pessimistic bound: a ratio earns nothing by leaving the band in the advantage's direction.
func clippedLoss(advantage, ratio, lo, hi float64, saturated bool) (loss, grad float64) {
	switch {
	case outside(advantage, ratio, lo, hi):
		return -advantage * clip(ratio, lo, hi), 0
	case saturated:
		return -advantage * ratio, 0
	}
	return -advantage * ratio, -advantage * ratio
}

func outside(advantage, ratio, lo, hi float64) bool {
	return advantage > 0 && ratio > hi || advantage < 0 && ratio < lo
}

// klEstimate returns one token's estimate of the KL to the reference and its derivative, given e = logprob − reference.
func klEstimate(estimator string, e float64) (value, grad float64) {
	switch estimator {
	case klK1:
		return e, 1
	case klAbs:
		if e == 0 {
			return 0, 0
		}
		return math.Abs(e), math.Copysign(1, e)
	case klK2:
		return e * e / 2, e
	default:
		e = clip(e, -maxLogRatio, maxLogRatio)
		// Near the reference, exp(−e) − 1 would cancel to rounding noise and could make the estimate negative.
		excess := math.Expm1(-e)
		if excess+e > maxK3 {
			return maxK3, 0
		}
		return excess + e, -excess
	}
}
