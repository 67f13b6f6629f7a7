package torch

import (
	"context"
	"math"

	"arlarena/internal/engine"
)

// measureNoise finds [engine.Info.Noise]: it scores some of the model's own replies together, and then each alone.
func (e *Engine) measureNoise(ctx context.Context, text []int32) (float64, error) {
	const replies, length = 8, 32
	prompt := text[:min(len(text), e.model.Context/2)]
	jobs := make([]*job, replies)
	for i := range jobs {
		r := engine.Request{Prompt: prompt, MaxTokens: min(length, e.model.Context/2), Temperature: 1, Seed: uint64(i)}
		var err error
		if jobs[i], err = e.newJob(ctx, r); err != nil {
			return 0, err
		}
	}
	// All in one step of one rank, so that a resumed run finds the same figure.
	e.router.pumps[0].submit(jobs...)
	batch := engine.Batch{Temperature: 1}
	for _, j := range jobs {
		reply, err := j.wait()
		if err != nil {
			return 0, err
		}
		batch.Sequences = append(batch.Sequences, engine.Sequence{Prompt: prompt, Reply: reply.Tokens})
	}
	// This one is packed first, so that the prompt's rows move too.
	batch.Sequences = append(batch.Sequences, engine.Sequence{Prompt: make([]int32, len(prompt)/2|1), Reply: []int32{0}})
	// Spread over the ranks, the replies would be nearly alone.
	together, err := e.score(ctx, engine.Policy, batch, 1)
	if err != nil {
		return 0, err
	}
	squares, n := 0.0, 0
	for i := range replies {
		alone, err := e.Score(ctx, engine.Policy, engine.Batch{Sequences: batch.Sequences[i : i+1], Temperature: 1})
		if err != nil {
			return 0, err
		}
		for k, logprob := range alone[0].Logprobs {
			difference := logprob - together[i].Logprobs[k]
			squares, n = squares+difference*difference, n+1
		}
	}
	return math.Sqrt(squares / float64(n)), nil
}
