package rl

import "context"

// Choose decides a round's tasks and turn limit. It is given tasks drawn uniformly, and the run's limit.
type Choose interface {
	Choose(b *Batch, r *Round)
}

// Branch plays a round in place of [Arena.Play], which it may call many times, with forks. A method has at most one.
type Branch interface {
	Branch(ctx context.Context, b *Batch, r Round) ([]Group, error)
}

// Curate decides which groups are learnt from. It is called after each round, whose groups are b.Groups[first:], and may
// drop, replace or reorder any. If it returns true, another round is played before the later hooks are asked.
type Curate interface {
	Curate(b *Batch, first int) (again bool)
}

// Score runs extra passes over the curated batch, and leaves what it finds in the turns' Notes.
type Score interface {
	Score(ctx context.Context, b *Batch) error
}

// Credit sets each turn's Advantage, or its PerToken. It is not called on a batch with no turns.
type Credit interface {
	Credit(ctx context.Context, b *Batch) error
}

// Surrogate gives the policy loss of each token of a sequence, and the derivative of their sum for each token's
// log-probability. Both slices come zeroed. The [Objective] weights them, and adds the other terms.
type Surrogate interface {
	Surrogate(r *Ratios, loss, grad []float64) error
}

// Schedule decides the order and size of updates. plan offers each update of the schedule so far (the run's
// mini-batches, for the first hook) to a function; a hook passes them on to take, changed or not, or makes its own.
type Schedule interface {
	Schedule(ctx context.Context, b *Batch, plan Plan, take func(*Update) error) error
}

// Plan calls take with each update in turn.
type Plan func(take func(*Update) error) error

// What a hook may have besides its stages.
type (
	// Optional makes a hook part of every method whose dials switch it on. Without it, a [Credit] hook is a value of
	// dials.advantage, and a [Surrogate] one of dials.surrogate.
	Optional interface{ On() bool }

	// Ranked makes an optional hook run before those of a higher rank. The others have the rank 0.
	Ranked interface{ Rank() int }

	// Family makes a hook stand for every value of its dial that it accepts, and not just for its name.
	Family interface{ Accepts(value string) bool }

	// Proportional marks a [Surrogate] under which a token with no advantage has no gradient, so that a turn with none
	// need not be computed.
	Proportional interface{ Proportional() }

	// Needy hooks are checked against the task and the engine before any work.
	Needy interface{ Needs() Needs }

	// Validator refuses a combination of dials that has no meaning. The error starts with a dial's name.
	Validator interface{ Validate(d Dials) error }

	// Fitter refuses a size of group that it cannot fill.
	Fitter interface{ Fit(groupSize int) error }

	// Idler says why a dial has no effect under the others, or returns "".
	Idler interface {
		Inert(dial string, d Dials) (reason string)
	}

	// Opener loads whatever the hook works with, before the model is loaded. Its errors are those of bad input. python
	// is the interpreter that the config names, if any. A hook that is an [io.Closer] is closed after the run.
	Opener interface {
		Open(ctx context.Context, python string) error
	}
)

// Needs are what a method asks of its run.
type Needs struct {
	Peers     bool // it compares the episodes of a group, so one alone teaches little
	Anchors   bool // from the task
	Expert    bool // from the task
	Forks     bool // episodes that can be played again, which those of a user's own agent cannot
	Answer    bool // a gold one, from the task
	Teacher   bool // a second model
	Critic    bool // a value head in the engine
	Reference bool // in the engine
}

func (n *Needs) add(o Needs) {
	*n = Needs{
		n.Peers || o.Peers, n.Anchors || o.Anchors, n.Expert || o.Expert,
		n.Forks || o.Forks,
		n.Answer || o.Answer, n.Teacher || o.Teacher, n.Critic || o.Critic, n.Reference || o.Reference,
	}
}
