package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"arlarena/env"
	"arlarena/internal/config"
	"arlarena/internal/engine"
	"arlarena/internal/hf"
	"arlarena/internal/rundir"
	"arlarena/internal/seed"
)

// OpenPolicy loads the config's model with no task, to sample tokens from. If the model is a run's, run is that run.
// Its errors are those of bad input.
func OpenPolicy(ctx context.Context, cfg *config.Config, run *rundir.Folder, report Reporter) (engine.Engine, error) {
	e, err := openEngine(ctx, cfg, report, env.Info{}, false)
	if err != nil {
		return nil, err
	}
	if e.Info().Tokenizer == nil {
		err = fmt.Errorf("the %s engine has no model of its own", cfg.Engine.Name)
	} else if run != nil {
		err = checkBase(cfg, e.Info(), run)
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// OpenLearner loads the config's model with no task, ready to be trained.
func OpenLearner(ctx context.Context, cfg *config.Config, report Reporter) (engine.Engine, error) {
	return openEngine(ctx, cfg, report, env.Info{}, true)
}

// usualPrompt is the length of prompt that memory is planned for when the config sets no limit.
const usualPrompt = 512

func openEngine(ctx context.Context, cfg *config.Config, report Reporter, task env.Info, training bool) (engine.Engine, error) {
	if err := rundir.VerifyModel(cfg.Model); err != nil {
		return nil, err
	}
	hub := hf.NewHub()
	hub.Progress = func(file string, done, total int64) {
		report.Progress(Progress{Phase: "download", Done: int(done >> 20), Total: int(total >> 20), Detail: "MiB of " + file})
	}
	e, err := cfg.Engine.Options.Open(ctx, engine.Settings{
		Model: cfg.Model, Seed: uint64(seed.Seed(cfg.Seed).For("weights")), Threads: cfg.Threads, Words: task.Words, Images: task.Images, Hub: hub, Warn: report.Warn,
		LoRA: cfg.LoRA, Training: training, LeastContext: cfg.Rollout.MaxTokens + cmp.Or(cfg.Rollout.MaxPromptTokens, usualPrompt),
		Snapshots: training && cfg.Train.Learns() && cfg.NewMethod().Dials.MaxLag > 0,
	})
	if err != nil {
		return nil, err
	}
	model := e.Info()
	if err := useTemplate(cfg, model.Tokenizer); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	if os.Getenv("GOGC") == "" {
		// The default would let garbage grow as large as the weights.
		const garbage = 128 << 20
		debug.SetGCPercent(min(100, 1+100*garbage/max(model.Memory, 1)))
	}
	for _, w := range model.Warnings {
		report.Warn(w)
	}
	if model.Tokenizer != nil && !model.Tokenizer.HasTemplate() {
		report.Warn("the model has no chat template, so prompts use a plain one; chat_template=FILE sets another")
	}
	return e, nil
}

// useTemplate changes the engine's own tokenizer, so that checkpoints and exports have the template too.
func useTemplate(cfg *config.Config, tokenizer *hf.Tokenizer) error {
	switch {
	case tokenizer == nil && cfg.ChatTemplate != "":
		return fmt.Errorf("chat_template has no effect with the %s engine, whose server applies its own", cfg.Engine.Name)
	case tokenizer == nil:
		return nil
	case cfg.ChatTemplate != "":
		if err := tokenizer.SetTemplate(cfg.ChatTemplate); err != nil {
			return err
		}
	}
	return tokenizer.CheckTemplate(cfg.Rollout.Vars())
}

// checkBase passes a model whose engine cannot tell which weights it has.
func checkBase(cfg *config.Config, model engine.Info, run *rundir.Folder) error {
	base := func(digest string) string {
		first, _, _ := strings.Cut(digest, "+")
		return first
	}
	if cfg.LoRA.Rank > 0 && model.Digest != "" && base(run.Manifest.Model) != base(model.Digest) {
		return fmt.Errorf("the base model that %s names has changed since the adapter was trained", cfg.Model)
	}
	return nil
}
