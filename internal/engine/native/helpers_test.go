package native

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/hf"
)

// The last is an adapter, which is trained as one.
var architectures = []string{"tiny", "testdata/qwen3/model", "testdata/qwen2/model", "testdata/llama/model", "testdata/lora/model"}

func bfloat16(o *Options) { o.Dtype = "bfloat16" }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, model string, threads int, change func(*Options)) *Engine {
	t.Helper()
	o := Kind.Defaults().(*Options)
	if change != nil {
		change(o)
	}
	s := engine.Settings{Model: model, Threads: threads, Training: true}
	if adapter, file, _ := hf.OpenAdapter(model); adapter != nil {
		s.LoRA.Rank = adapter.Rank
		must(t, file.Close())
	}
	return openWith(t, o, s)
}

func openWith(t testing.TB, o engine.Options, s engine.Settings) *Engine {
	t.Helper()
	e, err := o.Open(t.Context(), s)
	must(t, err)
	t.Cleanup(func() { must(t, e.Close()) })
	return e.(*Engine)
}

// worstTensor is the largest, over the tensors, of |got − want| / |want|.
func worstTensor(got, want *params) float64 {
	worst, wanted := 0.0, want.withCritic()
	for i, t := range got.withCritic() {
		a, b := make([]float32, t.len()), make([]float32, t.len())
		t.get(0, a)
		wanted[i].get(0, b)
		var gap, size float64
		for j := range a {
			d := float64(a[j]) - float64(b[j])
			gap, size = gap+d*d, size+float64(b[j])*float64(b[j])
		}
		if gap != 0 {
			worst = max(worst, math.Sqrt(gap/size))
		}
	}
	return worst
}

// branching makes n sequences, most of which leave an earlier one somewhere along its prompt or reply.
func branching(rng *rand.Rand, n int) []engine.Sequence {
	var all []engine.Sequence
	for range n {
		var tokens []int32
		if len(all) > 0 && rng.IntN(8) > 0 {
			s := all[rng.IntN(len(all))]
			tokens = slices.Concat(s.Prompt, s.Reply)
			tokens = tokens[:min(1+rng.IntN(len(tokens)+5), len(tokens), 100)]
		}
		for extra := rng.IntN(3) * rng.IntN(25); extra > 0 || len(tokens) < 2; extra-- {
			tokens = append(tokens, rng.Int32N(256))
		}
		cut := max(1, len(tokens)-1-rng.IntN(12))
		all = append(all, engine.Sequence{Prompt: tokens[:cut], Reply: tokens[cut:]})
	}
	return all
}

// linearLoss gives sequence first+i fixed random derivatives.
func linearLoss(first int) engine.Loss {
	return func(i int, s engine.Scores) engine.Scores {
		rng := rand.New(rand.NewPCG(uint64(first+i), 1))
		draw := func(n int) []float64 {
			x := make([]float64, n)
			for j := range x {
				x[j] = rng.NormFloat64()
			}
			return x
		}
		return engine.Scores{Logprobs: draw(len(s.Logprobs)), Entropies: draw(len(s.Entropies)), Values: draw(len(s.Values))}
	}
}
