// Package clone is behaviour cloning, the supervised start before RL.
package clone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"arlarena/env"
	"arlarena/internal/engine"
	"arlarena/internal/rollout"
	"arlarena/internal/rundir"
	"arlarena/internal/setup"
)

// Cloning is the lessons of a run, and how far it has got with them.
type Cloning struct {
	*setup.Arena
	lessons []engine.Sequence
	at      progress
	saved   int // the step of the checkpoint
}

type progress struct {
	Step int `json:"step"` // the last one taken
	setup.Optimiser
}

// Plan does the part of cloning that can find bad input.
func Plan(ctx context.Context, a *setup.Arena) (*Cloning, error) {
	cl, tasks := &Cloning{Arena: a}, allowed(a)
	switch c := a.Config.Clone; {
	case c.Steps == 0:
	case c.Source == "file":
		return cl, cl.readLessons(c.Data)
	case len(tasks) == 0:
		types := map[string]bool{}
		for _, task := range a.Split(env.Train) {
			types[task.Type] = true
		}
		return nil, fmt.Errorf("clone.types is %s; the training tasks have the types %q", c.Types, slices.Sorted(maps.Keys(types)))
	case c.Source == "expert":
		offer, err := a.Offers(ctx, tasks[0])
		if err != nil {
			return nil, err
		}
		if !offer.Expert {
			return nil, fmt.Errorf("clone.source=expert, but %s has no expert: use clone.source=self, clone.data=FILE or clone.steps=0", a.Config.Env.Name)
		}
		// One trial shows whether its replies fit.
		_, err = a.Player.Demonstrate(ctx, rollout.Round{Tasks: tasks[:1], Size: 1, MaxTurns: 1})
		return cl, err
	}
	return cl, nil
}

// saveEvery bounds what a power cut costs.
const saveEvery = 10 * time.Minute

// Run minimises the mean cross-entropy of the lessons' reply tokens, and logs each step. If it fails or ctx is
// cancelled, it saves the steps that it has taken.
func (cl *Cloning) Run(ctx context.Context, run *rundir.Run, log func(step int, metrics map[string]any) error) error {
	err := cl.steps(ctx, run, log)
	if err == nil {
		return nil
	}
	// An engine that has died cannot save, which is no news.
	if failed := cl.save(ctx, run); failed != nil && ctx.Err() != nil {
		err = errors.Join(err, failed)
	}
	if cl.saved == 0 {
		return err
	}
	return fmt.Errorf("%w; cloning step %d is saved, and --resume goes on from it", err, cl.saved)
}

func (cl *Cloning) steps(ctx context.Context, run *rundir.Run, log func(step int, metrics map[string]any) error) error {
	c := cl.Config.Clone
	if c.Steps == 0 {
		return nil
	}
	if cl.lessons == nil {
		if err := cl.gatherLessons(ctx); err != nil {
			return setup.Cause(ctx, err)
		}
	}
	cl.Report.Progress(setup.Progress{Phase: "clone", Done: cl.at.Step, Total: c.Steps})
	savedAt := time.Now()
	for step, lessons := range cl.batches() {
		loss, err := cl.Imitate(ctx, lessons, 1, 1)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return setup.Cause(ctx, err)
		}
		rate := c.LR * setup.Warmup(step, c.Warmup) * setup.Decay(step, c.Steps, c.Decay)
		norm, _, err := cl.at.Optimiser.Step(context.WithoutCancel(ctx), cl.Arena, engine.AdamW{Rate: rate, MaxNorm: cl.Config.Train.GradClip})
		if err != nil {
			return fmt.Errorf("cloning step %d: %w", step, err)
		}
		cl.at.Step = step
		if err := log(step, map[string]any{"loss": loss, "grad_norm": norm, "lr": rate}); err != nil {
			return err
		}
		if time.Since(savedAt) > saveEvery {
			if err := cl.save(ctx, run); err != nil {
				return err
			}
			savedAt = time.Now()
		}
		cl.Report.Progress(setup.Progress{Phase: "clone", Done: step, Total: c.Steps, Detail: fmt.Sprintf("loss %.3f", loss)})
	}
	return nil
}

// batches yields each step that is still to take, with its lessons.
func (cl *Cloning) batches() iter.Seq2[int, []engine.Sequence] {
	return func(yield func(int, []engine.Sequence) bool) {
		c, units := cl.Config.Clone, cl.Player.Together(cl.lessons)
		var queue []int // the rest of this pass over the units
		for step := 1; step <= c.Steps; step++ {
			var batch []engine.Sequence
			for len(batch) < min(c.Batch, len(cl.lessons)) {
				if len(queue) == 0 {
					queue = cl.Seed.For("clone").At(step).Rand().Perm(len(units))
				}
				batch, queue = append(batch, units[queue[0]]...), queue[1:]
			}
			if step > cl.at.Step && !yield(step, batch) {
				return
			}
		}
	}
}
