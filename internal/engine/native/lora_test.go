package native

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"arlarena/internal/engine"
)

func TestAdapterStartsAsItsBaseAndExportsMergedOrNot(t *testing.T) {
	const base = "testdata/llama/model"
	batch := engine.Batch{Sequences: branching(rand.New(rand.NewPCG(1, 1)), 10), Temperature: 1}
	score := func(e *Engine, w engine.Weights) []engine.Scores {
		scores, err := e.Score(t.Context(), w, batch)
		must(t, err)
		return scores
	}
	e := openWith(t, Kind.Defaults(), engine.Settings{Model: base, Training: true, LoRA: engine.LoRA{Rank: 5, Alpha: 32, Merge: true}})
	start, frozen := score(open(t, base, 1, nil), engine.Policy), slices.Clone(e.base.flat)
	if !reflect.DeepEqual(score(e, engine.Policy), start) {
		t.Error("a new adapter changes the model")
	}
	for range 3 {
		must(t, e.Accumulate(t.Context(), batch, linearLoss(0)))
		_, err := e.Step(t.Context(), engine.AdamW{Rate: 3e-3, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8, WeightDecay: 0.1})
		must(t, err)
	}
	must(t, e.Freeze(t.Context()))
	trained := score(e, engine.Policy)
	if reflect.DeepEqual(trained, start) || !slices.Equal(e.base.flat, frozen) || !reflect.DeepEqual(score(e, engine.Reference), trained) {
		t.Error("training must change the adapter alone, and the reference must be the adapter as it was frozen")
	}

	dir := t.TempDir()
	must(t, e.Export(t.Context(), dir))
	if !reflect.DeepEqual(score(open(t, dir, 1, nil), engine.Policy), trained) {
		t.Error("the exported adapter gives other scores")
	}
	// Without LoRA, an adapter is merged as it is loaded.
	for _, model := range []string{filepath.Join(dir, mergedDir), dir} {
		for i, s := range score(openWith(t, Kind.Defaults(), engine.Settings{Model: model}), engine.Policy) {
			if !slices.EqualFunc(s.Logprobs, trained[i].Logprobs, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }) {
				t.Errorf("%s, merged: %v, want %v", model, s.Logprobs, trained[i].Logprobs)
			}
		}
	}
}

func TestBadAdapterIsNamed(t *testing.T) {
	for _, c := range []struct{ old, to, want string }{
		{`"use_dora": false`, `"use_dora": true`, "adapter_config.json: use_dora is true"},
		{`"rank_pattern": {}`, `"rank_pattern": {"q_proj": 2}`, "rank_pattern"},
		{`"init_lora_weights": false`, `"init_lora_weights": "pissa"`, "init_lora_weights is pissa"},
		{`"LORA"`, `"IA3"`, `peft_type is "IA3"`},
		{`"r": 3`, `"r": 4`, "set lora.rank=4"},
		{"testdata/qwen3/model", "testdata/llama/model", "has shape"},
		{"testdata/qwen3/model", "./moved", "the base of adapter"},
	} {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS("testdata/lora/model")))
		path := filepath.Join(dir, "adapter_config.json")
		data, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, []byte(strings.Replace(string(data), c.old, c.to, 1)), 0o644))
		_, err = Kind.Defaults().Open(t.Context(), engine.Settings{Model: dir, LoRA: engine.LoRA{Rank: 3}})
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("got %v, want the folder and %q", err, c.want)
		}
	}
}
