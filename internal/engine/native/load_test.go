package native

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/hf"
)

func TestBadModelIsNamed(t *testing.T) {
	swap := func(old, to string) func(string) string {
		return func(s string) string { return strings.Replace(s, old, to, 1) }
	}
	for _, c := range []struct {
		file   string
		damage func(string) string
		want   string
	}{
		{"config.json", swap(`"qwen3"`, `"gpt2"`), `config.json: unsupported architecture "gpt2"`},
		{"config.json", swap(`"silu"`, `"gelu"`), `config.json: unsupported hidden_act "gelu"`},
		{"config.json", swap(`"default"`, `"yarn"`), `config.json: unsupported rope scaling "yarn"`},
		{"config.json", swap(`"use_sliding_window": false`, `"use_sliding_window": true`), "use_sliding_window is not supported"},
		{"config.json", swap(`"hidden_size": 24`, `"hidden_size": -1`), "config.json: hidden_size is -1"},
		{"config.json", swap(`"rms_norm_eps": `, `"rms_norm_eps": -`), "config.json: rms_norm_eps is -"},
		{"config.json", swap(`"hidden_size": 24`, `"hidden_size": 60000`), "model.embed_tokens.weight has shape [259 24]"},
		{"config.json", swap(`"num_hidden_layers": 2`, `"num_hidden_layers": 3`), "lack tensor model.layers.2."},
		{"config.json", swap(`"num_hidden_layers": 2`, `"num_hidden_layers": 1`), "hold tensor model.layers.1."},
		{"config.json", swap(`"vocab_size": 259`, `"vocab_size": 100`), "the tokenizer has 257 tokens"},
		{"config.json", swap(`"architectures"`, `architectures`), "config.json:2"},
		{weightsFile, func(s string) string { return s[:len(s)/2] }, "truncated"},
		{weightsFile, func(s string) string { return s[:len(s)-4] + "\xff\xff\xff\x7f" }, "NaN"},
	} {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS("testdata/qwen3/model")))
		path := filepath.Join(dir, c.file)
		data, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, []byte(c.damage(string(data))), 0o644))
		_, err = Kind.Defaults().Open(t.Context(), engine.Settings{Model: dir})
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("got %v, want the folder and %q", err, c.want)
		}
	}
}

func TestAHeadOfItsOwnOverrulesATiedConfig(t *testing.T) {
	open := func(dir string) *Engine {
		e, err := Kind.Defaults().Open(t.Context(), engine.Settings{Model: dir, Threads: 1})
		must(t, err)
		t.Cleanup(func() { e.Close() })
		return e.(*Engine)
	}
	tied := open("tiny")
	for _, last := range []float32{0, 1} {
		dir, again, tensors := t.TempDir(), t.TempDir(), describe(tied.policy.tensors)
		embedding := tensors[slices.IndexFunc(tensors, func(t hf.Tensor) bool { return t.Name == "model.embed_tokens.weight" })]
		head := hf.Tensor{Name: "lm_head.weight", Shape: embedding.Shape, Fill: func(at int, dst []float32) {
			embedding.Fill(at, dst)
			dst[len(dst)-1] += last
		}}
		must(t, tied.writeModel(dir, append(tensors, head)))
		must(t, open(dir).Export(t.Context(), again))
		saved, err := readArch(again)
		must(t, err)
		if got := len(open(again).policy.tensors) - len(tensors); got != int(last) || saved.Tied != (last == 0) {
			t.Errorf("a head that differs by %v: %d more tensors, and the saved config is tied: %v", last, got, saved.Tied)
		}
	}
}

func FuzzArch(f *testing.F) {
	f.Add(`{"model_type": "llama", "vocab_size": 9, "hidden_size": 8, "intermediate_size": 4, "num_hidden_layers": 1,
		"num_attention_heads": 4, "num_key_value_heads": 2, "rope_scaling": {"type": "linear", "factor": 2}}`)
	f.Fuzz(func(t *testing.T, config string) {
		a, err := parseArch([]byte(config))
		if err != nil {
			return
		}
		if a.group()*a.kvDim() != a.qDim() {
			t.Fatalf("the heads of %+v do not divide", a)
		}
		for _, tensor := range measure(a, form{}).tensors {
			if tensor.len() < 1 {
				t.Fatalf("%s has %d elements", tensor.name, tensor.len())
			}
		}
	})
}
