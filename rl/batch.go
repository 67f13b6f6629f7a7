package rl

import (
	"iter"

	"arlarena/env"
	"arlarena/internal/seed"
)

// Batch is what an iteration learns from.
type Batch struct {
	Arena
	Iteration int     // counts from 1
	Share     float64 // of the run that is done once this iteration is
	MaxTokens int     // in a reply
	MaxNorm   float64 // of a gradient, as the run is set up
	// Seed is the source of a hook's random choices. Derive each from its place, as in Seed.For("mine").At(i).Rand(), and
	// runs will repeat and resume.
	Seed seed.Seed
	// Dials are in force for this iteration alone, so a hook may change them.
	Dials Dials

	Groups []Group
	Rounds int // of play, so far
	// Value is set by a credit hook that needs a critic.
	Value ValueLoss
	// Metrics go into the iteration's line of metrics.jsonl.
	Metrics map[string]float64
}

// ValueLoss says how the critic is trained towards each turn's Targets.
type ValueLoss struct {
	PerTurn bool    // one target a turn, for its first token; otherwise one a token
	Clip    float64 // how far a value may move from the old one before its gradient stops; 0 is off
}

// Group is the episodes played on one task, from one start. Groups may differ in size, and may be empty.
type Group struct {
	Task     env.Task
	Episodes []Episode
	// Failures are the episodes that left the group because the task's own tooling failed.
	Failures []error
}

// Episode is one attempt at a task.
type Episode struct {
	Turns      []Turn
	Last       string // the observation after the last turn
	LastAnchor string
	LastState  string
	Done       bool // the task itself ended it
	Stopped    bool // a hook did; see [Round.Enough]
	Success    bool
	Score      float64
	Void       bool               // it counts in its group but is not trained on
	Outgrown   bool               // it ended early, because its prompt no longer fitted the model
	Metrics    map[string]float64 // the task's own; see [env.Measured]

	Slot   int // its number in the group, which seeds its replies
	Copied int // how many of its first turns are another episode's; see [Fork]
	// Replayed marks an episode that earlier weights played. The old policy scores it afresh.
	Replayed bool
}

// Turn is one reply and what came of it.
type Turn struct {
	// From play.
	Observation string // before acting
	Anchor      string // equal for turns taken from the same state; empty if the task has none
	State       string // the anchor, or something finer where the task has that
	Prompt      *Prompt
	Reply       string // as the task read it
	// Completion holds the tokens as they were sampled. They are what is trained on, never the text encoded again.
	Completion
	env.Reading
	Reward float64

	// From scoring.
	Old     Scores    // under the weights that the iteration began with
	Ref     []float64 // log-probabilities under the reference; nil if there is none
	Penalty float64   // invalid_penalty, if the turn is not valid
	Outcome float64   // its episode's return, less its own penalty
	// Notes carry a hook's own figures to a later stage.
	Notes map[string]float64

	// From credit.
	Advantage float64   // of every token; with PerToken, their mean
	PerToken  []float64 // optional: each token's own advantage
	Weights   []float64 // optional: each token's policy loss is multiplied by its weight
	ClipScale float64   // optional: widens or narrows its clip range
	// Emphasis, if set, multiplies each token's advantage in the surrogate alone: see [Ratios.Advantage].
	Emphasis []float64
	Targets  []float64 // for the critic; see [ValueLoss]

	// Current holds its log-probabilities just before the update that it is in, if [Dials.NeedsCurrent].
	Current []float64
}

// Sequence is the turn as a learner takes it.
func (t *Turn) Sequence() Sequence {
	return Sequence{Prompt: t.Prompt.Tokens, Image: t.Prompt.Image, Reply: t.Tokens}
}

// Entropy is the mean over the reply's tokens, under the old policy.
func (t *Turn) Entropy() float64 {
	sum := 0.0
	for _, h := range t.Old.Entropies {
		sum += h
	}
	return ratio(sum, float64(len(t.Old.Entropies)))
}

// AdvantageAt is the advantage of the reply's i-th token.
func (t *Turn) AdvantageAt(i int) float64 {
	if t.PerToken != nil {
		return t.PerToken[i]
	}
	return t.Advantage
}

// Return is the sum of the rewards, with no discount and no penalty.
func (e *Episode) Return() float64 {
	sum := 0.0
	for i := range e.Turns {
		sum += e.Turns[i].Reward
	}
	return sum
}

// Informative reports whether the episodes' returns differ.
func (g Group) Informative() bool {
	for i := 1; i < len(g.Episodes); i++ {
		if g.Episodes[i].Return() != g.Episodes[0].Return() {
			return true
		}
	}
	return false
}

// Turns lists the group's turns, episode by episode.
func (g Group) Turns() []*Turn { return (&Batch{Groups: []Group{g}}).Turns() }

// Episodes yields the batch's episodes, group by group.
func (b *Batch) Episodes() iter.Seq[*Episode] {
	return func(yield func(*Episode) bool) {
		for _, g := range b.Groups {
			for i := range g.Episodes {
				if !yield(&g.Episodes[i]) {
					return
				}
			}
		}
	}
}

// Turns lists the batch's turns, by group, episode and turn.
func (b *Batch) Turns() []*Turn { return b.turns(true) }

// Trained lists the turns that go into updates: those of episodes that are not void.
func (b *Batch) Trained() []*Turn { return b.turns(false) }

func (b *Batch) turns(void bool) (turns []*Turn) {
	for e := range b.Episodes() {
		for k := 0; k < len(e.Turns) && (void || !e.Void); k++ {
			turns = append(turns, &e.Turns[k])
		}
	}
	return turns
}
