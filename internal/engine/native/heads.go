package native

import (
	"arlarena/internal/engine"
	"arlarena/internal/kernel"
)

// logitsBytes bounds the logits that exist at one time.
const logitsBytes = 256 << 20

func (a *arch) logitRows() int { return max(1, logitsBytes/(4*a.Vocab)/rowsAtOnce) * rowsAtOnce }

// heads turns a tree's hidden states into the scores of its tokens, and their derivatives back into m.dHidden.
type heads struct {
	m       *model
	t       *tree
	invTemp float32

	sliceRows int  // how many rows have logits at one time
	logprobs  rows // of the slice last computed
	entropy   []float32
	probs     [][]float32 // scratch by thread
}

func newHeads(m *model) *heads {
	return &heads{m: m, sliceRows: m.logitRows(), probs: make([][]float32, m.pool.Threads())}
}

// forward returns the scores of all the tree's tokens, in fresh slices.
func (h *heads) forward(t *tree, b engine.Batch) engine.Scores {
	h.t, h.invTemp = t, inverseTemperature(b.Temperature)
	n := len(t.wanted)
	h.entropy = room(h.entropy, n)
	s := engine.Scores{Logprobs: make([]float64, len(t.targets)), Entropies: make([]float64, len(t.targets))}
	// Backwards, so that the first slice, which is a whole one, is still there for the backward pass.
	for lo := (ceilDiv(n, h.sliceRows) - 1) * h.sliceRows; lo >= 0; lo -= h.sliceRows {
		h.eachRow(lo, true, func(r int, logprobs []float32) {
			for _, use := range t.usesOf(r) {
				s.Logprobs[use], s.Entropies[use] = float64(logprobs[t.targets[use]]), float64(h.entropy[r])
			}
		})
	}
	if b.Values {
		s.Values = make([]float64, len(t.targets))
		critic := h.m.weights.critic
		for r := range n {
			v := float64(critic[h.m.Width])
			for i, x := range h.m.hidden.row(r) {
				v += float64(x) * float64(critic[i])
			}
			for _, use := range t.usesOf(r) {
				s.Values[use] = v
			}
		}
	}
	return s
}

// backward sets m.dHidden from the derivatives d of what forward returned, and adds the heads' own gradient to g.
func (h *heads) backward(g *params, d engine.Scores) {
	m, t, n := h.m, h.t, len(h.t.wanted)
	m.dHidden.resize(n, m.Width)
	for lo := 0; lo < n; lo += h.sliceRows {
		hi := h.eachRow(lo, lo > 0, func(r int, row []float32) {
			uses := t.usesOf(r)
			kernel.LogitsBackward(row, row, sumAt(d.Logprobs, uses), sumAt(d.Entropies, uses), h.entropy[r], h.invTemp)
			for _, use := range uses {
				row[t.targets[use]] += float32(d.Logprobs[use]) * h.invTemp
			}
		})
		kernel.BackwardInput(m.pool, m.dHidden.span(lo, hi), h.logprobs.data, m.weights.head, hi-lo, false)
		if g.head.Data != nil {
			kernel.BackwardWeight(m.pool, g.head, h.logprobs.data, m.hidden.span(lo, hi), hi-lo)
		}
	}
	if d.Values != nil {
		for r := range n {
			dv := sumAt(d.Values, t.usesOf(r))
			kernel.Axpy(m.dHidden.row(r), dv, m.weights.critic[:m.Width])
			kernel.Axpy(g.critic[:m.Width], dv, m.hidden.row(r))
			g.critic[m.Width] += dv
		}
	}
}

// eachRow calls f, in parallel, with the log-probabilities of each row of the slice that starts at lo, computing them
// first if asked. It returns the end of the slice.
func (h *heads) eachRow(lo int, compute bool, f func(r int, logprobs []float32)) (hi int) {
	m := h.m
	hi = min(lo+h.sliceRows, len(h.t.wanted))
	if compute {
		h.logprobs.resize(hi-lo, m.Vocab)
		kernel.Forward(m.pool, h.logprobs.data, m.hidden.span(lo, hi), m.weights.head, hi-lo, false)
	}
	m.eachLogitsRow(hi-lo, func(worker, i int) {
		row := h.logprobs.row(i)
		if compute {
			if h.probs[worker] == nil {
				h.probs[worker] = make([]float32, m.Vocab)
			}
			h.entropy[lo+i] = kernel.LogSoftmax(row, h.probs[worker], row, h.invTemp)
		}
		f(lo+i, row)
	})
	return hi
}

// eachLogitsRow shares out n rows of logits, in tasks long enough to be worth handing to another thread.
func (m *model) eachLogitsRow(n int, f func(worker, i int)) {
	size := ceilDiv(1<<13, m.Vocab)
	m.pool.For(ceilDiv(n, size), func(worker, task int) {
		for i := task * size; i < min(n, (task+1)*size); i++ {
			f(worker, i)
		}
	})
}

// inverseTemperature is shared by the sampler and the learner, which must scale logits by the same bits.
func inverseTemperature(t float64) float32 {
	if t == 0 {
		return 1
	}
	return float32(1 / t)
}

func sumAt(x []float64, at []int32) float32 {
	sum := 0.0
	for _, i := range at {
		sum += x[i]
	}
	return float32(sum)
}
