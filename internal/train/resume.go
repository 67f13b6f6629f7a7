package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"arlarena/internal/clone"
	"arlarena/internal/config"
	"arlarena/internal/rundir"
)

// claim locks and returns the run to be resumed, even with an error; or nil, once it is sure that one can be made.
func claim(o Options) (*rundir.Run, error) {
	if !o.Resume {
		return nil, rundir.Vacant(o.Dir)
	}
	run, err := rundir.Resume(o.Dir)
	if errors.Is(err, rundir.ErrNoRun) {
		o.Report.Note("there is no run in " + o.Dir + " yet; starting one")
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if saved, err := run.Checkpoints(); err != nil || len(saved) == 0 {
		return run, cmp.Or(err, checkUnsaved(o, run))
	}
	if at := run.ExportedAt(); at > o.Config.Train.Iterations && o.Config.Train.Tokens == 0 {
		return run, fmt.Errorf("%s has a model from iteration %d, past train.iterations=%d", o.Dir, at, o.Config.Train.Iterations)
	}
	if o.From != nil && (run.Manifest.Parent == nil || run.Manifest.Parent.Iteration != o.From.Iteration) {
		return run, fmt.Errorf("%s is not a branch from iteration %d of %s", o.Dir, o.From.Iteration, o.From.Run)
	}
	changed, err := changes(o.Loader, &run.Folder, o.Config, func(key string) bool { return !o.Config.FreeOnResume(key) })
	if changed != "" {
		err = fmt.Errorf("%s was started with other settings: %s. To change them, branch with --from %s@ITERATION", o.Dir, changed, o.Dir)
	}
	return run, err
}

// checkUnsaved lets a run that has not begun RL change whatever it has kept nothing of.
func checkUnsaved(o Options, run *rundir.Run) error {
	dir, cloning := run.StoppedCloning()
	if !cloning {
		return run.CheckRestart()
	}
	changed, err := changes(o.Loader, &run.Folder, o.Config, func(key string) bool { return !o.Config.FreeOnResume(key) && ShapesClone(o.Config, key) })
	if o.From != nil {
		changed = "it is not a branch"
	}
	if changed != "" {
		err = fmt.Errorf("%s has begun cloning with other settings: %s. To start again with the new ones, remove %s", o.Dir, changed, dir)
	}
	return err
}

// changes describes how cfg differs from a run's own config in the keys that matter, or returns "".
func changes(l config.Loader, run *rundir.Folder, cfg *config.Config, matters func(key string) bool) (string, error) {
	stored, err := l.Inspect(run.ConfigPath())
	if err != nil {
		return "", err
	}
	var list []string
	for _, c := range config.Diff(stored, cfg) {
		if matters(c.Key) {
			list = append(list, fmt.Sprintf("%s was %s and is now %s", c.Key, cmp.Or(c.Old, "unset"), cmp.Or(c.New, "unset")))
		}
	}
	return strings.Join(list, "; "), nil
}

// resume goes back to the newest sound checkpoint, or to where cloning stopped, or else to the very start.
func (t *Trainer) resume(ctx context.Context, now rundir.Manifest, config []byte) error {
	iteration, dir, err := t.run.Latest(&t.state, t.Report.Warn)
	if err != nil {
		return err
	}
	_, cloning := t.run.StoppedCloning()
	if iteration == rundir.None && !cloning {
		return cmp.Or(t.run.Rewind(iteration), t.run.ReplaceManifest(now), t.run.ReplaceConfig(config))
	}
	was := t.run.Manifest
	if was.Data != now.Data {
		return fmt.Errorf("%s: the tasks (%s) have changed since the run began", t.run.Dir, cmp.Or(t.Config.Env.Data, "generated"))
	}
	if err := t.CheckModel(&t.run.Folder); err != nil {
		return err
	}
	if was.Numerics != now.Numerics {
		t.Report.Warn(fmt.Sprintf("the run began with %s and goes on with %s, so it will not match an unbroken one bit for bit", was.Numerics, now.Numerics))
	}
	if iteration > t.Config.Train.Iterations && t.Config.Train.Tokens == 0 {
		return fmt.Errorf("%s is at iteration %d, past train.iterations=%d", t.run.Dir, iteration, t.Config.Train.Iterations)
	}
	if iteration == rundir.None {
		iteration, t.cloning = rundir.Cloning, &clone.Cloning{Arena: t.Arena}
		err = t.cloning.Resume(ctx, t.run)
	} else {
		t.origin, t.saved = resumed, iteration
		t.HasPlayed()
		err = errors.Join(t.Engine.Load(ctx, dir), t.loadAhead(dir))
	}
	if err != nil {
		return err
	}
	if err := t.run.Rewind(iteration); err != nil {
		return err
	}
	return t.run.ReplaceConfig(config)
}
