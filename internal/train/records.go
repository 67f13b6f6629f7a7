package train

import (
	"iter"

	"arlarena/internal/rundir"
)

func (b *batch) records(iteration int) iter.Seq[any] {
	return func(yield func(any) bool) {
		credits := b.credits
		for g, group := range b.groups {
			for i, e := range group.Episodes {
				r := rundir.Episode[[]int32]{
					Iteration: iteration, Group: g, Episode: i, Task: group.Task.ID,
					Success: e.Success, Score: e.Score, Return: e.Return(), Void: e.Void, Last: e.Last,
				}
				for _, t := range e.Turns {
					logprobs := make([]float32, len(t.Logprobs))
					for j, x := range t.Logprobs {
						if finite(x) { // JSON has no other numbers
							logprobs[j] = float32(x)
						}
					}
					r.Turns = append(r.Turns, rundir.Turn[[]int32]{
						Observation: t.Observation, Anchor: t.Anchor,
						Prompt: t.Prompt.Text, PromptTokens: t.Prompt.Tokens, PromptCut: t.Prompt.Cut,
						Reply: t.Reply, ReplyTokens: t.Tokens, ReplyCut: t.Truncated, Logprobs: logprobs,
						Action: t.Action, WellFormed: t.WellFormed, Valid: t.Valid, Reward: t.Reward, Advantage: credits[0].Advantage,
					})
					credits = credits[1:]
				}
				if !yield(r) {
					return
				}
			}
		}
	}
}
