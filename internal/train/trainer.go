package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"arlarena/env"
	"arlarena/internal/clone"
	"arlarena/internal/eval"
	"arlarena/internal/rundir"
	"arlarena/internal/setup"
	"arlarena/internal/track"
	"arlarena/rl"
)

// Trainer is a run that is ready to start or go on.
type Trainer struct {
	*setup.Arena
	method  *rl.Method
	run     *rundir.Run
	tracker *track.Tracker
	tasks   []env.Task // the training split
	heldOut *eval.List
	cloning *clone.Cloning // for a fresh run

	state    state
	ahead    []played // under max_lag, the batches of the next iterations
	origin   origin
	saved    int  // the iteration of the newest checkpoint
	unsaved  bool // there has been an evaluation since
	moved    bool // the weights are no longer those of the last whole iteration
	exported bool
	began    time.Time
	recent   recentSuccess
	barren   int // iterations in a row without an informative group
}

// origin says how much of the start is already behind a run.
type origin int

const (
	fresh    origin = iota
	branched        // weights and state are another run's; this folder is empty
	resumed
)

// Result is what a finished run came to.
type Result struct {
	Before, After *eval.Evaluation
	First, Last   int // their iterations
	Example       eval.Example
	Best          int // the checkpoint with the highest held-out success
	BestSuccess   float64
	Recoveries    int
	RetryFrom     []int  // for each warning of a collapse, the last healthy checkpoint
	Model         string // the exported folder
}

// start brings a run to the beginning of RL, or to where it had stopped.
func (t *Trainer) start(ctx context.Context) error {
	s := &t.state
	if t.origin == fresh {
		err := t.cloning.Run(ctx, t.run, func(step int, metrics map[string]any) error {
			return t.log("clone", step, metrics, map[string]float64{})
		})
		if err == nil {
			err = t.Engine.Freeze(context.WithoutCancel(ctx))
		}
		if t.cloning = nil; err != nil {
			return err
		}
	}
	if t.origin != resumed {
		s.First, s.Healthy, s.Untried, s.Before, s.Owed = s.Iteration, s.Iteration, rundir.None, nil, false
		s.Best, s.BestSuccess = s.Iteration, 0
	}
	if s.Before == nil {
		if err := t.assess(ctx); err != nil {
			return t.stop(ctx, err)
		}
		s.Before = s.After
		if err := t.checkpoint(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	return cmp.Or(t.addRemedies(), t.method.Restore(s.RL))
}

// settle does the evaluation and the checkpoint that are due after an iteration.
func (t *Trainer) settle(ctx context.Context) error {
	s, c := &t.state, t.Config
	if !s.Owed {
		return nil
	}
	if times := float64(c.Eval.Times); due(s.Iteration, c.Eval.Every) || int(times*s.done(c.Train)+1e-9) > int(times*s.AfterShare+1e-9) {
		if err := t.assess(ctx); err != nil {
			return err
		}
	}
	if s.Owed = false; !due(s.Iteration, c.Checkpoint.Every) {
		return nil
	}
	if s.Guard.Calm() {
		s.Untried = s.Iteration
	}
	return t.checkpoint(context.WithoutCancel(ctx))
}

func due(iteration, every int) bool { return every > 0 && iteration%every == 0 }

// assess evaluates the present weights.
func (t *Trainer) assess(ctx context.Context) error {
	e, err := t.heldOut.Run(t.withProgress(ctx), func(done, total int) { t.progress("evaluating", done, total) }, nil)
	if err != nil {
		return err
	}
	s := &t.state
	s.After, s.AfterAt, s.AfterShare, s.Example, t.unsaved = e, s.Iteration, s.done(t.Config.Train), e.Example, true
	note := fmt.Sprintf("iteration %d: %.1f%% success on %d %s tasks", s.Iteration, 100*e.Success, e.Tasks, e.Split)
	if e.Failed > 0 {
		note += fmt.Sprintf(" (%d episodes failed, and count as losses)", e.Failed)
	}
	t.Report.Note(note)
	if err := t.run.WriteOutcomes(s.Iteration, e.Outcomes); err != nil {
		return err
	}
	return t.log("eval", s.Iteration, e.Metrics(), map[string]float64{})
}

// finish evaluates, saves and exports the last iteration.
func (t *Trainer) finish(ctx context.Context) (*Result, error) {
	s := &t.state
	if s.AfterAt != s.Iteration {
		if err := t.assess(ctx); err != nil {
			return nil, t.stop(ctx, err)
		}
	}
	ctx = context.WithoutCancel(ctx)
	if t.saved != s.Iteration || t.unsaved {
		if err := t.checkpoint(ctx); err != nil {
			return nil, err
		}
	}
	if err := t.export(ctx); err != nil {
		return nil, err
	}
	t.exported = true
	return &Result{
		Before: s.Before, After: s.After, First: s.First, Last: s.Iteration, Example: s.Example,
		Best: s.Best, BestSuccess: s.BestSuccess, Recoveries: s.Remedies.Attempts, RetryFrom: s.Advised, Model: t.run.ModelDir(),
	}, nil
}

// Close frees the hooks, the engine, the tasks and the folder.
func (t *Trainer) Close() error {
	t.tracker.Close(t.exported)
	err := t.method.Close()
	if t.Arena != nil {
		err = errors.Join(err, t.Arena.Close())
	}
	if t.run != nil {
		err = errors.Join(err, t.run.Close())
	}
	return err
}
