package rl

import (
	"context"

	"arlarena/env"
	"arlarena/internal/seed"
)

// Arena is what a hook may ask of the run.
type Arena interface {
	// Tasks lists the training split. The caller does not change the slice.
	Tasks() []env.Task
	// Play has the policy play a round, and returns a group for each of its tasks.
	Play(ctx context.Context, r Round) ([]Group, error)
	// Demonstrate has the task's expert play it instead; see [Needs].
	Demonstrate(ctx context.Context, r Round) ([]Group, error)
	// Encode returns the tokens of a text as part of a reply, Decode the text of tokens, and Vocabulary how many there are.
	Encode(text string) []int32
	Decode(tokens []int32) string
	Vocabulary() int
	// Answer returns a task's gold answer, and the start of a reply that is about to give it; see [Needs]. Both are empty
	// for a task that has none.
	Answer(ctx context.Context, task env.Task) (leadIn, answer string, err error)
	// Score runs a forward pass, at the temperature of play.
	Score(ctx context.Context, w Weights, sequences []Sequence) ([]Scores, error)
	// Imitate adds the gradient of the replies' mean cross-entropy, times weight, to that of the next update. It too is at
	// the temperature of play: at a lower one, a policy that imitates itself would grow ever less sure.
	Imitate(ctx context.Context, sequences []Sequence, weight float64) error
	// Warn tells the user of the first trouble on each topic.
	Warn(topic, message string)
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

	// Forks, if not nil, are played in place of Size episodes on each task.
	Forks []Fork
	// Aided says that the forks begin with the expert's turns, so that their success is not the policy's own.
	Aided bool
	// Enough, if set, is asked from any goroutine after each turn whether to end the episode there.
	Enough func(*Episode) bool
	// Played, if set, is called from any goroutine as each episode ends.
	Played func()
}

// Fork is an episode that begins with copies of another's turns. Their actions are played again, and the policy goes on
// from there; the turn limit counts them.
type Fork struct {
	Group int    // the place of its task in the round
	Slot  int    // no other episode of the group may have it
	Turns []Turn // none for an episode from the start
}

// Update is one optimiser step.
type Update struct {
	Turns   []*Turn
	MaxNorm float64 // the gradient is scaled down to this norm; 0 is off
	// Taken and Norm are set afterwards: whether the weights moved, and if so the gradient's norm before clipping.
	Taken bool
	Norm  float64
}
