package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"arlarena/env"
	"arlarena/internal/rundir"
	"arlarena/internal/train"
	"arlarena/rl"
)

// waiting is a task whose episodes each wait once, as for a tool or a server.
type waiting struct {
	env.Options
	env.Source
	wait time.Duration
}

func (w *waiting) Open(ctx context.Context, s env.Settings) (_ env.Source, err error) {
	w.Source, err = w.Options.Open(ctx, s)
	return w, err
}

func (w *waiting) Start(ctx context.Context, id string, seed uint64) (env.Episode, env.Observation, error) {
	time.Sleep(w.wait)
	return w.Source.Start(ctx, id, seed)
}

// overlap times GRPO on tiny Sokoban with and without max_lag=1, when a batch waits for as long as its update takes.
func overlap(ctx context.Context, c *command) (figures, error) {
	start := filepath.Join(c.scratch, "overlap")
	run := func(dir string, wait time.Duration, keys ...string) (update, whole samples, err error) {
		cfg, err := loader.Load("sokoban-tiny", append([]string{
			"method=grpo", "dials.mismatch=mask", "train.lr=1e-5", "train.iterations=12", fmt.Sprint("threads=", c.Threads),
			"eval.tasks=1", "episodes.every=0",
		}, keys...))
		if err != nil {
			return nil, nil, err
		}
		o := train.Options{Config: cfg, Loader: loader, Dir: dir, Report: silence{}}
		if dir != start {
			o.From, cfg.Env.Options = &rundir.Parent{Run: start}, &waiting{Options: cfg.Env.Options, wait: wait}
		}
		t, err := train.Prepare(ctx, o)
		if err != nil {
			return nil, nil, err
		}
		_, err = t.Run(ctx)
		if err := errors.Join(err, t.Close()); err != nil {
			return nil, nil, err
		}
		var h rundir.History
		_, err = (&rundir.Folder{Dir: dir}).ReadMetrics(&h)
		columns := h.Phase("train").Columns
		for i := 2; i < len(columns["time/elapsed"]); i++ { // the first fills the queue
			update, whole = append(update, columns["time/update"][i]), append(whole, columns["time/elapsed"][i]-columns["time/elapsed"][i-1])
		}
		return update, whole, err
	}
	update, _, err := run(start, 0)
	if err != nil {
		return nil, err
	}
	wait := time.Duration(update.median() * float64(time.Second))
	var times contest
	for n := range c.repeats(3) {
		_, lagged, laggedErr := run(fmt.Sprint(start, n, "-lagged"), wait, "dials.max_lag=1")
		_, plain, plainErr := run(fmt.Sprint(start, n, "-plain"), wait)
		if err := errors.Join(laggedErr, plainErr); err != nil {
			return nil, err
		}
		times.add(rl.Mean(lagged), rl.Mean(plain))
	}
	printTable([]string{fmt.Sprintf("with a wait of %.3f s", wait.Seconds()), "max_lag=1", "max_lag=0", "ratio"}, times.row("an iteration"))
	return figures{"max_lag_speedup": times.ratio()}, nil
}
