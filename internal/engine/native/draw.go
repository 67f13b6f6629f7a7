package native

import (
	"cmp"
	"slices"

	"arlarena/internal/engine"
	"arlarena/internal/kernel"
)

// distribution is the policy's next-token distribution at one node of the cache.
type distribution struct {
	slot    int32
	invTemp float32

	logprobs, probs []float32
	entropy         float32
	// The likeliest token, copied here because most draws need nothing else.
	best              int32
	bestProb, bestLog float32
}

func (d *distribution) fill(logits []float32) {
	if d.probs == nil {
		both := make([]float32, 2*len(logits))
		d.logprobs, d.probs = both[:len(logits)], both[len(logits):]
	}
	d.entropy = kernel.LogSoftmax(d.logprobs, d.probs, logits, d.invTemp)
	best := kernel.ArgMax(logits)
	d.best, d.bestProb, d.bestLog = int32(best), d.probs[best], d.logprobs[best]
}

// draw picks a token with u, which is uniform on [0, 1), and returns it with its log-probability.
func (d *distribution) draw(r *engine.Request, u float64) (int32, float32) {
	if r.Temperature == 0 {
		return d.best, d.bestLog
	}
	if r.TopK > 0 || r.TopP > 0 && r.TopP < 1 {
		token := d.drawFromTop(r.TopK, r.TopP, u)
		return token, d.logprobs[token]
	}
	if u -= float64(d.bestProb); u >= 0 {
		for token, p := range d.probs {
			if int32(token) == d.best {
				continue
			}
			if u -= float64(p); u < 0 {
				return int32(token), d.logprobs[token]
			}
		}
	}
	// Also where rounding leaves the probabilities a little short of one.
	return d.best, d.bestLog
}

// drawFromTop applies top-k and then top-p to what is left, in the order that transformers and vLLM do.
func (d *distribution) drawFromTop(k int, p, u float64) int32 {
	if p <= 0 {
		p = 1
	}
	top, mass := d.likeliest(k, p)
	kept := 0.0
	for i, token := range top {
		if kept += float64(d.probs[token]); kept >= p*mass {
			top = top[:i+1]
			break
		}
	}
	u *= kept
	for _, token := range top {
		if u -= float64(d.probs[token]); u < 0 {
			return token
		}
	}
	return d.best
}

// likeliest returns, in falling order, the k likeliest tokens and their probability; or with k = 0, enough tokens to
// hold probability p, and 1. A falling threshold spares it sorting the whole vocabulary.
func (d *distribution) likeliest(k int, p float64) (top []int32, mass float64) {
	for floor := d.bestProb / 256; ; floor /= 256 {
		top, mass = top[:0], 0
		for token, q := range d.probs {
			if q > floor {
				top, mass = append(top, int32(token)), mass+float64(q)
			}
		}
		if exhausted := !(floor > 0); exhausted || k > 0 && len(top) >= k || k == 0 && mass >= p {
			break
		}
	}
	slices.SortStableFunc(top, func(a, b int32) int { return cmp.Compare(d.probs[b], d.probs[a]) })
	if k == 0 {
		return top, 1
	}
	top, mass = top[:min(k, len(top))], 0
	for _, token := range top {
		mass += float64(d.probs[token])
	}
	return top, mass
}
