package kernel

import (
	"math"
	"slices"
)

// sumChunk is how many probabilities are summed in float32 before the total moves to float64. Over a whole vocabulary,
// float32 would drop the many small terms.
const sumChunk = 512

// LogSoftmax computes the log-probabilities and probabilities of softmax(invTemp·logits), for a positive invTemp, and
// returns the entropy. logp may be logits. A very negative logit, -Inf too, gives probability 0 and a finite logp.
func LogSoftmax(logp, prob, logits []float32, invTemp float32) (entropy float32) {
	n := len(logits)
	require(n > 0 && len(logp) >= n && len(prob) >= n, "LogSoftmax")
	top := active.maxValue(logits)
	var sum, moment float64
	for i := 0; i < n; i += sumChunk {
		s, m := active.expSums(logp[i:], prob[i:], logits[i:min(i+sumChunk, n)], top, invTemp)
		sum += float64(s)
		moment += float64(m)
	}
	logSum := math.Log(sum)
	active.normalize(logp[:n], prob, float32(logSum), float32(1/sum))
	return float32(logSum - moment/sum)
}

// ArgMax returns the index of the first largest value. With NaN among them it returns some valid index.
func ArgMax(x []float32) int {
	const chunk = 64 // only the chunk that holds it is searched one by one
	require(len(x) > 0, "ArgMax")
	at, top := 0, x[0]
	for i := 0; i < len(x); i += chunk {
		if v := active.maxValue(x[i:min(i+chunk, len(x))]); v > top {
			at, top = i, v
		}
	}
	return at + max(0, slices.Index(x[at:], top))
}

// LogitsBackward computes d = −invTemp·exp(logp)·(g + gEntropy·(logp + entropy)): the gradient of the logits, given
// that of one token's log-probability and of the entropy, less the term invTemp·g at that token. d may be logp.
func LogitsBackward(d, logp []float32, g, gEntropy, entropy, invTemp float32) {
	require(len(d) >= len(logp), "LogitsBackward")
	if len(logp) > 0 {
		active.logitsBackward(d, logp, g, gEntropy, entropy, -invTemp)
	}
}
