package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"arlarena/env"
	"arlarena/internal/config"
	"arlarena/internal/guard"
	"arlarena/internal/rundir"
)

// Options describe a run.
type Options struct {
	Config *config.Config
	Loader config.Loader // reads the stored config of a run that is resumed or branched from
	Dir    string
	Resume bool           // go on with the run in Dir, if there is one
	From   *rundir.Parent // start from this checkpoint instead of cloning
	Build  string
	Report Reporter
}

// Prepare loads and checks all that a run needs, and only then makes its folder. Its errors are those of bad input.
func Prepare(ctx context.Context, o Options) (_ *Trainer, err error) {
	t := &Trainer{saved: rundir.None}
	defer func() {
		if err != nil && t.run != nil {
			err = errors.Join(err, t.run.Close())
		}
		if err != nil && t.Arena != nil {
			err = errors.Join(err, t.Arena.Close())
		}
	}()
	if t.run, err = claim(o); err != nil {
		return nil, err
	}
	if t.Arena, err = openArena(ctx, o.Config, o.Report, true); err != nil {
		return nil, err
	}
	if err := t.check(); err != nil {
		return nil, err
	}
	model := t.engine.Info()
	manifest := rundir.Manifest{Build: o.Build, Model: model.Digest, Data: t.source.Info().Digest, Numerics: model.Numerics, Parent: o.From}
	if t.run != nil {
		manifest.Parent = cmp.Or(o.From, t.run.Manifest.Parent)
		if err := t.resume(ctx, manifest); err != nil {
			return nil, err
		}
	}
	switch {
	case t.origin == resumed:
	case manifest.Parent != nil:
		err = t.branch(ctx, o.Loader, manifest.Parent)
	default:
		err = t.prepareCloning(ctx)
	}
	if err != nil {
		return nil, err
	}
	if t.run == nil {
		if t.run, err = rundir.Create(o.Dir, manifest, o.Config.YAML()); err != nil {
			return nil, err
		}
	}
	t.introduce()
	return t, nil
}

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
		return run, err // nothing has been kept yet, so anything may change
	}
	if o.From != nil && (run.Manifest.Parent == nil || run.Manifest.Parent.Iteration != o.From.Iteration) {
		return run, fmt.Errorf("%s is not a branch from iteration %d of %s", o.Dir, o.From.Iteration, o.From.Run)
	}
	// Keys that leave the weights alone. The files behind the paths are compared by digest instead.
	free := []string{
		"train.iterations", "threads", "rollout.concurrency", "engine.memory_mb", "lora.merge",
		"checkpoint.keep", "episodes.every", "eval.every", "model", "env.data",
	}
	changed, err := changes(o.Loader, &run.Folder, o.Config, func(key string) bool { return !slices.Contains(free, key) })
	if changed != "" {
		err = fmt.Errorf("%s was started with other settings: %s. To change them, branch with --from %s@ITERATION", o.Dir, changed, o.Dir)
	}
	return run, err
}

// changes describes how cfg differs from a run's own config in the keys that matter, or returns "".
func changes(l config.Loader, run *rundir.Folder, cfg *config.Config, matters func(key string) bool) (string, error) {
	stored, err := l.Load(run.ConfigPath(), nil)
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

func (t *Trainer) check() error {
	if t.tasks = t.split(env.Train); len(t.tasks) == 0 {
		return fmt.Errorf("%s: none of its %d tasks is in the train split", cmp.Or(t.cfg.Env.Data, t.cfg.Env.Name), len(t.source.Tasks()))
	}
	if t.cfg.Dials.NeedsCritic() && !t.engine.Info().Critic {
		return fmt.Errorf("dials.advantage=%s needs a value head, which the %s engine lacks", t.cfg.Dials.Advantage, t.cfg.Engine.Name)
	}
	if t.heldOutFrom == "all" || t.heldOutFrom == string(env.Train) {
		t.report.Warn("eval.split=" + t.heldOutFrom + " scores tasks that are trained on, so success will not be held-out success")
	}
	return nil
}

// resume goes back to the newest sound checkpoint, or to the very start if there is none.
func (t *Trainer) resume(ctx context.Context, now rundir.Manifest) error {
	iteration, dir, err := t.run.Latest(&t.state, t.report.Warn)
	if err != nil {
		return err
	}
	if iteration == rundir.None {
		return cmp.Or(t.run.Rewind(iteration), t.run.ReplaceManifest(now), t.run.ReplaceConfig(t.cfg.YAML()))
	}
	was := t.run.Manifest
	if was.Data != now.Data {
		return fmt.Errorf("%s: the tasks (%s) have changed since the run began", t.run.Dir, cmp.Or(t.cfg.Env.Data, "generated"))
	}
	if err := t.checkModel(&t.run.Folder); err != nil {
		return err
	}
	if was.Numerics != now.Numerics {
		t.report.Warn(fmt.Sprintf("the run began with %s and goes on with %s, so it will not match an unbroken one bit for bit", was.Numerics, now.Numerics))
	}
	if iteration > t.cfg.Train.Iterations {
		return fmt.Errorf("%s is at iteration %d, past train.iterations=%d", t.run.Dir, iteration, t.cfg.Train.Iterations)
	}
	if err := t.engine.Load(ctx, dir); err != nil {
		return err
	}
	t.origin, t.saved = resumed, iteration
	if err := t.run.Rewind(iteration); err != nil {
		return err
	}
	return t.run.ReplaceConfig(t.cfg.YAML())
}

// branch takes over another run's weights, optimiser, reference and loop state.
func (t *Trainer) branch(ctx context.Context, l config.Loader, from *rundir.Parent) error {
	parent, err := rundir.Open(from.Run)
	if err != nil {
		return err
	}
	under := func(prefixes ...string) func(string) bool {
		return func(key string) bool {
			return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(key, p) })
		}
	}
	changed, err := changes(l, parent, t.cfg, under("lora.rank", "lora.alpha", "clone.", "engine.tiny."))
	if err != nil {
		return err
	}
	if changed != "" {
		return fmt.Errorf("a branch keeps the weights of %s, so it cannot change how they were made: %s", from.Run, changed)
	}
	if err := t.checkModel(parent); err != nil {
		return err
	}
	if from.Iteration >= t.cfg.Train.Iterations {
		return fmt.Errorf("nothing is left to train after iteration %d: raise train.iterations from %d", from.Iteration, t.cfg.Train.Iterations)
	}
	s := &t.state
	dir, err := parent.Checkpoint(from.Iteration, s)
	if err != nil {
		return err
	}
	// A branch runs its config as written, without what the guard did or said in its parent. It is held to its parent's
	// record only while it plays the same game.
	t.origin, s.Remedies, s.Advised, s.Skipped = branched, guard.Remedy{}, nil, 0
	s.Guard.Strikes, s.Guard.Muted, s.Guard.Wary = 0, 0, false
	if changed, err = changes(l, parent, t.cfg, under("env.", "rollout.")); changed != "" {
		s.Guard = guard.Guard{}
	}
	return cmp.Or(err, t.engine.Load(ctx, dir))
}

func (t *Trainer) introduce() {
	c, tasks := t.cfg, "generated"
	if c.Env.Data != "" {
		tasks = "from " + filepath.Base(c.Env.Data)
	}
	t.report.Note(fmt.Sprintf("model  %s (%s)", c.Model, t.engine.Info().Summary))
	t.report.Note(fmt.Sprintf("task   %s, %s: %d to train on, %d to evaluate on", c.Env.Name, tasks, len(t.tasks), len(t.heldOut)))
	t.report.Note(fmt.Sprintf("method %s (%s advantages, %s surrogate), seed %d", c.Method, c.Dials.Advantage, c.Dials.Surrogate, c.Seed))
	where := "folder " + t.run.Dir
	if t.origin != fresh {
		where += fmt.Sprintf(", going on from iteration %d", t.state.Iteration)
	}
	t.report.Note(where)
}
