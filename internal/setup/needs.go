package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"arlarena/env"
	"arlarena/internal/config"
	"arlarena/internal/engine"
	"arlarena/internal/serve/agent"
	"arlarena/rl"
)

// Unsuited is the error of a method that needs what its task or its engine lacks.
type Unsuited struct {
	error
	Lacks string
}

func unsuited(lacks, format string, args ...any) error {
	return Unsuited{fmt.Errorf(format, args...), lacks}
}

// Lacks says what is missing if err is [Unsuited], and is otherwise empty.
func Lacks(err error) string {
	u, _ := errors.AsType[Unsuited](err)
	return u.Lacks
}

// Check refuses a run whose method needs what its engine lacks, as far as that is known with nothing loaded.
func Check(cfg *config.Config) error {
	if m := cfg.NewMethod(); cfg.Train.Learns() {
		if m.Needs.Teacher && m.Dials.Teacher == "" {
			return unsuited("a teacher (dials.teacher)", "dials.advantage=%s needs a teacher: set dials.teacher to a model with the policy's tokenizer", m.Dials.Advantage)
		}
		if err := m.Fit(cfg.Train.GroupSize); err != nil {
			return err
		}
	}
	limited, ok := cfg.Engine.Options.(engine.Limited)
	if !ok {
		return nil
	}
	model, err := limited.Limits(engine.Settings{Model: cfg.Model, LoRA: cfg.LoRA, Training: cfg.Train.Learns() || cfg.Clone.Steps > 0})
	return errors.Join(err, checkEngine(cfg, model))
}

// CheckEngine is [Check] for the loaded model.
func (a *Arena) CheckEngine() error { return checkEngine(a.Config, a.Engine.Info()) }

func checkEngine(cfg *config.Config, model engine.Info) error {
	switch m := cfg.NewMethod(); {
	case !cfg.Train.Learns():
	case model.Untempered && cfg.Rollout.Temperature != 1:
		return fmt.Errorf("replies would be sampled at rollout.temperature=%g, but the %s engine scores them at 1, "+
			"which biases the gradient: set rollout.temperature=1", cfg.Rollout.Temperature, cfg.Engine.Name)
	case m.Needs.Critic && !model.Critic:
		return unsuited("an engine with a value head", "dials.advantage=%s needs a value head, which the %s engine lacks", m.Dials.Advantage, cfg.Engine.Name)
	case m.Dials.MaxLag > 0 && !model.Snapshots:
		return unsuited("an engine with snapshots", "dials.max_lag=%d needs a sampler with its own copy of the weights, which the %s engine lacks", m.Dials.MaxLag, cfg.Engine.Name)
	case cfg.Train.Optimizer == "muon" && model.NoMuon:
		return fmt.Errorf("train.optimizer is muon, but the %s engine has only adamw", cfg.Engine.Name)
	case m.Dials.KLCoef > 0 && model.NoReference:
		return fmt.Errorf("dials.kl_coef is %g, but the engine holds no reference: set engine.ref_url to a second server, or dials.kl_coef=0", m.Dials.KLCoef)
	case m.Needs.Reference && model.NoReference:
		return unsuited("an engine with a reference", "method %s needs a reference, which the %s engine lacks as it is set up", cfg.Method, cfg.Engine.Name)
	}
	return nil
}

// CheckTask refuses tasks that cannot be trained on, or that lack what a method needs.
func (a *Arena) CheckTask(ctx context.Context, needs rl.Needs) error {
	c, tasks := a.Config, a.Split(env.Train)
	if len(tasks) == 0 {
		return fmt.Errorf("%s: there is no task to train on: all %d are held out, and none is in the train split", cmp.Or(c.Env.Data, c.Env.Name), len(a.Source.Tasks()))
	}
	trained := Parts(tasks)
	for _, part := range Parts(a.Source.Tasks()) {
		if !slices.ContainsFunc(trained, func(p []env.Task) bool { return p[0].Part == part[0].Part }) {
			return fmt.Errorf("env.mix: %s has no task to train on: all %d are held out", part[0].Part, len(part))
		}
	}
	for _, part := range trained {
		if err := a.checkNeeds(ctx, needs, part[0]); err != nil {
			return err
		}
	}
	return nil
}

func (a *Arena) checkNeeds(ctx context.Context, needs rl.Needs, task env.Task) error {
	c, lacking := a.Config, ""
	if _, own := a.Source.(*agent.Source); own && (needs.Forks || needs.Expert || needs.Answer) {
		lacking = "episodes that it can play itself"
	} else if !own && (needs.Anchors || needs.Expert || needs.Answer) {
		offer, err := a.Offers(ctx, task)
		switch {
		case err != nil:
			return err
		case needs.Anchors && !offer.Anchors:
			lacking = "anchors"
		case needs.Expert && !offer.Expert:
			lacking = "an expert"
		case needs.Answer && offer.Answer == "":
			lacking = "a gold answer"
		}
	}
	if lacking != "" {
		return unsuited(lacking, "method %s, with these dials, needs %s, which env.name=%s does not give", c.Method, lacking, cmp.Or(task.Part, c.Env.Name))
	}
	return nil
}

// Offer is what a task has that a method may need.
type Offer struct {
	Anchors, Expert bool
	LeadIn, Answer  string
}

// Offers starts an episode to find out.
func (a *Arena) Offers(ctx context.Context, task env.Task) (o Offer, err error) {
	episode, seen, err := a.Source.Start(ctx, task.ID, 0)
	if err != nil {
		return o, fmt.Errorf("task %s: %w", task.ID, err)
	}
	_, o.Expert = episode.(env.Expert)
	o.Anchors = seen.Anchor != ""
	if known, ok := episode.(env.Answered); ok {
		if leadIn, answer, ok := known.Answer(); ok {
			o.LeadIn, o.Answer = leadIn, answer
		}
	}
	return o, episode.Close()
}

// Python is the interpreter that the engine's keys name, or else the task's, or else none.
func Python(cfg *config.Config) string {
	for _, options := range []any{cfg.Engine.Options, cfg.Env.Options} {
		if o, ok := options.(interface{ Interpreter() string }); ok && o.Interpreter() != "" {
			return o.Interpreter()
		}
	}
	return ""
}
