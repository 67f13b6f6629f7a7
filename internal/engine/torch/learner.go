package torch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"arlarena/internal/engine"
	"arlarena/internal/worker"
)

var errNotTraining = errors.New("the torch engine was not opened for training")

// Score implements [engine.Learner].
func (e *Engine) Score(ctx context.Context, w engine.Weights, b engine.Batch) ([]engine.Scores, error) {
	return e.score(ctx, w, b, len(e.ranks.workers))
}

// score cuts the batch as if for so many ranks.
func (e *Engine) score(ctx context.Context, w engine.Weights, b engine.Batch, spread int) ([]engine.Scores, error) {
	e.busy.Lock()
	defer e.busy.Unlock()
	in := policy
	if w == engine.Reference {
		if in = reference; !e.frozen {
			return nil, errors.New("there is no reference before the policy is frozen")
		}
	}
	out := make([]engine.Scores, len(b.Sequences))
	return out, e.run(ctx, in, b, spread, func(i int, s engine.Scores) engine.Scores {
		out[i] = s
		return engine.Scores{}
	})
}

// Accumulate implements [engine.Learner].
func (e *Engine) Accumulate(ctx context.Context, b engine.Batch, loss engine.Loss) error {
	e.busy.Lock()
	defer e.busy.Unlock()
	if !e.training {
		return errNotTraining
	}
	return e.run(ctx, learning, b, len(e.ranks.workers), loss)
}

// run scores a batch, one micro-batch on each rank at a time. While learning, each rank keeps its graph until the loss
// has answered.
func (e *Engine) run(ctx context.Context, in phase, b engine.Batch, spread int, loss engine.Loss) error {
	parts, err := e.cut(ctx, b, spread)
	if err != nil {
		return err
	}
	if err := e.enter(in); err != nil {
		return err
	}
	ranks, whole := len(e.ranks.workers), context.WithoutCancel(ctx)
	for round := range slices.Chunk(parts, ranks) {
		if err := ctx.Err(); err != nil {
			return err
		}
		var passes []*pass
		for _, chains := range round {
			passes = append(passes, pack(chains))
		}
		for in == learning && len(passes) < ranks {
			passes = append(passes, filler())
		}
		replies, err := e.ranks.each(whole, func(rank int) worker.Request {
			if rank >= len(passes) {
				return worker.Request{}
			}
			return passes[rank].forward(b, in == learning)
		})
		if err != nil {
			return err
		}
		derivatives := make([]worker.Arrays, len(passes))
		for rank, p := range passes {
			if derivatives[rank], err = p.answer(replies[rank], b.Values, loss); err != nil {
				return err
			}
		}
		if in == learning {
			_, err := e.ranks.each(whole, func(rank int) worker.Request { return worker.Request{Method: "backward", Arrays: derivatives[rank]} })
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// cut checks a batch and parts it into micro-batches.
func (e *Engine) cut(ctx context.Context, b engine.Batch, spread int) ([][]chain, error) {
	sequences := make([]*sequence, len(b.Sequences))
	for i, s := range b.Sequences {
		p, err := e.prepare(ctx, s.Prompt, s.Image, len(s.Reply))
		if err := cmp.Or(err, e.checkTokens("reply", s.Reply)); err != nil {
			return nil, fmt.Errorf("sequence %d: %w", i, err)
		}
		sequences[i] = &sequence{index: i, prompt: p, reply: s.Reply, input: slices.Concat(p.tokens, s.Reply[:len(s.Reply)-1])}
	}
	if e.model.NoTrees != "" {
		return cutPadded(chainsOf(sequences), e.model.Rows), nil
	}
	return cutTrees(chainsOf(sequences), e.model.Rows, spread), nil
}

func (p *pass) forward(b engine.Batch, learn bool) worker.Request {
	arrays := worker.Arrays{"tokens": p.tokens, "depth": p.depth, "end": p.end, "sources": p.sources, "targets": p.targets}
	maps.Copy(arrays, p.images)
	return worker.Request{
		Method: "forward", Arrays: arrays,
		Args: args{"learn": learn, "temperature": cmp.Or(b.Temperature, 1), "values": b.Values, "spans": p.spans},
	}
}

// answer hands each member's scores to the loss, and returns the derivatives for the whole pass.
func (p *pass) answer(reply worker.Reply, values bool, loss engine.Loss) (worker.Arrays, error) {
	names := []string{"logprobs", "entropies", "values"}
	if !values {
		names = names[:2]
	}
	columns := func(s *engine.Scores) []*[]float64 {
		return []*[]float64{&s.Logprobs, &s.Entropies, &s.Values}[:len(names)]
	}
	scores, derivatives := make([][]float32, len(names)), make([][]float32, len(names))
	for c, name := range names {
		var err error
		if scores[c], err = worker.Array[float32](reply, name); err != nil {
			return nil, err
		}
		derivatives[c] = make([]float32, len(p.targets))
	}
	places := p.places
	for _, m := range p.members {
		var s engine.Scores
		for c, column := range columns(&s) {
			*column = make([]float64, len(m.reply))
			for i := range m.reply {
				(*column)[i] = float64(scores[c][places[i]])
			}
		}
		d := loss(m.index, s)
		for c, column := range columns(&d) {
			for i, x := range *column {
				derivatives[c][places[i]] = float32(x)
			}
		}
		places = places[len(m.reply):]
	}
	arrays := worker.Arrays{}
	for c, name := range names {
		// The entropy's gradient costs several passes over the logits, and most losses have none.
		if name != "entropies" || slices.ContainsFunc(derivatives[c], func(x float32) bool { return x != 0 }) {
			arrays[name] = derivatives[c]
		}
	}
	return arrays, nil
}

// Step implements [engine.Learner].
func (e *Engine) Step(_ context.Context, o engine.AdamW) (float64, error) {
	reply, err := e.change("step", args{
		"rate": o.Rate, "critic_rate": o.CriticRate, "beta1": o.Beta1, "beta2": o.Beta2,
		"epsilon": o.Epsilon, "weight_decay": o.WeightDecay, "max_norm": o.MaxNorm, "muon": o.Muon, "muon_decay": o.MuonDecay,
	})
	if err != nil {
		return 0, err
	}
	norm, err := worker.Array[float64](reply, "norm")
	if err != nil {
		return 0, err
	}
	return norm[0], nil
}

// Freeze implements [engine.Learner].
func (e *Engine) Freeze(context.Context) error {
	_, err := e.change("freeze", nil)
	e.frozen = e.frozen || err == nil
	return err
}

// change has every rank write to its weights. It cannot be cancelled, or they might be left half written.
func (e *Engine) change(method string, arguments any) (worker.Reply, error) {
	e.busy.Lock()
	defer e.busy.Unlock()
	if !e.training {
		return worker.Reply{}, errNotTraining
	}
	if err := e.enter(learning); err != nil {
		return worker.Reply{}, err
	}
	replies, err := e.ranks.all(context.Background(), method, arguments)
	return replies[0], err
}
