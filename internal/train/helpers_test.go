package train

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"arlarena/env"
	"arlarena/internal/config"
	"arlarena/internal/engine"
	"arlarena/internal/engine/native"
	"arlarena/internal/rundir"
	"arlarena/internal/setup"
	"arlarena/internal/task/sokoban"
	"arlarena/recipes"
)

var loader = config.Loader{Envs: []env.Kind{sokoban.Kind, doorsKind, mazeKind}, Engines: []engine.Kind{native.Kind, tableKind}, Recipes: recipes.FS}

// small makes a run of a fraction of a second, whose clone is good enough to win sometimes.
var small = strings.Fields(`threads=1 env.draws=400 env.max_turns=4 engine.tiny.width=32 engine.tiny.ffn=32 engine.tiny.layers=1
	clone.steps=80 clone.episodes=60 clone.batch=8 clone.lr=1e-2 clone.warmup=5
	train.iterations=3 train.groups=6 train.group_size=4 train.minibatches=4 train.passes=1 rollout.temperature=1 methods.all.max_rounds=3 methods.all.kl_coef=0.01
	train.lr=3e-3 train.warmup=0 train.decay=0
	eval.tasks=8 eval.every=0 checkpoint.every=1 checkpoint.keep=0 episodes.every=0 guard=off`)

// cloned is a finished run that others branch from.
var cloned string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "train")
	if err == nil {
		cloned = filepath.Join(dir, "cloned")
		err = (&attempt{Options: Options{Dir: cloned}}).run(context.Background())
	}
	code := 1
	if err != nil {
		fmt.Println(err)
	} else {
		code = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

// attempt is a run of the small config, and what it reported.
type attempt struct {
	Options
	keys   string
	whole  bool           // the quickstart at its own size
	bare   bool           // no recipe
	adjust func(*Trainer) // called before it runs

	mu       sync.Mutex
	warnings string
	progress func(setup.Progress)
}

func (a *attempt) Note(string)         {}
func (a *attempt) Warn(message string) { a.warnings += message + "\n" }

func (a *attempt) Progress(p setup.Progress) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.progress != nil {
		a.progress(p)
	}
}

func (a *attempt) run(ctx context.Context) (err error) {
	recipe, keys := "sokoban-tiny", strings.Fields(a.keys)
	if a.bare {
		recipe = ""
	} else if !a.whole {
		keys = slices.Concat(small, keys)
	}
	if a.Config, err = loader.Load(recipe, keys); err != nil {
		return err
	}
	a.Loader, a.Report = loader, a
	t, err := Prepare(ctx, a.Options)
	if err != nil {
		return err
	}
	defer t.Close()
	if a.adjust != nil {
		a.adjust(t)
	}
	_, err = t.Run(ctx)
	return err
}

func anew(t *testing.T, keys string) *attempt {
	return &attempt{Options: Options{Dir: filepath.Join(t.TempDir(), "run")}, keys: keys}
}

// branch skips cloning.
func branch(t *testing.T, keys string) *attempt {
	a := anew(t, keys)
	a.From = &rundir.Parent{Run: cloned}
	return a
}

func (a *attempt) succeeds(t *testing.T) *attempt {
	t.Helper()
	must(t, a.run(t.Context()))
	return a
}

func (a *attempt) fails(t *testing.T, want string) *attempt {
	t.Helper()
	if err := a.run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
	return a
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// weightsIn is the digest of a model folder's weights.
func weightsIn(t *testing.T, parts ...string) [32]byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(append(parts, "model.safetensors")...))
	must(t, err)
	return sha256.Sum256(data)
}

// lines returns the metrics of a phase, or of all if it is "", without the timings.
func lines(t *testing.T, dir, phase string) []map[string]any {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, "metrics.jsonl"))
	must(t, err)
	var out []map[string]any
	for text := range bytes.Lines(data) {
		var line map[string]any
		must(t, json.Unmarshal(text, &line))
		if delete(line, "time"); phase == "" || line["phase"] == phase {
			out = append(out, line)
		}
	}
	return out
}

func column(t *testing.T, dir, phase, name string) []any {
	var out []any
	for _, line := range lines(t, dir, phase) {
		out = append(out, line[name])
	}
	return out
}
