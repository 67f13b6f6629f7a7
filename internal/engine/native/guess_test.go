package native

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/engine/enginetest"
)

func TestGuessesSaveStepsAndChangeNoSample(t *testing.T) {
	for seed, model := range architectures {
		rng := rand.New(rand.NewPCG(uint64(seed), 3))
		var requests []engine.Request
		for _, s := range branching(rng, 12) {
			for range 3 { // so cold that replies mostly agree, and now and then do not
				requests = append(requests, engine.Request{
					Prompt: s.Prompt, MaxTokens: 1 + rng.IntN(24), Temperature: 0.1, Seed: rng.Uint64(), StopTokens: []int32{rng.Int32N(256)},
				})
			}
		}
		rng.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
		sample := func(e *Engine, atOnce int) (all []engine.Completion) {
			for some := range slices.Chunk(requests, atOnce) {
				e.cache.clear()
				all = append(all, enginetest.SampleAll(t, e, some...)...)
			}
			return all
		}
		plain := open(t, model, 1, nil)
		want := sample(plain, 1)
		for name, change := range map[string]func(e *Engine){
			"room":         func(*Engine) {},
			"short passes": func(e *Engine) { e.microBatch = 5 },
			"a full cache": func(e *Engine) { e.cache.capacity = 1 },
		} {
			e := open(t, model, 2, nil)
			e.sampler.guesser = new(guesser)
			change(e)
			for _, atOnce := range []int{5, 12, 1} {
				e.sampler.step = 0
				if !reflect.DeepEqual(sample(e, atOnce), want) {
					t.Errorf("%s: guesses change samples with %s, %d at once", model, name, atOnce)
				}
			}
			if name == "room" && 2*e.sampler.step > plain.sampler.step {
				t.Errorf("%s: replies seen before took %d steps with guesses, and %d without", model, e.sampler.step, plain.sampler.step)
			}
		}
	}
}

func TestGuesserExpectsACopyOnlyOfRepliesThatCopy(t *testing.T) {
	for _, copies := range []bool{true, false} {
		rng, g := rand.New(rand.NewPCG(1, 4)), new(guesser)
		var tokens []int32
		for range 20 {
			tokens = tokens[:0]
			for _, token := range rng.Perm(50000)[:40] {
				tokens = append(tokens, int32(token))
			}
			for at := 10; at < 30; at++ {
				next := tokens[at]
				if !copies {
					next = tokens[rng.IntN(40)]
				}
				g.learn(tokens, next)
				tokens = append(tokens, next)
			}
		}
		token, chance := g.next([]int32{1, 2, 3, 4, 5, 6, 7, 8, 7, 9, 1, 2, 3, 4, 5, 6, 7})
		if token != 8 || copies != (chance > 0.9) {
			t.Errorf("after replies that copy (%t), the guess is %d with a chance of %.2f", copies, token, chance)
		}
	}
}
