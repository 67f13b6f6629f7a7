package train

import (
	"arlarena/env"
	"arlarena/internal/config"
	"arlarena/internal/seed"
)

// warmup is the share of the learning rate at a step, counted from 1.
func warmup(step, steps int) float64 {
	if step >= steps {
		return 1
	}
	return float64(step) / float64(steps)
}

// decay is the share of the learning rate at step n of total, counted from 1, when it falls over the last part of them.
// It would reach zero one step after the last.
func decay(n, total int, part float64) float64 {
	return min(1, float64(total-n+1)/(part*float64(total)+1))
}

// turnLimit is the limit for an iteration's training episodes.
func turnLimit(c *config.Config, iteration int) int {
	r := c.Rollout
	if r.StartTurns == 0 || iteration >= r.GrowIterations {
		return c.Env.MaxTurns
	}
	return r.StartTurns + (c.Env.MaxTurns-r.StartTurns)*(iteration-1)/(r.GrowIterations-1)
}

// drawTasks picks n tasks, and repeats none until all have been picked.
func drawTasks(tasks []env.Task, n int, s seed.Seed) []env.Task {
	rng, out := s.Rand(), make([]env.Task, n)
	// A shuffle that touches only the places that it needs.
	moved := map[int]int{}
	at := func(i int) int {
		if j, ok := moved[i]; ok {
			return j
		}
		return i
	}
	for k := range out {
		i := k % len(tasks)
		j := i + rng.IntN(len(tasks)-i)
		moved[i], moved[j] = at(j), at(i)
		out[k] = tasks[moved[i]]
	}
	return out
}
