package train

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"arlarena/internal/eval"
	"arlarena/internal/guard"
	"arlarena/internal/rundir"
	"arlarena/internal/setup"
	"arlarena/rl"
)

// state is all that a checkpoint holds besides the engine's own files. Random choices need none.
type state struct {
	Iteration int      `json:"iteration"` // the last one finished
	Tokens    int      `json:"tokens"`    // of the replies sampled in RL, thrown away or not
	Updates   int      `json:"updates"`   // RL steps behind the present weights
	RL        rl.State `json:"rl"`        // as it was when that iteration ended
	setup.Optimiser
	// Owed says that the evaluation or checkpoint that was due after the iteration is still to be done.
	Owed bool `json:"owed,omitempty"`

	Guard    guard.Guard  `json:"guard"`
	Remedies guard.Remedy `json:"remedies"`
	// Healthy is the newest checkpoint whose weights went on to an iteration with no sign of trouble, or the first.
	Healthy int `json:"healthy"`
	// Untried is a newer one that the next iteration may confirm, or rundir.None.
	Untried int `json:"untried"`
	// Advised are the checkpoints that the guard's warnings have said to retry from.
	Advised []int `json:"advised"`
	// Best is the checkpoint with the highest held-out success, of those that were evaluated; the earliest of equals.
	Best        int     `json:"best"`
	BestSuccess float64 `json:"best_success"`

	First      int              `json:"first"` // the iteration that this run began at: 0 unless it is a branch
	Before     *eval.Evaluation `json:"before"`
	After      *eval.Evaluation `json:"after"`
	AfterShare float64          `json:"after_share,omitempty"` // of the run
	AfterAt    int              `json:"after_at"`
	Example    eval.Example     `json:"example"`
}

func (t *Trainer) checkpoint(ctx context.Context) error {
	s := &t.state
	if s.Before != nil && s.AfterAt == s.Iteration && s.After.Merit() > s.BestSuccess {
		s.Best, s.BestSuccess = s.Iteration, s.After.Merit()
	}
	if err := t.run.Save(s.Iteration, s, func(dir string) error { return errors.Join(t.Engine.Save(ctx, dir), t.saveAhead(dir)) }); err != nil {
		return err
	}
	t.saved, t.unsaved = s.Iteration, false
	if err := t.run.Prune(t.Config.Checkpoint.Keep, append([]int{s.First, s.Best, s.Healthy, s.Untried}, s.Advised...)...); err != nil {
		return err
	}
	return t.run.PruneEpisodes(t.Config.Episodes.Keep)
}

func (t *Trainer) export(ctx context.Context) error {
	return t.run.Export(func(dir string) error { return t.Engine.Export(ctx, dir) })
}

// stop saves the last whole iteration of a run that cannot go on, unless the weights have moved past it.
func (t *Trainer) stop(ctx context.Context, cause error) error {
	if t.moved {
		return cause
	}
	cause = setup.Cause(ctx, cause)
	if t.saved != t.state.Iteration {
		if err := t.checkpoint(context.WithoutCancel(ctx)); err != nil && t.saved == rundir.None {
			return errors.Join(cause, err)
		} else if err != nil && !strings.Contains(err.Error(), rootOf(cause).Error()) { // an engine that died need not say so twice
			cause = errors.Join(cause, err)
		}
	}
	between := "; "
	if strings.Contains(cause.Error(), "\n") {
		between = "\n"
	}
	return fmt.Errorf("%w%siteration %d is saved, and --resume goes on from it", cause, between, t.saved)
}

func rootOf(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
