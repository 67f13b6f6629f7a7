package native

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/engine/enginetest"
	"arlarena/internal/hf"
)

func scoresOf(t *testing.T, e *Engine, w engine.Weights, sequences ...engine.Sequence) []engine.Scores {
	scores, err := e.Score(t.Context(), w, engine.Batch{Sequences: sequences, Temperature: 1})
	must(t, err)
	return scores
}

func TestBF16BitsIgnoreBatchingAndWhoHoldsTheWeights(t *testing.T) {
	for seed, model := range architectures {
		batch := branching(rand.New(rand.NewPCG(uint64(seed), 3)), 30)
		one, many := open(t, model, 1, bfloat16), open(t, model, 5, bfloat16)
		many.model.byRows, many.keptRows = false, 0
		if !slices.Equal(gradientOf(t, one, batch).flat, gradientOf(t, many, batch).flat) {
			t.Errorf("%s: the gradient changes with the threads", model)
		}
		before := scoresOf(t, one, engine.Policy, batch...)
		if reflect.DeepEqual(before, scoresOf(t, open(t, model, 1, nil), engine.Policy, batch...)) {
			t.Errorf("%s: the scores are float32's", model)
		}
		_, err := one.Step(t.Context(), engine.AdamW{Rate: 1e-2, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8})
		must(t, err)
		must(t, one.Freeze(t.Context()))
		want := scoresOf(t, one, engine.Policy, batch...)
		if reflect.DeepEqual(want, before) || !reflect.DeepEqual(scoresOf(t, one, engine.Reference, batch...), want) {
			t.Errorf("%s: a step must change the scores, and the reference must repeat them", model)
		}
		for i, s := range batch {
			if !reflect.DeepEqual(scoresOf(t, one, engine.Policy, s)[0], want[i]) {
				t.Fatalf("%s: sequence %d scores differently alone", model, i)
			}
		}
		pinned, err := one.Pin(t.Context())
		must(t, err)
		r := engine.Request{Prompt: batch[0].Prompt, MaxTokens: 8, Temperature: 1}
		if !reflect.DeepEqual(enginetest.SampleAll(t, pinned, r), enginetest.SampleAll(t, one, r)) {
			t.Errorf("%s: the pinned sampler differs", model)
		}
	}
}

func TestFrozenBF16WeightsTakeHalfTheRoomAndLoseNothing(t *testing.T) {
	var model string
	for _, dir := range architectures[1:4] {
		file, err := hf.OpenWeights(dir)
		must(t, err)
		if file.AllBF16() {
			model = dir
		}
		must(t, file.Close())
	}
	batch := branching(rand.New(rand.NewPCG(1, 4)), 20)
	e, resumed := open(t, model, 2, nil), open(t, model, 2, nil)
	want, dir := scoresOf(t, e, engine.Policy, batch...), t.TempDir()
	must(t, e.Freeze(t.Context()))
	must(t, e.Save(t.Context(), dir))
	must(t, resumed.Load(t.Context(), dir))
	adapted := openWith(t, Kind.Defaults(), engine.Settings{Model: model, Training: true, LoRA: engine.LoRA{Rank: 2, Alpha: 4}})
	must(t, adapted.Freeze(t.Context()))
	for name, c := range map[string]struct {
		*Engine
		frozen *params
	}{"reference": {e, e.reference}, "resumed reference": {resumed, resumed.reference}, "base": {adapted, adapted.base}} {
		if share := float64(len(c.frozen.flat)+len(c.frozen.words)) / float64(len(e.policy.flat)); share > 0.52 {
			t.Errorf("the %s takes %.2f of the policy's memory", name, share)
		}
		if !reflect.DeepEqual(scoresOf(t, c.Engine, engine.Reference, batch...), want) {
			t.Errorf("the %s gives other scores", name)
		}
	}

	gradientOf(t, e, batch)
	_, err := e.Step(t.Context(), engine.AdamW{Rate: 1e-5, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8})
	must(t, err)
	must(t, e.Freeze(t.Context()))
	if !reflect.DeepEqual(scoresOf(t, e, engine.Reference, batch...), scoresOf(t, e, engine.Policy, batch...)) {
		t.Error("a reference of trained weights was rounded")
	}
}
