package native

import (
	"cmp"
	"fmt"
	"math"

	"arlarena/internal/engine"
)

// Room beyond these buys little speed, so a larger budget leaves them as they are.
const (
	mostActivationBytes = 2 << 30
	mostCacheBytes      = 2 << 30
	mostCacheRows       = 1 << 17
)

// otherBytes stands for the tokenizer, the tasks, the episodes and garbage.
const otherBytes = 384 << 20

// A pass of fewer rows than this spends its time on weights and on shared prefixes, so recomputing is cheaper.
const leastMicroBatch = 384

// budget is how the engine spends its memory.
type budget struct {
	bytes      int // all that it may come to
	context    int // the longest sequence
	microBatch int
	keptRows   int // the most rows whose activations are kept; a longer pass computes each layer again
	cacheRows  int
}

// costs are what a model needs, in bytes.
type costs struct {
	weights int // with the reference, the gradient and the optimiser if it trains
	fixed   int
	// For each row:
	pass  int // of any pass
	kept  int // more, to keep its activations
	cache int

	mostCache int
}

func (o *Options) planMemory(from *origin, s engine.Settings) (budget, error) {
	a, f := from.arch, formsOf(o.Dtype)
	weights, trained, frozen := measure(a, from.form(f)).bytes(), measure(a, form{}).bytes(), measure(a, f.frozen).bytes()
	if from.adapter != nil {
		trained = layOutAdapter(a, from.adapter, nil, nil).bytes()
		weights, frozen = weights+trained, trained
	}
	if s.Training {
		weights += frozen + 3*trained
	}
	if s.Snapshots {
		weights += frozen
	}
	limit := cmp.Or(o.MemoryMB<<20, engine.MachineMemory()/10*9, math.MaxInt/2)
	return costsOf(a, weights, o.MicroBatch, s).plan(a, o.MicroBatch, limit, s)
}

func costsOf(a *arch, weights, microBatch int, s engine.Settings) costs {
	layer := 2*a.Width + a.qkvDim() + a.qDim() + 2*a.FFN
	if a.qkNorm() {
		layer += a.qkDim()
	}
	c := costs{
		weights: weights,
		fixed:   otherBytes + max(distributionBytes, 8*maxDraws*a.Vocab) + 4*maxDraws*a.Vocab,
		pass:    4 * 2 * layer,
		cache:   4 * 2 * a.kvDim() * a.Layers,

		mostCache: mostCacheBytes,
	}
	if s.Snapshots { // the pinned sampler has buffers of its own
		c.fixed, c.pass, c.cache, c.mostCache = 2*c.fixed-otherBytes, 2*c.pass, 2*c.cache, 2*c.mostCache
	}
	if s.Training {
		c.fixed += 4 * a.Vocab * min(a.logitRows(), max(microBatch, a.Context))
		c.pass += 4 * (2*layer + 10*a.kvDim() + a.Width*a.Layers) // gradients with their spare rows, and each layer's input
		c.kept = 4 * layer * a.Layers
	}
	return c
}

// plan fits the engine into limit bytes. The cache gives way first, then the micro-batch, and last the kept activations.
func (c costs) plan(a *arch, microBatch, limit int, s engine.Settings) (budget, error) {
	least, spare := min(s.LeastContext, a.Context), limit-c.weights-c.fixed
	if need := max(least, min(microBatch, leastMicroBatch)) * (c.pass + c.cache); spare < need {
		advice := "a smaller model, or shorter prompts and replies"
		if s.Training && s.LoRA.Rank == 0 && spare+c.weights*3/4 >= need {
			advice = "lora.rank=16, which trains without four more copies of the weights; or " + advice
		}
		return budget{}, fmt.Errorf("%s needs at least %s of memory (%s for its weights and what trains them), and the budget is %s. Raise engine.memory_mb if there is more, or try %s",
			s.Model, mebibytes(limit-spare+need), mebibytes(c.weights), mebibytes(limit), advice)
	}
	b := budget{microBatch: microBatch}
	// The longest sequence must fit a pass and the cache. Past the least that was asked for, it gets a third of the room.
	longest := max(least, min(microBatch, leastMicroBatch), spare/3/(c.pass+c.cache)/1024*1024)
	b.context, longest = min(longest, a.Context), min(longest, max(a.Context, microBatch))
	spare -= longest * (c.pass + c.cache)
	extraCache := min(spare/3, c.mostCache) / c.cache
	b.cacheRows = max(min(longest+extraCache, c.mostCache/c.cache, mostCacheRows), min(least, longest))
	b.microBatch = min(microBatch, longest)
	if c.kept > 0 {
		b.keptRows = min(spare-extraCache*c.cache, mostActivationBytes) / c.kept
		if b.keptRows >= leastMicroBatch {
			b.microBatch = min(b.microBatch, b.keptRows)
		}
	}
	b.bytes = c.weights + c.fixed + b.microBatch*c.pass + b.cacheRows*c.cache + min(b.keptRows, b.microBatch)*c.kept
	return b, nil
}

func mebibytes(n int) string { return fmt.Sprintf("%d MiB", ceilDiv(n, 1<<20)) }

// Sampling needs the cache and learning needs the activations. Where the cache is large they take turns, so that the
// peak is the greater of the two and not their sum.

func (e *Engine) makeRoomToLearn() {
	if !e.cache.large() {
		return
	}
	e.cache.clear()
	for _, kv := range e.cache.kv {
		discard(kv.data)
	}
	e.takingTurns = true
}

func (e *Engine) makeRoomToSample() {
	if !e.takingTurns {
		return
	}
	for l := range e.model.own {
		e.model.own[l].discard()
	}
	e.takingTurns = false
}
