package torch

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/engine/native"
)

func stepWithMuon(t *testing.T, e engine.Engine, b engine.Batch) {
	t.Helper()
	muon := adamW
	muon.Muon, muon.MuonDecay = true, 0.5
	for range 4 {
		check(t, e.Accumulate(t.Context(), b, func(_ int, s engine.Scores) engine.Scores {
			return engine.Scores{Logprobs: slices.Repeat([]float64{-1}, len(s.Logprobs))}
		}))
		must(e.Step(t.Context(), muon))
	}
}

func TestBothEnginesTakeTheStepsOfPyTorchsMuon(t *testing.T) {
	base, out, b := tinyFolder(t), t.TempDir(), randomBatch(rand.New(rand.NewPCG(11, 12)), 40, 30)
	b.Temperature = 1
	if said, err := exec.Command(configure(t).Python, "testdata/muon.py", base, out, string(must(json.Marshal(b.Sequences)))).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	theirs := func(name string) engine.Engine {
		dir := tinyFolder(t)
		check(t, os.Rename(filepath.Join(out, name, "model.safetensors"), filepath.Join(dir, "model.safetensors")))
		return openNative(t, dir)
	}
	exact, shipped := theirs("float32"), theirs("as-shipped")
	moved := distance(t, exact, openNative(t, base), b)
	for name, e := range map[string]engine.Engine{"native": openNative(t, base), "torch": open(t, withModel(base)), "two ranks": open(t, withModel(base), withRanks(2))} {
		stepWithMuon(t, e, b)
		near, far := distance(t, e, exact, b), distance(t, e, shipped, b)
		t.Logf("%s: moved by %.2g, and is %.2g from PyTorch in float32 and %.2g from it in bfloat16", name, moved, near, far)
		if !(near < moved/1000 && far < moved/20) {
			t.Errorf("%s is too far from PyTorch", name)
		}
	}
}

func TestBothEnginesStepAnAdapterAlikeWithMuon(t *testing.T) {
	start, b := t.TempDir(), randomBatch(rand.New(rand.NewPCG(13, 14)), 20, 30)
	ours := open(t, withModel(tinyFolder(t)), withAdapter)
	check(t, ours.Export(t.Context(), start))
	s := configure(t, withModel(start), withAdapter).Settings
	theirs := must(native.Kind.Defaults().Open(t.Context(), s))
	defer theirs.Close()
	stepWithMuon(t, ours, b)
	stepWithMuon(t, theirs, b)
	if moved, apart := distance(t, ours, openNative(t, start), b), distance(t, ours, theirs, b); !(apart < moved/1000) {
		t.Errorf("the steps moved the policy by %g, and the engines are %g apart", moved, apart)
	}
}
