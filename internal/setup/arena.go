// Package setup opens the task and the model that a config names, and checks them against each other and the method.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"arlarena/env"
	"arlarena/internal/config"
	"arlarena/internal/engine"
	"arlarena/internal/rollout"
	"arlarena/internal/rundir"
	"arlarena/internal/seed"
	"arlarena/internal/serve/agent"
)

// Arena is a task and a model, with what cloning, training and evaluation all do with them.
type Arena struct {
	Config *config.Config
	Report Reporter
	Seed   seed.Seed
	Source env.Source
	// LoadModel sets the rest.
	Engine   engine.Engine
	Teacher  engine.Engine // nil but for a method that needs one
	Player   *rollout.Player
	Producer rollout.Producer // plays the policy's episodes

	sampler struct{ engine.Sampler } // behind the player and the producer
	warning sync.Mutex               // hooks may warn while play overlaps learning
	warned  map[string]bool
	causes  int // of failure, that have been named
	grace   int // how many more batches may have no task that fits
}

// Open reads the config's tasks. Its errors, like those of LoadModel, are of bad input.
func Open(ctx context.Context, cfg *config.Config, report Reporter) (*Arena, error) {
	s := settings(cfg)
	s.Grouped = true
	source, err := cfg.Env.Options.Open(ctx, s)
	if err != nil {
		return nil, err
	}
	return &Arena{Config: cfg, Report: report, Seed: seed.Seed(cfg.Seed), Source: source, warned: map[string]bool{}}, nil
}

// LoadModel takes a while, so it comes after every check that needs the tasks alone.
func (a *Arena) LoadModel(ctx context.Context, training bool) (err error) {
	if a.Engine, err = openEngine(ctx, a.Config, a.Report, a.Source.Info(), training); err != nil {
		return err
	}
	return a.connect()
}

// OpenSource reads the config's tasks, to be played one episode at a time.
func OpenSource(ctx context.Context, cfg *config.Config) (env.Source, error) {
	return cfg.Env.Options.Open(ctx, settings(cfg))
}

func settings(cfg *config.Config) env.Settings {
	return env.Settings{Data: cfg.Env.Data, Encoding: cfg.Encoding, MaxTurns: cfg.Env.MaxTurns, History: cfg.Env.History, Chat: cfg.Env.Context == "chat"}
}

// CloseSource frees whatever a source holds.
func CloseSource(s env.Source) error {
	if closer, ok := s.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

func (a *Arena) connect() error {
	model := a.Engine.Info()
	if info := a.Source.Info(); info.Images && !model.Images {
		return fmt.Errorf("the prompts of %s hold an image, which the %s engine would drop as it is set up; use engine.name=torch with a vision model",
			a.Config.Env.Name, a.Config.Engine.Name)
	} else if info.Images && (info.Appending || a.Config.Env.Context == "chat") {
		return fmt.Errorf("%s has both images and one growing context, which cannot be combined", a.Config.Env.Name)
	}
	var err error
	if a.Player, err = a.Config.Rollout.NewPlayer(a.Source, a.Engine, a.Config.Env.Context == "chat"); err != nil {
		return err
	}
	a.Producer, a.Player.Sampler, a.sampler.Sampler = a.Player, &a.sampler, a.Engine
	switch own, isAgent := a.Source.(*agent.Source); {
	case isAgent && a.Player.Text != nil:
		err = fmt.Errorf("env.name=agent records tokens, and the %s engine gives only text", a.Config.Engine.Name)
	case isAgent:
		a.Producer, err = own.Connect(a.Player, a.Report.Note, a.Report.Warn)
	case a.Player.Text != nil:
		a.Report.Note("model " + model.Summary)
	}
	return err
}

// Pin has episodes played by a copy of the weights as they now are, until unpin is called.
func (a *Arena) Pin(ctx context.Context) (unpin func(), err error) {
	pinned, err := a.Engine.(engine.Pinner).Pin(ctx)
	if err != nil {
		return nil, err
	}
	a.sampler.Sampler = pinned
	return func() { a.sampler.Sampler = a.Engine }, nil
}

// CheckModel makes sure that the model is the one that a run began with.
func (a *Arena) CheckModel(run *rundir.Folder) error {
	if run.Manifest.Model != a.Engine.Info().Digest {
		return fmt.Errorf("%s began with other weights or another vocabulary than model=%s now has", run.Dir, a.Config.Model)
	}
	return nil
}

// CheckBase makes sure that an adapter from a run has been put on the base that it was trained on.
func (a *Arena) CheckBase(run *rundir.Folder) error { return checkBase(a.Config, a.Engine.Info(), run) }

// Close frees the engine and the tasks.
func (a *Arena) Close() (err error) {
	for _, e := range []engine.Engine{a.Engine, a.Teacher} {
		if e != nil {
			err = errors.Join(err, e.Close())
		}
	}
	return errors.Join(err, CloseSource(a.Source))
}

// Split lists the tasks of a split.
func (a *Arena) Split(name env.Split) []env.Task {
	var tasks []env.Task
	for _, t := range a.Source.Tasks() {
		if t.Split == name {
			tasks = append(tasks, t)
		}
	}
	return tasks
}
