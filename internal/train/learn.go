package train

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"

	"arlarena/internal/engine"
	"arlarena/rl"
)

// maxSkipped is how many non-finite gradients in a row end a run.
const maxSkipped = 3

// learn takes an iteration's updates, and returns its metrics.
func (t *Trainer) learn(ctx context.Context, b *batch) (map[string]float64, error) {
	if err := t.checkLimits(); err != nil {
		return nil, err
	}
	s, iteration := &t.state, t.state.Iteration+1
	c, d := remedied(t.cfg, s.Remedies)
	samples, err := t.samples(ctx, d, b)
	if err != nil {
		return nil, fmt.Errorf("iteration %d: %w", iteration, err)
	}
	updates := minibatches(samples, c, t.seed.For("shuffle").At(iteration))
	if len(updates) == 1 && c.Minibatches != 1 && s.Remedies.Updates == 0 {
		t.warnOnce("one update", "the %d turns of iteration %d made a single mini-batch, so no clip or mask could fire; see train.minibatch",
			len(samples), iteration)
	}

	var diagnostics rl.Diagnostics
	var norms []float64
	share, largest := 0.0, 0.0
	for i, update := range updates {
		t.progress("updating", i, len(updates))
		objective, err := t.accumulate(ctx, d, update)
		if err != nil {
			return nil, fmt.Errorf("iteration %d: %w", iteration, err)
		}
		diagnostics.Add(objective)
		share = warmup(s.Updates+1, c.Warmup) * decay(iteration, c.Iterations, c.Decay)
		norm, err := t.step(ctx, share*c.LR, share*cmp.Or(c.CriticLR, 10*c.LR), s.RL.MaxNorm(d, c.GradClip))
		if err != nil {
			return nil, fmt.Errorf("iteration %d: %w. %s", iteration, err, t.howToRetry())
		}
		if s.RL.ObserveNorm(d, c.GradClip, norm); finite(norm) {
			s.Updates++
			norms, largest = append(norms, norm), max(largest, norm)
		}
	}

	m := diagnostics.Metrics()
	maps.Copy(m, b.metrics)
	m["grad_norm"], m["grad_norm_max"], m["lr"] = mean(norms), largest, share*c.LR
	m["turns"], m["updates"], m["updates_skipped"] = float64(len(samples)), float64(len(norms)), float64(len(updates)-len(norms))
	m["staleness_max"] = float64(max(len(norms)-1, 0))
	m["staleness"] = m["staleness_max"] / 2
	if d.EntropyFloor {
		m["entropy_alpha"] = s.RL.Alpha
	}
	return m, nil
}

// accumulate hands the engine the gradient of one mini-batch.
func (t *Trainer) accumulate(ctx context.Context, d rl.Dials, update []sample) (*rl.Objective, error) {
	batch := engine.Batch{Sequences: make([]engine.Sequence, len(update)), Temperature: t.cfg.Rollout.Temperature, Values: d.NeedsCritic()}
	samples := make([]rl.Sample, len(update))
	for i, s := range update {
		batch.Sequences[i], samples[i] = s.sequence, s.Sample
	}
	if d.NeedsCurrent() {
		current, err := t.engine.Score(ctx, engine.Policy, batch)
		if err != nil {
			return nil, err
		}
		for i := range samples {
			samples[i].Current = current[i].Logprobs
		}
	}
	objective, err := d.Objective(samples, t.cfg.Rollout.MaxTokens, t.state.RL)
	if err != nil {
		return nil, err
	}
	return objective, t.engine.Accumulate(ctx, batch, func(i int, s engine.Scores) engine.Scores {
		return engine.Scores(objective.Gradient(i, rl.Scores(s)))
	})
}

// step applies the accumulated gradient, and returns its norm. The engine skips one that is not finite.
func (t *Trainer) step(ctx context.Context, rate, criticRate, maxNorm float64) (float64, error) {
	c := t.cfg.Train
	norm, err := t.engine.Step(ctx, engine.AdamW{
		Rate: rate, CriticRate: criticRate, Beta1: c.Beta1, Beta2: c.Beta2, Epsilon: c.Epsilon, WeightDecay: c.WeightDecay, MaxNorm: maxNorm,
	})
	if err != nil || finite(norm) {
		t.state.Skipped = 0
		return norm, err
	}
	if t.state.Skipped++; t.state.Skipped >= maxSkipped {
		return norm, fmt.Errorf("the gradient was not finite in %d updates in a row; none was applied. A lower learning rate may help",
			maxSkipped)
	}
	t.warnOnce("skipped", "a gradient was not finite, and its update was skipped (updates_skipped counts them)")
	return norm, nil
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
