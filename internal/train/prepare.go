package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"arlarena/env"
	"arlarena/internal/config"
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
