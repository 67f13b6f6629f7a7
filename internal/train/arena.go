package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"arlarena/env"
	"arlarena/internal/config"
	"arlarena/internal/engine"
	"arlarena/internal/hf"
	"arlarena/internal/rollout"
	"arlarena/internal/rundir"
	"arlarena/internal/seed"
)

// Reporter hears how the work is going. Progress may be called from any goroutine, and very often.
type Reporter interface {
	Note(message string)
	Warn(message string)
	Progress(Progress)
}

// Progress is a point in a phase of the work.
type Progress struct {
	Phase       string
	Done, Total int
	Detail      string // such as the success so far
	// A long step says what it is busy with.
	Activity                    string
	ActivityDone, ActivityTotal int
}

// Arena is a task and a model, opened and checked against each other: all that evaluation needs.
type Arena struct {
	cfg    *config.Config
	report Reporter
	seed   seed.Seed
	source env.Source
	engine engine.Engine
	player *rollout.Player
	// producer plays the policy's episodes.
	producer rollout.Producer

	heldOut     []env.Task // what evaluation sweeps
	heldOutFrom string     // the split that they are from
	warned      map[string]bool
}

// OpenSource reads the config's tasks.
func OpenSource(ctx context.Context, cfg *config.Config) (env.Source, error) {
	return cfg.Env.Options.Open(ctx, env.Settings{Data: cfg.Env.Data, MaxTurns: cfg.Env.MaxTurns, History: cfg.Env.History})
}

// CloseSource frees whatever a source holds.
func CloseSource(s env.Source) error {
	if closer, ok := s.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// OpenArena loads the config's tasks and model. Its errors are those of bad input.
func OpenArena(ctx context.Context, cfg *config.Config, report Reporter) (*Arena, error) {
	return openArena(ctx, cfg, report, false)
}

// usualPrompt is the length of prompt that memory is planned for when the config sets no limit.
const usualPrompt = 512

func openArena(ctx context.Context, cfg *config.Config, report Reporter, training bool) (_ *Arena, err error) {
	a := &Arena{cfg: cfg, report: report, seed: seed.Seed(cfg.Seed), warned: map[string]bool{}}
	for _, w := range cfg.Warnings() {
		if training || strings.HasPrefix(w, "eval.") {
			report.Warn(w)
		}
	}
	if a.source, err = OpenSource(ctx, cfg); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, a.Close())
		}
	}()
	if err := a.chooseHeldOut(); err != nil {
		return nil, err
	}
	hub := hf.NewHub()
	hub.Progress = func(file string, done, total int64) {
		report.Progress(Progress{Phase: "download", Done: int(done >> 20), Total: int(total >> 20), Detail: "MiB of " + file})
	}
	a.engine, err = cfg.Engine.Options.Open(ctx, engine.Settings{
		Model: cfg.Model, Seed: uint64(a.seed.For("weights")), Threads: cfg.Threads, Words: a.source.Info().Words, Hub: hub,
		LoRA: cfg.LoRA, Training: training, LeastContext: cfg.Rollout.MaxTokens + cmp.Or(cfg.Rollout.MaxPromptTokens, usualPrompt),
	})
	if err != nil {
		return nil, err
	}
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Arena) connect() error {
	model, r := a.engine.Info(), a.cfg.Rollout
	if os.Getenv("GOGC") == "" {
		// The default would let garbage grow as large as the weights.
		const garbage = 128 << 20
		debug.SetGCPercent(min(100, 1+100*garbage/max(model.Memory, 1)))
	}
	for _, w := range model.Warnings {
		a.report.Warn(w)
	}
	if info := a.source.Info(); info.Images && !model.Images {
		return fmt.Errorf("the prompts of %s hold an image, which the %s engine would drop as it is set up; docs/scaling.md says where images work",
			a.cfg.Env.Name, a.cfg.Engine.Name)
	} else if info.Images && info.Appending {
		return fmt.Errorf("%s has both images and one growing context, which cannot be combined", a.cfg.Env.Name)
	}
	if !model.Tokenizer.HasTemplate() {
		a.report.Warn("the model has no chat template, so prompts use a plain one")
	}
	maxPrompt := model.Context - r.MaxTokens
	if maxPrompt < max(1, r.MaxPromptTokens) {
		return fmt.Errorf("rollout.max_tokens (%d) and rollout.max_prompt_tokens (%d) leave no room in the model's context of %d",
			r.MaxTokens, r.MaxPromptTokens, model.Context)
	}
	if r.MaxPromptTokens > 0 {
		maxPrompt = r.MaxPromptTokens
	}
	var vars map[string]any
	if r.Thinking != "default" {
		vars = map[string]any{"enable_thinking": r.Thinking == "on"}
	}
	chat, err := rollout.NewChat(model, vars, maxPrompt)
	if err != nil {
		return err
	}
	a.player = &rollout.Player{
		Source: a.source, Chat: chat, Sampler: a.engine,
		MaxTokens: r.MaxTokens, MaxObservationTokens: r.MaxObservationTokens, Concurrency: r.Concurrency,
	}
	a.producer = a.player
	return nil
}

// checkModel makes sure that the model is the one that a run began with.
func (a *Arena) checkModel(run *rundir.Folder) error {
	if run.Manifest.Model != a.engine.Info().Digest {
		return fmt.Errorf("%s began with other weights or another vocabulary than model=%s now has", run.Dir, a.cfg.Model)
	}
	return nil
}

// CheckBase makes sure that an adapter from a run has been put on the base that it was trained on.
func (a *Arena) CheckBase(run *rundir.Folder) error {
	base := func(digest string) string {
		first, _, _ := strings.Cut(digest, "+")
		return first
	}
	if a.cfg.LoRA.Rank > 0 && base(run.Manifest.Model) != base(a.engine.Info().Digest) {
		return fmt.Errorf("the base model that %s names has changed since the adapter was trained", a.cfg.Model)
	}
	return nil
}

// Close frees the engine and the tasks.
func (a *Arena) Close() (err error) {
	if a.engine != nil {
		err = a.engine.Close()
	}
	return errors.Join(err, CloseSource(a.source))
}

func (a *Arena) split(name env.Split) []env.Task {
	var tasks []env.Task
	for _, t := range a.source.Tasks() {
		if t.Split == name {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// warnOnce gives the first warning on each topic; the metrics count the rest.
func (a *Arena) warnOnce(topic, format string, args ...any) {
	if !a.warned[topic] {
		a.warned[topic] = true
		a.report.Warn(fmt.Sprintf(format, args...))
	}
}

// review warns of what went wrong in some episodes, and fails if most were not played to their end: the rest would
// be a biased sample.
func (a *Arena) review(t *rollout.Tally) error {
	if t.Episodes == 0 {
		return fmt.Errorf("all %d episodes failed; the first: %w", t.Failed, t.FirstFailure)
	}
	if t.Failed > t.Episodes {
		return fmt.Errorf("%d of %d episodes failed; the first: %w", t.Failed, t.Failed+t.Episodes, t.FirstFailure)
	}
	if t.Failed > 0 {
		a.warnOnce("failed", "an episode failed and left its group (episodes_failed counts them): %v", t.FirstFailure)
	}
	if t.PromptsCut > 0 {
		a.warnOnce("cut", "%d of %d prompts were too long and lost their middle (prompts_cut counts them); see rollout.max_prompt_tokens, env.history and engine.memory_mb",
			t.PromptsCut, t.Turns)
	}
	return nil
}
