package train

import (
	"context"

	"arlarena/internal/engine"
	"arlarena/rl"
)

// sample is a turn that is trained on.
type sample struct {
	rl.Sample
	sequence engine.Sequence
	prompt   string
}

// samples scores a batch under the old policy and the reference, and works out its advantages.
func (t *Trainer) samples(ctx context.Context, d rl.Dials, b *batch) ([]sample, error) {
	all := engine.Batch{Temperature: t.cfg.Rollout.Temperature}
	var sampled []engine.Scores
	anchored := false
	for _, turn := range b.turns() {
		all.Sequences = append(all.Sequences, turn.Sequence())
		sampled = append(sampled, engine.Scores{Logprobs: turn.Logprobs, Entropies: turn.Entropies})
		anchored = anchored || turn.Anchor != ""
	}
	if d.Advantage == "gigpo" && !anchored {
		t.warnOnce("anchors", "%s gives no anchors, so GiGPO's step term is zero and its advantages are GRPO's", t.cfg.Env.Name)
	}
	t.progress("scoring", 0, 0)
	all.Values = d.NeedsCritic()
	old, reference, err := t.score(ctx, all, sampled, b.metrics)
	if err != nil {
		return nil, err
	}
	if b.credits, err = d.Advantages(b.forAdvantages(old), &t.state.RL); err != nil {
		return nil, err
	}

	samples, i := make([]sample, 0, len(old)), 0
	for episode, turn := range b.turns() {
		if !episode.Void {
			s := rl.Sample{Credit: b.credits[i], Old: old[i].Logprobs, OldValues: old[i].Values}
			if reference != nil {
				s.Ref = reference[i].Logprobs
			}
			samples = append(samples, sample{Sample: s, sequence: all.Sequences[i], prompt: turn.Prompt.Text})
		}
		i++
	}
	return samples, nil
}

// score returns a batch's scores under the old policy, and under the reference if there is one.
func (t *Trainer) score(ctx context.Context, all engine.Batch, sampled []engine.Scores, metrics map[string]float64) (old, reference []engine.Scores, err error) {
	model := t.engine.Info()
	if !model.NoReference {
		plain := engine.Batch{Sequences: all.Sequences, Temperature: all.Temperature}
		if reference, err = t.engine.Score(ctx, engine.Reference, plain); err != nil {
			return nil, nil, err
		}
	}
	// An exact sampler has already given the old policy's log-probabilities, but never the critic's values.
	if model.Exact && !all.Values {
		return sampled, reference, nil
	}
	if old, err = t.engine.Score(ctx, engine.Policy, all); err != nil || model.Exact {
		return old, reference, err
	}
	g := measureGap(sampled, old)
	metrics["sampler_gap"], metrics["sampler_gap_max"] = g.mean, g.max
	return old, reference, checkGap(g, sampled, reference, model.MaxGap)
}

func (b *batch) forAdvantages(old []engine.Scores) []rl.Group {
	groups := make([]rl.Group, len(b.groups))
	for g, group := range b.groups {
		for _, e := range group.Episodes {
			episode := make(rl.Episode, len(e.Turns))
			for k, turn := range e.Turns {
				episode[k] = rl.Turn{
					Reward: turn.Reward, Valid: turn.Valid, Anchor: turn.Anchor,
					Tokens: len(turn.Tokens), Entropy: mean(old[k].Entropies), Values: old[k].Values,
				}
			}
			groups[g], old = append(groups[g], episode), old[len(e.Turns):]
		}
	}
	return groups
}

func mean(x []float64) float64 {
	sum := 0.0
	for _, v := range x {
		sum += v
	}
	return sum / float64(max(len(x), 1))
}
