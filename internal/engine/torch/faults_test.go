package torch

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/hf"
)

// wantMessage checks for one line, and no traceback, that has all the parts.
func wantMessage(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	if strings.Contains(err.Error(), "\n") || slices.ContainsFunc(parts, func(p string) bool { return !strings.Contains(err.Error(), p) }) {
		t.Errorf("got %q, want one line with %q", err, parts)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o755))
}

// edited is the tiny model's folder with some changes to its config, given as pairs of old and new text.
func edited(t *testing.T, changes ...string) string {
	dir := tinyFolder(t)
	path := filepath.Join(dir, "config.json")
	write(t, path, strings.NewReplacer(changes...).Replace(string(must(os.ReadFile(path)))))
	return dir
}

func TestNoPythonIsFoundBeforeAnyDownload(t *testing.T) {
	o := Kind.Defaults().(*Options)
	o.Python = filepath.Join(t.TempDir(), "python")
	_, err := o.Open(t.Context(), engine.Settings{Model: "some/model", Hub: &hf.Hub{Offline: true, Cache: t.TempDir()}})
	wantMessage(t, err, "Python cannot be started", "engine.python")
}

func TestNoSuchDevice(t *testing.T) {
	e, s := open(t), configure(t)
	s.Device = "cuda:99"
	wantMessage(t, s.join(t.Context(), e.ranks, s.Settings), "cuda:99", "set engine.device=")
	s.Device = "gpu"
	wantMessage(t, s.Validate(), "engine.device", "cuda")
}

func TestBadModels(t *testing.T) {
	spoilt := func(tensor string, value float64) string {
		dir, tensors := tinyFolder(t), must(Kind.Defaults().(*Options).Tiny.Make(usual)).Tensors()
		for i := range tensors {
			if tensors[i].Name == tensor {
				tensors[i].Fill = func(_ int, dst []float32) { dst[0] = float32(value) }
			}
		}
		check(t, hf.WriteTensors(filepath.Join(dir, "model.safetensors"), tensors, nil))
		return dir
	}
	const query, embedding = "model.layers.0.self_attn.q_proj.weight", "model.embed_tokens.weight"
	for name, c := range map[string]struct {
		change func(*setup)
		want   []string
	}{
		"too little memory": {func(s *setup) { s.MemoryMB = 1 }, []string{"needs at least 1.9 MiB", "engine.memory_mb", "lora.rank"}},
		"an unknown type":   {withModel(edited(t, `"qwen3"`, `"qwen99"`)), []string{"qwen99", "pip install -U transformers"}},
		"an encoder":        {withModel(edited(t, `"qwen3"`, `"bert"`)), []string{"decoder-only"}},
		"quantised":         {withModel(edited(t, `"model_type"`, `"quantization_config": {"quant_method": "fp8"}, "model_type"`)), []string{"quantised"}},
		"a bad field":       {withModel(edited(t, `"hidden_size": 64`, `"hidden_size": "wide"`)), []string{"config.json", "hidden_size"}},
		"a layer too few":   {withModel(edited(t, `layers": 2`, `layers": 3`)), []string{"lack tensor model.layers.2."}},
		"a layer too many":  {withModel(edited(t, `layers": 2`, `layers": 1`)), []string{"model.layers.1.", "no place"}},
		"another shape":     {withModel(edited(t, `size": 128`, `size": 96`)), []string{"down_proj", "[64, 128]", "[64, 96]"}},
		"a NaN":             {withModel(spoilt(query, math.NaN())), []string{query, "NaN"}},
		"an infinity":       {withModel(spoilt(embedding, math.Inf(1))), []string{embedding, "infinity"}},
		"no eyes":           {func(s *setup) { s.Images = true }, []string{"tiny is not a vision model"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := tryOpen(t, c.change)
			wantMessage(t, err, c.want...)
		})
	}
}

func TestBadCheckpoints(t *testing.T) {
	e, ours, theirs := open(t), t.TempDir(), t.TempDir()
	check(t, openNative(t, "tiny").Save(t.Context(), theirs))
	wantMessage(t, e.Load(t.Context(), theirs), theirs, "not a checkpoint of the torch engine")
	check(t, e.Freeze(t.Context()))
	check(t, e.Save(t.Context(), ours))
	check(t, os.Truncate(filepath.Join(ours, "training-reference.safetensors"), 5000))
	wantMessage(t, e.Load(t.Context(), ours), "training-reference.safetensors")
}

func TestAModelsOwnCodeRunsOnlyIfTrusted(t *testing.T) {
	const classes = `"auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}, "model_type"`
	mark := filepath.Join(t.TempDir(), "ran")
	known, unknown := edited(t, `"model_type"`, classes), edited(t, `"model_type"`, classes, `"qwen3"`, `"own"`)
	for _, dir := range []string{known, unknown} {
		write(t, filepath.Join(dir, "own.py"), `from transformers import Qwen3Config, Qwen3ForCausalLM
open(r"`+mark+`", "w").close()
class Config(Qwen3Config):
    model_type = "own"
class Model(Qwen3ForCausalLM):
    config_class = Config
`)
	}
	t.Run("a known type", func(t *testing.T) { open(t, withModel(known)) })
	t.Run("an unknown type", func(t *testing.T) {
		_, err := tryOpen(t, withModel(unknown))
		wantMessage(t, err, "engine.trust_remote_code=true")
	})
	if exists(mark) {
		t.Fatal("the model's code ran unasked")
	}
	if e := open(t, withModel(unknown), func(s *setup) { s.TrustCode = true }); e.model.Type != "own" || !exists(mark) {
		t.Errorf("with trust, the model is a %s", e.model.Type)
	}
}
