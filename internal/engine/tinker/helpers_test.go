package tinker

import (
	"slices"
	"testing"

	"arlarena/internal/engine"
)

var (
	lesson = engine.Batch{Temperature: 1, Sequences: []engine.Sequence{
		{Prompt: []int32{10, 20, 30}, Reply: []int32{7, 8, 9}},
		{Prompt: []int32{11}, Reply: []int32{5}},
	}}
	// The large epsilon lets a gradient's scale show in the step.
	adamW = engine.AdamW{Rate: 3e-3, Beta1: 0.9, Beta2: 0.99, Epsilon: 0.1}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func constant(derivative float64) engine.Loss {
	return func(_ int, s engine.Scores) engine.Scores {
		return engine.Scores{Logprobs: slices.Repeat([]float64{derivative}, len(s.Logprobs))}
	}
}

// teach takes steps on the lesson, and returns the last gradient's norm followed by the scores after it.
func teach(t *testing.T, e engine.Engine, steps int, derivative float64) []float64 {
	t.Helper()
	var norm float64
	for range steps {
		must(t, e.Accumulate(t.Context(), lesson, constant(derivative)))
		var err error
		norm, err = e.Step(t.Context(), adamW)
		must(t, err)
	}
	return append([]float64{norm}, score(t, e, engine.Policy)...)
}

func score(t *testing.T, e engine.Engine, w engine.Weights) []float64 {
	t.Helper()
	scores, err := e.Score(t.Context(), w, lesson)
	must(t, err)
	return slices.Concat(scores[0].Logprobs, scores[1].Logprobs)
}
