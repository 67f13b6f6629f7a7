package method

import (
	"context"

	"arlarena/rl"
)

// rehearse keeps the newest good reply to each prompt, and has every update imitate a few of them. A good turn is a valid one
// with a positive advantage, in an episode that won or with the note [worthRehearsing].
type rehearse struct {
	Turns  int     `yaml:"rehearse" in:"[0,65536]" doc:"stored good turns whose cross-entropy joins each update; 0 is off"`
	Weight float64 `yaml:"rehearse_weight" in:"(0,)" doc:"rehearse: the weight of that loss"`
	Room   int     `yaml:"rehearse_tokens" in:"[1,)" doc:"rehearse: the most tokens that are stored, prompts included; the oldest prompts give way"`

	Lessons lessons `json:"lessons"`
}

const worthRehearsing = "worth_rehearsing"

func init() { rl.Register("rehearse", rehearse{Weight: 1, Room: 1 << 21}) }

func (h *rehearse) On() bool { return h.Turns > 0 }

func (h *rehearse) Schedule(ctx context.Context, b *rl.Batch, plan rl.Plan, take func(*rl.Update) error) error {
	for e := range b.Episodes() {
		for k := range e.Turns {
			if t := &e.Turns[k]; !e.Void && t.Valid && t.Advantage > 0 && (e.Success || t.Notes[worthRehearsing] > 0) {
				h.Lessons.put(t.Sequence())
			}
		}
	}
	h.Lessons.trim(h.Room)
	stored, draws := h.Lessons.list, b.Seed.For("rehearse").Rand()
	b.Metrics["lessons"] = float64(len(stored))
	return plan(func(u *rl.Update) error {
		drawn := make([]rl.Sequence, min(h.Turns, len(stored)))
		for i := range drawn {
			drawn[i] = *stored[draws.IntN(len(stored))]
		}
		if err := b.Imitate(ctx, drawn, h.Weight); err != nil {
			return err
		}
		return take(u)
	})
}
