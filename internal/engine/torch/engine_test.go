package torch

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/engine/enginetest"
)

func TestContract(t *testing.T) {
	base := withModel(tinyFolder(t))
	for name, changes := range map[string][]func(*setup){
		"one rank":              nil,
		"two ranks":             {withRanks(2)},
		"an adapter, two ranks": {base, withAdapter, withRanks(2)},
	} {
		t.Run(name, func(t *testing.T) {
			enginetest.Run(t, func(t *testing.T) engine.Engine { return open(t, changes...) })
		})
	}
}

// The native engine is held to transformers and to finite differences, and shares no arithmetic with this one.
func TestTwelveStepsMatchTheNativeEngine(t *testing.T) {
	for name, change := range map[string]func(*setup){
		"one pass":          func(*setup) {},
		"layers recomputed": func(s *setup) { s.MemoryMB = 3 },
		"two ranks":         func(s *setup) { s.Ranks, s.MicroBatch = 2, 200 },
	} {
		t.Run(name, func(t *testing.T) {
			ours, theirs, rng := open(t, change), openNative(t, "tiny"), rand.New(rand.NewPCG(1, 2))
			for step := range 12 {
				b := randomBatch(rng, 1+step*3, 120)
				loss, norm := learn(t, ours, b)
				wantLoss, wantNorm := learn(t, theirs, b)
				if !(math.Abs(loss-wantLoss) < 1e-4 && math.Abs(norm/wantNorm-1) < 1e-3) {
					t.Fatalf("step %d: the loss is %g and the norm %g, want %g and %g", step, loss, norm, wantLoss, wantNorm)
				}
			}
		})
	}
}

func TestAdaptersLearnTheSameOnAnyNumberOfRanks(t *testing.T) {
	base, rng := withModel(tinyFolder(t)), rand.New(rand.NewPCG(3, 4))
	one, two := open(t, base, withAdapter), open(t, base, withAdapter, withRanks(2))
	for range 3 {
		b := randomBatch(rng, 12, 40)
		_, want := learn(t, one, b)
		if _, norm := learn(t, two, b); !(math.Abs(norm/want-1) < 1e-3) {
			t.Fatalf("the gradient's norm is %g on two ranks, and %g on one", norm, want)
		}
	}
}

func TestSavedFoldersOpenAsModels(t *testing.T) {
	base, b := withModel(tinyFolder(t)), randomBatch(rand.New(rand.NewPCG(5, 6)), 8, 30)
	merging := func(s *setup) { s.LoRA.Merge = true }
	for name, changes := range map[string][]func(*setup){"sharded": {withRanks(2)}, "an adapter": {base, withAdapter, merging}} {
		t.Run(name, func(t *testing.T) {
			e, saved, exported := open(t, changes...), t.TempDir(), t.TempDir()
			check(t, e.Freeze(t.Context()))
			learn(t, e, b)
			learn(t, e, b)
			if moved := distance(t, e, openNative(t, "tiny"), b); moved < 0.01 {
				t.Fatalf("training moved the policy by only %g", moved)
			}
			must(e.Score(t.Context(), engine.Reference, b)) // which must not be what is written
			check(t, e.Save(t.Context(), saved))
			check(t, e.Export(t.Context(), exported))
			folders := []string{saved, exported}
			if e.merge {
				folders = append(folders, filepath.Join(exported, "merged"))
				t.Run("trained further", func(t *testing.T) {
					again := open(t, withModel(exported), withAdapter)
					if d := distance(t, e, again, b); !(d < 1e-4) || again.model.Adapter != e.model.Adapter {
						t.Errorf("it is %g away, and trains %d parameters of %d", d, again.model.Adapter, e.model.Adapter)
					}
				})
			}
			for i, dir := range folders {
				t.Run(fmt.Sprint(i), func(t *testing.T) {
					for _, path := range must(filepath.Glob(filepath.Join(dir, "*.safetensors"))) {
						if got, want := must(os.Stat(path)).Mode(), must(os.Stat(filepath.Join(dir, "tokenizer.json"))).Mode(); got != want {
							t.Errorf("%s has the mode %v, and its neighbours %v", path, got, want)
						}
					}
					ours, theirs := distance(t, e, open(t, withModel(dir)), b), distance(t, e, openNative(t, dir), b)
					if !(ours < 1e-4 && theirs < 1e-4) {
						t.Errorf("opened again it is %g away, and in the native engine %g", ours, theirs)
					}
				})
			}
		})
	}
}

func TestACheckpointMovesBetweenNumbersOfRanks(t *testing.T) {
	one, two, b := open(t), open(t, withRanks(2)), randomBatch(rand.New(rand.NewPCG(7, 8)), 8, 30)
	for _, pair := range [][2]*Engine{{one, two}, {two, one}} {
		from, to, dir := pair[0], pair[1], t.TempDir()
		learn(t, from, b)
		check(t, from.Save(t.Context(), dir))
		check(t, to.Load(t.Context(), dir))
		learn(t, from, b)
		learn(t, to, b)
		if d := distance(t, from, to, b); !(d < 1e-3) {
			t.Errorf("a step after loading, the policies are %g apart", d)
		}
	}
}

// A step of 1e-6 is far below the spacing of bfloat16 weights, so only float32 masters can add such steps up.
func TestSmallStepsAddUpInBfloat16(t *testing.T) {
	b := randomBatch(rand.New(rand.NewPCG(9, 10)), 4, 20)
	for _, n := range []int{1, 2} {
		t.Run(fmt.Sprint(n, " ranks"), func(t *testing.T) {
			ours, theirs, small := open(t, inBfloat16, withRanks(n)), openNative(t, "tiny"), adamW
			small.Rate = 1e-6
			for _, e := range []engine.Engine{ours, theirs} {
				for range 20 {
					check(t, e.Accumulate(t.Context(), b, func(_ int, s engine.Scores) engine.Scores {
						return engine.Scores{Logprobs: slices.Repeat([]float64{-1}, len(s.Logprobs))}
					}))
					must(e.Step(t.Context(), small))
				}
			}
			dir := t.TempDir()
			check(t, ours.Save(t.Context(), dir))
			moved, apart := distance(t, theirs, openNative(t, "tiny"), b), distance(t, theirs, openNative(t, dir), b)
			if !(apart < moved/10) {
				t.Errorf("float32 moved the policy by %g, and the masters are %g from that", moved, apart)
			}
		})
	}
}

func TestNoiseDoesNotDependOnTheRanks(t *testing.T) {
	one, two := open(t, inBfloat16).Info().Noise, open(t, inBfloat16, withRanks(2)).Info().Noise
	if !(one > 0 && one < 0.05) || two != one {
		t.Errorf("the noise is %g on one rank, and %g on two", one, two)
	}
}

func TestAPinnedSamplerKeepsItsWeights(t *testing.T) {
	for name, changes := range map[string][]func(*setup){"sharded": {withRanks(2)}, "an adapter in bfloat16": {withModel(tinyFolder(t)), withAdapter, inBfloat16}} {
		t.Run(name, func(t *testing.T) {
			e := open(t, changes...)
			e.pinned = open(t, append(changes, withRanks(1), func(s *setup) { s.Training = false })...)
			enginetest.Pinning(t, e)
		})
	}
}
