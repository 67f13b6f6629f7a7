// Package train is the one loop for every task, method and engine: clone, reinforce against the frozen clone, evaluate,
// and export.
package train

import (
	"context"
	"errors"
	"fmt"
	"time"

	"arlarena/env"
	"arlarena/internal/engine"
	"arlarena/internal/guard"
	"arlarena/internal/rundir"
	"arlarena/rl"
)

// Trainer is a run that is ready to start or go on.
type Trainer struct {
	*Arena
	run     *rundir.Run
	tasks   []env.Task        // the training split
	lessons []engine.Sequence // from a chat file
	state   state
	origin  origin
	saved   int // the iteration of the newest checkpoint
	began   time.Time
	recent  recentSuccess
	// iterations in a row without an informative group
	uninformative int
}

// origin says how much of the start is already behind a run.
type origin int

const (
	fresh    origin = iota
	branched        // weights and state are another run's; this folder is empty
	resumed
)

// state is all that a checkpoint holds besides the engine's own files. Random choices need none.
type state struct {
	Iteration int      `json:"iteration"` // the last one finished
	Updates   int      `json:"updates"`   // RL steps behind the present weights
	Skipped   int      `json:"skipped"`   // updates in a row whose gradient was not finite
	RL        rl.State `json:"rl"`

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

	First   int         `json:"first"` // the iteration that this run began at: 0 unless it is a branch
	Before  *Evaluation `json:"before"`
	After   *Evaluation `json:"after"`
	AfterAt int         `json:"after_at"`
	Example Example     `json:"example"`
}

// Result is what a finished run came to.
type Result struct {
	Before, After *Evaluation
	First, Last   int // their iterations
	Example       Example
	Best          int // the checkpoint with the highest held-out success
	BestSuccess   float64
	Recoveries    int
	RetryFrom     []int  // for each warning of a collapse, the last healthy checkpoint
	Model         string // the exported folder
}

// errInterrupted is wrapped by the error of a run whose context was cancelled.
var errInterrupted = errors.New("interrupted")

// Run trains to the last iteration and exports the policy. If ctx is cancelled, it saves the last whole iteration.
func (t *Trainer) Run(ctx context.Context) (*Result, error) {
	t.began = time.Now()
	if err := t.start(ctx); err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("%w before RL began", errInterrupted)
		}
		return nil, err
	}
	// Weights are only consistent between iterations, so whatever follows a rollout runs to its end.
	steady := context.WithoutCancel(ctx)
	for t.state.Iteration < t.cfg.Train.Iterations {
		began := time.Now()
		b, err := t.collect(ctx, t.state.Iteration+1)
		if err != nil {
			if ctx.Err() != nil {
				err = errInterrupted
			}
			return nil, t.stopAt(steady, err)
		}
		if err := t.iterate(steady, b, began); err != nil {
			return nil, err
		}
	}
	if err := t.finish(steady); err != nil {
		return nil, err
	}
	s := t.state
	return &Result{
		Before: s.Before, After: s.After, First: s.First, Last: s.Iteration, Example: s.Example,
		Best: s.Best, BestSuccess: s.BestSuccess, Recoveries: s.Remedies.Attempts, RetryFrom: s.Advised, Model: t.run.ModelDir(),
	}, nil
}

// start brings a run to the beginning of RL.
func (t *Trainer) start(ctx context.Context) error {
	s := &t.state
	if t.origin == fresh {
		if err := t.clone(ctx); err != nil {
			return err
		}
		if err := t.engine.Freeze(ctx); err != nil {
			return err
		}
	}
	if t.origin != resumed {
		s.First, s.Healthy, s.Untried, s.Before = s.Iteration, s.Iteration, rundir.None, nil
		s.Best, s.BestSuccess = s.Iteration, 0
	}
	if s.Before != nil {
		return nil
	}
	// The clone is saved even if its evaluation is not finished.
	err := t.assess(ctx)
	if err == nil {
		s.Before = s.After
	}
	return errors.Join(err, t.checkpoint(context.WithoutCancel(ctx)))
}

// iterate learns from a batch, and does whatever is due after it.
func (t *Trainer) iterate(ctx context.Context, b *batch, began time.Time) error {
	played := time.Now()
	metrics, err := t.learn(ctx, b)
	if err != nil {
		return err
	}
	s, c := &t.state, t.cfg
	s.Iteration++
	line := make(map[string]any, len(metrics))
	for name, value := range metrics {
		line[name] = value
	}
	watchErr := t.watch(ctx, metrics, line)
	clock := map[string]float64{"rollout": played.Sub(began).Seconds(), "update": time.Since(played).Seconds()}
	if err := errors.Join(t.log("train", s.Iteration, line, clock), watchErr); err != nil {
		return err
	}
	if due(s.Iteration, c.Episodes.Every) {
		if err := t.run.WriteEpisodes("train", s.Iteration, b.records(s.Iteration)); err != nil {
			return err
		}
	}
	t.progress("", 0, 0)
	if due(s.Iteration, c.Eval.Every) {
		if err := t.assess(ctx); err != nil {
			return err
		}
	}
	if due(s.Iteration, c.Checkpoint.Every) {
		if s.Guard.Calm() {
			s.Untried = s.Iteration
		}
		return t.checkpoint(ctx)
	}
	return nil
}

func (t *Trainer) finish(ctx context.Context) error {
	if t.state.AfterAt != t.state.Iteration {
		if err := t.assess(ctx); err != nil {
			return err
		}
		t.saved = rundir.None
	}
	if t.saved != t.state.Iteration {
		if err := t.checkpoint(ctx); err != nil {
			return err
		}
	}
	return t.export(ctx)
}

// stopAt saves the last whole iteration of a run that cannot go on.
func (t *Trainer) stopAt(ctx context.Context, cause error) error {
	if t.saved != t.state.Iteration {
		if err := t.checkpoint(ctx); err != nil {
			return errors.Join(cause, err)
		}
	}
	return fmt.Errorf("%w; iteration %d is saved, and --resume goes on from it", cause, t.saved)
}

// assess evaluates the present weights.
func (t *Trainer) assess(ctx context.Context) error {
	e, err := t.evaluate(ctx, func(done, total int) { t.progress("evaluating", done, total) })
	if err != nil {
		return err
	}
	s := &t.state
	s.After, s.AfterAt, s.Example = e, s.Iteration, e.Example
	t.report.Note(fmt.Sprintf("iteration %d: %.1f%% success on %d %s tasks", s.Iteration, 100*e.Success, e.Tasks, e.Split))
	if err := t.run.WriteOutcomes(s.Iteration, e.Outcomes); err != nil {
		return err
	}
	return t.log("eval", s.Iteration, e.metrics(), map[string]float64{})
}

func (t *Trainer) checkpoint(ctx context.Context) error {
	s := &t.state
	if s.Before != nil && s.AfterAt == s.Iteration && s.After.Success > s.BestSuccess {
		s.Best, s.BestSuccess = s.Iteration, s.After.Success
	}
	if err := t.run.Save(s.Iteration, s, func(dir string) error { return t.engine.Save(ctx, dir) }); err != nil {
		return err
	}
	t.saved = s.Iteration
	if err := t.run.Prune(t.cfg.Checkpoint.Keep, append([]int{s.First, s.Best, s.Healthy, s.Untried}, s.Advised...)...); err != nil {
		return err
	}
	return t.run.PruneEpisodes(t.cfg.Episodes.Keep)
}

func (t *Trainer) export(ctx context.Context) error {
	return t.run.Export(func(dir string) error { return t.engine.Export(ctx, dir) })
}

func (t *Trainer) log(phase string, iteration int, values map[string]any, clock map[string]float64) error {
	clock["elapsed"] = time.Since(t.began).Seconds()
	return t.run.Log(phase, iteration, values, clock)
}

func (t *Trainer) progress(activity string, done, total int) {
	t.report.Progress(Progress{
		Phase: "train", Done: t.state.Iteration, Total: t.cfg.Train.Iterations, Detail: t.recent.text,
		Activity: activity, ActivityDone: done, ActivityTotal: total,
	})
}

// Close frees the engine and the folder.
func (t *Trainer) Close() error {
	err := t.Arena.Close()
	if t.run != nil {
		err = errors.Join(err, t.run.Close())
	}
	return err
}

func due(iteration, every int) bool { return every > 0 && iteration%every == 0 }

// recentSuccess smooths the success of training rollouts for the progress line.
type recentSuccess struct {
	successes, episodes float64
	text                string
}

func (r *recentSuccess) add(successes, episodes int) {
	r.successes, r.episodes = 0.9*r.successes+float64(successes), 0.9*r.episodes+float64(episodes)
	r.text = fmt.Sprintf("success %.0f%%", 100*r.successes/r.episodes)
}
