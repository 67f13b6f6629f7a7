package native

import (
	"encoding/json"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/hf"
)

// The committed folders come from conformance/model/expected.py; conformance/run points this at fresh and larger ones.
var expectedRoot = flag.String("expected", "testdata", "a folder of models with what transformers computed for each")

type expected struct {
	Temperature float64
	AdamW       engine.AdamW
	Cases       []struct {
		engine.Sequence
		DLogprobs, DEntropies, Logprobs, Entropies []float64
	}
	Losses, Norms []float64
}

func TestAgainstTransformers(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(*expectedRoot, "*", "expected.json"))
	if len(files) == 0 {
		t.Fatalf("no expected values under %s", *expectedRoot)
	}
	for _, file := range files {
		dir := filepath.Dir(file)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			compareWithTransformers(t, dir, nil, [6]float64{1e-4, 1e-4, 1e-3, 1e-4, 1e-3, 2e-2})
		})
		t.Run(filepath.Base(dir)+" in bfloat16, against float32", func(t *testing.T) {
			compareWithTransformers(t, dir, bfloat16, [6]float64{0.3, 0.2, 0.1, 0.02, 0.05, 0.5})
		})
	}
}

func compareWithTransformers(t *testing.T, dir string, change func(*Options), limits [6]float64) {
	var want expected
	data, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &want))
	e := open(t, filepath.Join(dir, "model"), 0, change)
	first := slices.Clone(e.policy.flat)
	batch := engine.Batch{Temperature: want.Temperature}
	for _, c := range want.Cases {
		batch.Sequences = append(batch.Sequences, c.Sequence)
	}

	var logprob, entropy, gradient, loss, norm float64 // the worst errors
	for step := range want.Losses {
		total := 0.0
		must(t, e.Accumulate(t.Context(), batch, func(i int, s engine.Scores) engine.Scores {
			c := want.Cases[i]
			for j := range c.Reply {
				total += c.DLogprobs[j]*s.Logprobs[j] + c.DEntropies[j]*s.Entropies[j]
				if step == 0 {
					logprob = max(logprob, math.Abs(s.Logprobs[j]-c.Logprobs[j]))
					entropy = max(entropy, math.Abs(s.Entropies[j]-c.Entropies[j]))
				}
			}
			return engine.Scores{Logprobs: c.DLogprobs, Entropies: c.DEntropies}
		}))
		if step == 0 {
			gradient = worstTensor(e.gradient, readParams(t, e, filepath.Join(dir, "gradient.safetensors")))
		}
		got, err := e.Step(t.Context(), want.AdamW)
		must(t, err)
		loss = max(loss, math.Abs(total-want.Losses[step])/math.Abs(want.Losses[0]))
		norm = max(norm, math.Abs(got/want.Norms[step]-1))
	}
	// The weights barely move, so it is their change that must agree.
	trained := readParams(t, e, filepath.Join(dir, "trained.safetensors"))
	for i, start := range first {
		trained.flat[i] -= start
		e.policy.flat[i] -= start
	}

	for i, c := range []struct {
		what string
		got  float64
	}{
		{"log-probability", logprob}, {"entropy", entropy}, {"gradient, relative", gradient},
		{"loss over ten steps, relative", loss}, {"gradient norm over ten steps, relative", norm},
		// AdamW scales the smallest gradients up to a full step, and their rounding with them.
		{"weight change after ten steps, relative", worstTensor(e.policy, trained)},
	} {
		t.Logf("%s: worst error %.1e", c.what, c.got)
		if !(c.got <= limits[i]) {
			t.Errorf("%s: error above %g", c.what, limits[i])
		}
	}
}

func readParams(t *testing.T, e *Engine, path string) *params {
	file, err := hf.OpenTensors(path)
	must(t, err)
	defer file.Close()
	p := e.like(form{}, nil)
	if len(file.Names()) != len(p.tensors) {
		t.Fatalf("%s has %d tensors, and we have %d", path, len(file.Names()), len(p.tensors))
	}
	must(t, readTensors(file, p.tensors, nil))
	return p
}
