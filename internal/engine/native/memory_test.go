package native

import (
	"math/rand/v2"
	"strings"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/hf"
)

var qwen3Small = &arch{Type: "qwen3", Vocab: 151936, Width: 1024, FFN: 3072, Layers: 28, Heads: 16, KVHeads: 8, HeadDim: 128, Context: 40960, Tied: true}

func planFor(megabytes, rank, least int) (budget, error) {
	from := &origin{arch: qwen3Small}
	if rank > 0 {
		from.adapter = &hf.Adapter{Rank: rank, Targets: projections}
	}
	o := &Options{MicroBatch: 1536, MemoryMB: megabytes}
	return o.planMemory(from, engine.Settings{Model: "m", Training: true, LeastContext: least, LoRA: engine.LoRA{Rank: rank}})
}

func TestPlanFitsItsBudgetOrIsRefused(t *testing.T) {
	rng, planned := rand.New(rand.NewPCG(1, 1)), 0
	for range 200 {
		megabytes, rank, least := 2000+rng.IntN(20000), 16*rng.IntN(2), 1+rng.IntN(9000)
		b, err := planFor(megabytes, rank, least)
		if err != nil {
			if _, err := planFor(megabytes-1, rank, least); err == nil {
				t.Errorf("%d MiB is refused, and less is not", megabytes)
			}
			continue
		}
		planned++
		if b.bytes > megabytes<<20 || b.context < least || b.cacheRows < least || b.microBatch < leastMicroBatch {
			t.Errorf("%d MiB, rank %d, sequences of %d: %+v", megabytes, rank, least, b)
		}
	}
	if planned < 50 || planned > 180 {
		t.Errorf("%d of 200 fit; the cases should fall on both sides", planned)
	}
}

func TestRefusalGivesTheFigureAndWhatToChange(t *testing.T) {
	_, err := planFor(6<<10, 0, 1024)
	for _, want := range []string{"11369 MiB for its weights", "the budget is 6144 MiB", "lora.rank"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := planFor(6<<10, 16, 1024); err != nil {
		t.Errorf("with the adapter that it suggests: %v", err)
	}
}

func TestPlanCountsEachFormOfWeights(t *testing.T) {
	bytesFor := func(dtype string, isBF16, lora, pinned bool) float64 {
		from := &origin{arch: qwen3Small, isBF16: isBF16}
		if lora {
			from.adapter = &hf.Adapter{Rank: 16, Targets: projections}
		}
		b, err := (&Options{Dtype: dtype, MicroBatch: 1536, MemoryMB: 1 << 20}).planMemory(from, engine.Settings{Training: true, Snapshots: pinned})
		must(t, err)
		return float64(b.bytes) / float64(measure(qwen3Small, form{}).bytes())
	}
	if saved := bytesFor("float32", false, true, false) - bytesFor("float32", true, true, false); saved < 0.49 || saved > 0.5 {
		t.Errorf("a base in bfloat16 saves %.2f copies of the weights", saved)
	}
	if more := bytesFor("bfloat16", false, false, true) - bytesFor("bfloat16", false, false, false); more < 0.5+0.9 {
		t.Errorf("a pinned sampler adds %.2f copies of the weights, and its cache alone is 0.9", more)
	}
}
