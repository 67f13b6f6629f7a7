package native

import (
	"slices"
	"testing"

	"arlarena/internal/engine"
)

func TestMemoComputesOnlyWhatIsNew(t *testing.T) {
	var m memo
	ask := func(temperature float64, sequences ...engine.Sequence) (computed int) {
		got, err := m.scores(engine.Batch{Sequences: sequences, Temperature: temperature}, func(b engine.Batch) (all []engine.Scores, _ error) {
			for _, s := range b.Sequences {
				all = append(all, engine.Scores{Logprobs: []float64{float64(len(s.Reply)) * b.Temperature}})
			}
			computed = len(all)
			return all, nil
		})
		for i, s := range sequences {
			if err != nil || !slices.Equal(got[i].Logprobs, []float64{float64(len(s.Reply)) * temperature}) {
				t.Fatalf("sequence %d: got %v, %v", i, got, err)
			}
			got[i].Logprobs[0] = -1 // the caller owns them
		}
		return computed
	}
	a, b := engine.Sequence{Prompt: []int32{1}, Reply: []int32{2, 3}}, engine.Sequence{Prompt: []int32{1, 2}, Reply: []int32{3}}
	age := func() int { m.bytes = 1 << 30; return ask(1, a) }
	got := []int{ask(1, a), ask(1, b, a), ask(2, a), ask(1, a, b), age(), age(), ask(1, a, b)}
	if want := []int{1, 1, 1, 0, 0, 0, 1}; !slices.Equal(got, want) {
		t.Errorf("it computed %v sequences, want %v", got, want)
	}
}

func TestDiscardLeavesItsNeighboursAlone(t *testing.T) {
	const n = 1 << 16
	all := slices.Repeat([]float32{1}, 3*n)
	discard(all[n+5 : 2*n+5 : 2*n+5])
	discard(nil)
	if slices.Contains(all[:n+5], 0) || slices.Contains(all[2*n+5:], 0) {
		t.Error("memory outside the buffer was lost")
	}
}
