package method

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"arlarena/env"
	"arlarena/rl"
)

// belief is the part of an estimator that rewards a turn for making the gold answer likelier.
type belief struct {
	scale
	turnDiscount
	Gain string `yaml:"gain" in:"log prob" doc:"igpo and a2tgpo: a turn's gain is the rise in the gold answer's log-probability (log) or probability (prob)"`
}

var plainBelief = belief{plainGRPO.scale, undiscounted, "log"}

func (belief) Needs() rl.Needs { return rl.Needs{Peers: true, Answer: true} }

// Score notes, before each turn, the mean log-probability of the answer in a reply that gave it there and then.
func (belief) Score(ctx context.Context, b *rl.Batch) error {
	var turns []*rl.Turn
	var probes []rl.Sequence
	for _, g := range b.Groups {
		if len(g.Episodes) == 0 {
			continue
		}
		text, gold, err := b.Answer(ctx, g.Task)
		if errors.Is(err, env.ErrDown) {
			return err
		} else if err != nil {
			b.Warn("no answer", fmt.Sprintf("a group's turns have no gain, since asking for the gold answer failed: %v", err))
			continue
		}
		leadIn, answer := b.Encode(text), b.Encode(gold)
		if len(answer) == 0 || len(leadIn)+len(answer) > b.MaxTokens {
			b.Warn("belief", fmt.Sprintf("task %s has no gold answer that fits in rollout.max_tokens, so its turns have no gain", g.Task.ID))
			continue
		}
		for _, t := range g.Turns() {
			turns, probes = append(turns, t), append(probes, rl.Sequence{Prompt: slices.Concat(t.Prompt.Tokens, leadIn), Image: t.Prompt.Image, Reply: answer})
		}
	}
	warnOfFilter(b)
	scores, err := b.Score(ctx, rl.Policy, probes)
	for i, s := range scores {
		note(turns[i], "belief", rl.Mean(s.Logprobs))
	}
	return err
}

// gain is that of a turn before the last.
func (h belief) gain(e *rl.Episode, k int) float64 {
	before, after := e.Turns[k].Notes["belief"], e.Turns[k+1].Notes["belief"]
	if h.Gain == "prob" {
		return math.Exp(after) - math.Exp(before)
	}
	return after - before
}

func warnOfFilter(b *rl.Batch) {
	if b.Dials.Of("filter") == true {
		b.Warn("filter", "advantage="+b.Dials.Advantage+" learns from groups with equal returns too, which filter=true throws away")
	}
}
