package native

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/engine/enginetest"
)

func TestContract(t *testing.T) {
	for _, model := range architectures {
		t.Run(model, func(t *testing.T) {
			enginetest.Run(t, func(t *testing.T) engine.Engine { return open(t, model, 2, nil) })
		})
		t.Run(model+" in bfloat16", func(t *testing.T) {
			enginetest.Run(t, func(t *testing.T) engine.Engine { return open(t, model, 2, bfloat16) })
		})
	}
}

// gradientOf uses a value head that is not zero, so that its gradient reaches the trunk.
func gradientOf(t *testing.T, e *Engine, batches ...[]engine.Sequence) *params {
	for i := range e.policy.critic {
		e.policy.critic[i] = float32(i%5-2) / 10
	}
	first := 0
	for _, b := range batches {
		must(t, e.Accumulate(t.Context(), engine.Batch{Sequences: b, Temperature: 0.8, Values: true}, linearLoss(first)))
		first += len(b)
	}
	return e.gradient
}

func TestTreeAndFlatBatchesGiveTheSameGradient(t *testing.T) {
	for seed, model := range architectures {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		batch := branching(rng, 60)
		flat := gradientOf(t, open(t, model, 1, nil), slices.Collect(slices.Chunk(batch, 1))...)
		for _, microBatch := range []int{1, 2 + rng.IntN(100), 100 + rng.IntN(300), 1 << 20} {
			e := open(t, model, 2, func(o *Options) { o.MicroBatch = microBatch })
			if gap := worstTensor(gradientOf(t, e, batch), flat); !(gap <= 1e-5) {
				t.Errorf("%s, micro-batches of %d: gradients differ by %.1e", model, microBatch, gap)
			}
		}
	}
}

func TestTreeComputesEachPrefixOnce(t *testing.T) {
	batch := branching(rand.New(rand.NewPCG(5, 0)), 80)
	prefixes := map[string]bool{}
	for _, s := range batch {
		tokens := slices.Concat(s.Prompt, s.Reply)
		for n := 1; n < len(tokens); n++ {
			prefixes[fmt.Sprint(tokens[:n])] = true
		}
	}
	var f forest
	var whole tree
	f.reset(batch)
	if f.next(&whole, 1<<20, 12); len(whole.tokens) != len(prefixes) {
		t.Errorf("%d rows for %d distinct prefixes", len(whole.tokens), len(prefixes))
	}
}

func TestGradientBitsIgnoreThreadsAndMemory(t *testing.T) {
	for seed, model := range architectures {
		batch := branching(rand.New(rand.NewPCG(uint64(seed), 1)), 60)
		want := gradientOf(t, open(t, model, 1, nil), batch)
		for name, change := range map[string]func(e *Engine){
			"five threads":      func(*Engine) {},
			"shared products":   func(e *Engine) { e.model.byRows = false },
			"layers recomputed": func(e *Engine) { e.keptRows = 0 },
		} {
			e := open(t, model, 5, nil)
			change(e)
			if !slices.Equal(gradientOf(t, e, batch).flat, want.flat) {
				t.Errorf("%s: the gradient changes with %s", model, name)
			}
		}
		e := open(t, model, 2, nil)
		e.heads.sliceRows = stripe
		if gap := worstTensor(gradientOf(t, e, batch), want); !(gap <= 1e-5) {
			t.Errorf("%s: logits a slice at a time change the gradient by %.1e", model, gap)
		}
	}
}

func TestSamplesIgnoreBatchingAndTheCache(t *testing.T) {
	for seed, model := range architectures {
		rng := rand.New(rand.NewPCG(uint64(seed), 2))
		var requests []engine.Request
		for _, s := range branching(rng, 40) {
			for range 3 {
				requests = append(requests, engine.Request{
					Prompt: s.Prompt, MaxTokens: 1 + rng.IntN(14), Temperature: []float64{0, 0.6, 1}[rng.IntN(3)], Seed: rng.Uint64N(2),
				})
			}
		}
		alone := open(t, model, 1, nil)
		var want []engine.Completion
		for _, r := range requests {
			alone.cache.clear()
			want = append(want, enginetest.SampleAll(t, alone, r)...)
		}
		for name, change := range map[string]func(e *Engine){
			"one batch":           func(*Engine) {},
			"shared products":     func(e *Engine) { e.model.byRows = false },
			"prompts in pieces":   func(e *Engine) { e.microBatch = 7 },
			"a full cache":        func(e *Engine) { e.cache.capacity = 1 },
			"few distributions":   func(e *Engine) { e.cache.dists = e.cache.dists[:maxDraws] },
			"a nearly full cache": func(e *Engine) { e.cache.capacity = 500 },
		} {
			e := open(t, model, 3, nil)
			change(e)
			for _, state := range []string{"cold", "warm"} {
				if !reflect.DeepEqual(enginetest.SampleAll(t, e, requests...), want) {
					t.Errorf("%s: samples change with %s, %s", model, name, state)
				}
			}
		}
	}
}

func TestRepeatedRequestIsServedFromTheCache(t *testing.T) {
	e := open(t, "tiny", 1, nil)
	r := engine.Request{Prompt: []int32{1, 2, 3}, MaxTokens: 9, Temperature: 1}
	enginetest.SampleAll(t, e, r, r, r)
	if enginetest.SampleAll(t, e, r); e.sampler.step != 9 {
		t.Errorf("four equal requests for 9 tokens took %d passes", e.sampler.step)
	}
}

// Eight chats take turns, and in each round a stranger fills the cache with what nobody comes back to.
func TestChatsKeepTheirCacheBetweenTurns(t *testing.T) {
	e, rng := open(t, "tiny", 1, nil), rand.New(rand.NewPCG(1, 1))
	e.cache.capacity = 900
	chats, needed := make([][]int32, 8), 0
	say := func(chat []int32, n int) []int32 {
		for range n {
			chat = append(chat, rng.Int32N(256))
		}
		needed += n + 1
		return append(chat, enginetest.SampleAll(t, e, engine.Request{Prompt: chat, MaxTokens: 1, Temperature: 1})[0].Tokens...)
	}
	for range 10 {
		for i := range chats {
			chats[i] = say(chats[i], 4)
		}
		say(nil, 120)
	}
	if needed <= e.cache.capacity || e.sampler.computed > needed {
		t.Errorf("%d rows were computed for %d tokens, with room for %d", e.sampler.computed, needed, e.cache.capacity)
	}
}
