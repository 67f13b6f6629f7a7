package train

import (
	"slices"

	"arlarena/internal/config"
	"arlarena/internal/seed"
)

// minibatches returns an iteration's updates, in order: every pass over the samples, cut into parts.
func minibatches(samples []sample, c config.Train, s seed.Seed) [][]sample {
	if len(samples) == 0 {
		return nil
	}
	var updates [][]sample
	for pass := range c.Passes {
		order := samples
		if c.Shuffle {
			order = shuffleByPrompt(samples, s.At(pass))
		}
		if c.Minibatches == 0 {
			updates = slices.AppendSeq(updates, slices.Chunk(order, c.Minibatch))
			continue
		}
		for parts, i := min(c.Minibatches, len(order)), 0; i < parts; i++ {
			updates = append(updates, order[i*len(order)/parts:(i+1)*len(order)/parts])
		}
	}
	return updates
}

// shuffleByPrompt keeps turns with the same prompt side by side, so that an update computes that prompt once.
func shuffleByPrompt(samples []sample, s seed.Seed) []sample {
	var runs [][]int
	runOf := map[string]int{}
	for i := range samples {
		r, ok := runOf[samples[i].prompt]
		if !ok {
			r, runs = len(runs), append(runs, nil)
			runOf[samples[i].prompt] = r
		}
		runs[r] = append(runs[r], i)
	}
	out := make([]sample, 0, len(samples))
	for _, r := range s.Rand().Perm(len(runs)) {
		for _, i := range runs[r] {
			out = append(out, samples[i])
		}
	}
	return out
}
