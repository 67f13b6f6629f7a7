package native

import (
	"context"
	"errors"
	"fmt"
	"math"

	"arlarena/internal/engine"
	"arlarena/internal/kernel"
)

// Score implements [engine.Learner].
func (e *Engine) Score(ctx context.Context, w engine.Weights, b engine.Batch) ([]engine.Scores, error) {
	e.busy.Lock()
	defer e.busy.Unlock()
	switch {
	case w == engine.Policy:
		return e.score(ctx, e.policy, b)
	case e.reference == nil:
		return nil, errors.New("there is no reference before the policy is frozen")
	}
	return e.memo.scores(b, func(unseen engine.Batch) ([]engine.Scores, error) { return e.score(ctx, e.reference, unseen) })
}

func (e *Engine) score(ctx context.Context, weights *params, b engine.Batch) ([]engine.Scores, error) {
	out := make([]engine.Scores, len(b.Sequences))
	err := e.eachTree(ctx, b, func(t *tree) {
		e.model.forward(weights, &t.pass, nil, keepNothing)
		scores := e.heads.forward(t, b)
		for _, m := range t.members {
			out[m.index] = m.of(scores)
		}
	})
	return out, err
}

// Accumulate implements [engine.Learner].
func (e *Engine) Accumulate(ctx context.Context, b engine.Batch, loss engine.Loss) error {
	e.busy.Lock()
	defer e.busy.Unlock()
	e.makeRoomToLearn()
	e.startOptimiser()
	return e.eachTree(ctx, b, func(t *tree) {
		k := keepAll
		if len(t.tokens) > e.keptRows {
			k = keepInputs
		}
		e.model.forward(e.policy, &t.pass, nil, k)
		scores := e.heads.forward(t, b)
		d := engine.Scores{Logprobs: make([]float64, len(t.targets)), Entropies: make([]float64, len(t.targets))}
		if b.Values {
			d.Values = make([]float64, len(t.targets))
		}
		for _, m := range t.members {
			dst, src := m.of(d), loss(m.index, m.of(scores))
			copy(dst.Logprobs, src.Logprobs)
			copy(dst.Entropies, src.Entropies)
			copy(dst.Values, src.Values)
		}
		e.heads.backward(e.gradient, d)
		e.model.backward(e.gradient, k)
	})
}

func (e *Engine) eachTree(ctx context.Context, b engine.Batch, f func(t *tree)) error {
	for i, s := range b.Sequences {
		if err := errors.Join(e.checkTokens("prompt", s.Prompt), e.checkTokens("reply", s.Reply), e.checkLength(len(s.Prompt)+len(s.Reply))); err != nil {
			return fmt.Errorf("sequence %d: %w", i, err)
		}
	}
	e.forest.reset(b.Sequences)
	for e.forest.next(&e.tree, e.microBatch, e.model.blockLen()) {
		if err := ctx.Err(); err != nil {
			return err
		}
		f(&e.tree)
	}
	return nil
}

// of returns the member's part of its tree's scores.
func (m member) of(s engine.Scores) engine.Scores {
	part := engine.Scores{Logprobs: s.Logprobs[m.first:m.end:m.end], Entropies: s.Entropies[m.first:m.end:m.end]}
	if s.Values != nil {
		part.Values = s.Values[m.first:m.end:m.end]
	}
	return part
}

// like returns zeroed parameters of the policy's shape. Under LoRA, only those given a base can be run.
func (e *Engine) like(f form, base *params) *params {
	if e.adapter == nil {
		return newParams(e.model.arch, f)
	}
	return newAdapter(e.model.arch, e.adapter, base)
}

// startOptimiser allocates what only training needs, so that evaluation holds the weights alone.
func (e *Engine) startOptimiser() {
	if e.gradient == nil {
		e.gradient, e.moment1, e.moment2 = e.like(e.forms.gradient, nil), e.like(form{}, nil), e.like(form{}, nil)
	}
}

// Step implements [engine.Learner].
func (e *Engine) Step(_ context.Context, o engine.AdamW) (float64, error) {
	e.busy.Lock()
	defer e.busy.Unlock()
	e.startOptimiser()
	norm := e.norm(e.gradient.flat)
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		clear(e.gradient.flat)
		return norm, nil
	}
	e.steps++
	adam := kernel.AdamW{Rate: o.Rate, Beta1: o.Beta1, Beta2: o.Beta2, Epsilon: o.Epsilon, WeightDecay: o.WeightDecay, GradScale: 1, Step: e.steps}
	if o.MaxNorm > 0 {
		adam.GradScale = min(1, o.MaxNorm/(norm+1e-6))
	}
	update := func(rate float64, from, to int) {
		adam.Rate = rate
		e.eachSpan(to-from, func(_, lo, hi int) {
			lo, hi = from+lo, from+hi
			adam.Update(e.policy.flat[lo:hi], e.gradient.flat[lo:hi], e.moment1.flat[lo:hi], e.moment2.flat[lo:hi])
		})
	}
	done := 0
	if o.Muon {
		e.stepMatrices(o, adam.GradScale)
		for _, matrix := range e.policy.inner {
			update(o.Rate, done, matrix[0])
			update(0, matrix[0], matrix[1])
			done = matrix[1]
		}
	}
	update(o.Rate, done, e.policy.criticAt)
	update(o.CriticRate, e.policy.criticAt, len(e.policy.flat))
	e.policy.repack(e.model.pool)
	e.cache.clear()
	return norm, nil
}

// span is the unit in which a flat buffer is shared out; fixed, so that the norm's sum is too.
const span = 1 << 14

func (e *Engine) eachSpan(n int, f func(i, lo, hi int)) {
	e.model.pool.For(ceilDiv(n, span), func(_, i int) { f(i, i*span, min(n, (i+1)*span)) })
}

func (e *Engine) norm(x []float32) float64 {
	parts := make([]float64, ceilDiv(len(x), span))
	e.eachSpan(len(x), func(i, lo, hi int) { parts[i] = kernel.SumSquares(x[lo:hi]) })
	sum := 0.0
	for _, p := range parts {
		sum += p
	}
	return math.Sqrt(sum)
}

// Freeze implements [engine.Learner].
func (e *Engine) Freeze(context.Context) error {
	e.busy.Lock()
	defer e.busy.Unlock()
	e.makeReference(e.policy.isBF16())
	e.reference.copyFrom(e.model.pool, e.policy)
	e.memo = memo{}
	e.resetOptimiser()
	return nil
}

func (e *Engine) makeReference(isBF16 bool) {
	if f := e.forms.frozenFrom(isBF16); e.reference == nil || e.adapter == nil && e.reference.form != f {
		e.reference = e.like(f, e.base)
	}
}

func (e *Engine) resetOptimiser() {
	e.steps = 0
	if e.gradient != nil {
		clear(e.gradient.flat)
		clear(e.moment1.flat)
		clear(e.moment2.flat)
	}
}
