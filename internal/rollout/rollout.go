// Package rollout plays episodes, many at once, between a task that deals in text and a sampler that deals in tokens.
package rollout

import (
	"context"

	"arlarena/env"
	"arlarena/internal/engine"
	"arlarena/internal/seed"
)

// Producer is where the trainer gets its episodes.
type Producer interface {
	// Produce returns a group for each task of the round, in order. The result depends on the round and the policy alone.
	Produce(ctx context.Context, r Round) ([]Group, error)
}

// Round asks for groups of episodes.
type Round struct {
	Tasks    []env.Task
	Size     int // episodes on each task, all from the same start
	MaxTurns int
	Seed     seed.Seed

	Temperature float64
	TopK        int
	TopP        float64

	// Played, if set, is called from any goroutine as each episode ends.
	Played func()
}

// Group is the episodes played on one task.
type Group struct {
	Task     env.Task
	Episodes []Episode
	// Failures are the episodes that left the group because the task's own tooling failed.
	Failures []error
}

// Episode is one attempt at a task.
type Episode struct {
	Turns   []Turn
	Last    string // the observation after the last turn
	Success bool
	Score   float64
	Void    bool // it counts in its group but is not trained on
}

// Return is the sum of the rewards.
func (e *Episode) Return() float64 {
	sum := 0.0
	for i := range e.Turns {
		sum += e.Turns[i].Reward
	}
	return sum
}

// Turn is one reply and what came of it.
type Turn struct {
	Observation string // before acting
	Anchor      string
	Prompt      *Prompt
	Reply       string // as the task read it
	// Completion holds the tokens as they were sampled. They are what is trained on, never the text encoded again.
	engine.Completion
	env.Reading
	Reward float64
}

// Sequence is the turn as a learner takes it.
func (t *Turn) Sequence() engine.Sequence {
	return engine.Sequence{Prompt: t.Prompt.Tokens, Image: t.Prompt.Image, Reply: t.Tokens}
}
