package train

import (
	"cmp"
	"context"

	"arlarena/internal/engine"
	"arlarena/rl"
)

// accumulate hands the engine the gradient of one update: it scores each turn, and the objective answers with derivatives.
func (t *Trainer) accumulate(ctx context.Context, b *rl.Batch, turns []*rl.Turn, diagnostics *rl.Diagnostics) error {
	if len(turns) == 0 {
		return nil
	}
	critic := t.method.Needs.Critic
	if b.Dials.NeedsCurrent() {
		scores, err := t.Engine.Score(ctx, rl.Policy, t.forEngine(turns, critic))
		if err != nil {
			return err
		}
		for i, turn := range turns {
			turn.Current = scores[i].Logprobs
		}
	}
	objective, err := t.method.Objective(b, turns)
	if err != nil {
		return err
	}
	var places []int
	var computed []*rl.Turn
	for i, turn := range turns {
		if !objective.Skip(i) {
			places, computed = append(places, i), append(computed, turn)
		}
	}
	loss, checkGap := t.watchGap(b, computed, func(i int, s rl.Scores) rl.Scores { return objective.Gradient(places[i], s) })
	if err := cmp.Or(t.Engine.Accumulate(ctx, t.forEngine(computed, critic), loss), objective.Err(), checkGap()); err != nil {
		return err
	}
	diagnostics.Add(objective)
	return nil
}

func (t *Trainer) forEngine(turns []*rl.Turn, values bool) engine.Batch {
	batch := engine.Batch{Sequences: make([]rl.Sequence, len(turns)), Temperature: t.Config.Rollout.Temperature, Values: values}
	for i, turn := range turns {
		batch.Sequences[i] = turn.Sequence()
	}
	return batch
}
