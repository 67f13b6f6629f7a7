// Package native is the engine that runs Qwen3, Qwen2 and Llama models on the CPU, with products in float32 or bfloat16.
//
// A batch is a prefix tree of tokens, in sampling and in training alike: each node is computed once and attends to its
// ancestors. Every sum behind a token's log-probability runs in a fixed order, so its bits do not depend on the batch,
// the cache or the number of threads. The bits of a gradient also depend on how the batch is cut into micro-batches,
// which therefore ignores the number of threads, and follows the memory budget only when that is tight.
package native

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"arlarena/internal/engine"
	"arlarena/internal/engine/tiny"
	"arlarena/internal/hf"
	"arlarena/internal/kernel"
)

// Kind registers the engine.
var Kind = engine.Kind{
	Name:  "native",
	About: "Qwen3, Qwen2 and Llama on this machine's CPU",
	Defaults: func() engine.Options {
		return &Options{Dtype: "float32", MicroBatch: 1536, Tiny: tiny.Usual}
	},
}

// Options are the engine's own keys.
type Options struct {
	Dtype      string     `yaml:"dtype" in:"float32 bfloat16" doc:"The precision of the operands of matrix products: float32, or bfloat16, which is meant for processors with AVX-512 BF16. Sums and steps stay float32."`
	MicroBatch int        `yaml:"micro_batch" in:"[1,1048576]" doc:"The most distinct tokens in one pass; a longer sequence gets a pass to itself. It changes the last bits of a gradient."`
	MemoryMB   int        `yaml:"memory_mb" in:"[0,16777216]" resume:"free" doc:"The memory budget, in MiB; 0 is nine tenths of the machine's."`
	Tiny       tiny.Shape `yaml:"tiny"`
}

// Validate implements [engine.Options].
func (o *Options) Validate() error { return o.Tiny.Validate() }

// Engine implements [engine.Engine].
type Engine struct {
	info      engine.Info
	tokenizer *hf.Tokenizer

	busy  sync.Mutex // guards everything below, apart from the sampler's inbox
	model *model
	budget
	forms forms

	// Under LoRA the policy and the reference are adapters of one base.
	adapter *hf.Adapter
	base    *params
	merge   bool

	policy, reference          *params
	gradient, moment1, moment2 *params
	steps                      int
	muon                       muon
	pinned                     *Engine // samples from a copy of the policy

	forest      forest
	tree        tree
	heads       *heads
	cache       *cache
	sampler     sampler
	memo        memo
	takingTurns bool // the cache has been given back, and the activations will be
}

// Open implements [engine.Options].
func (o *Options) Open(ctx context.Context, s engine.Settings) (engine.Engine, error) {
	warnings, err := kernel.Init()
	if err != nil {
		return nil, err
	}
	if o.Dtype == "bfloat16" {
		fast, more := kernel.InitBF16()
		if warnings = slices.Concat(warnings, more); !fast {
			warnings = append(warnings, "these kernels have no bfloat16 products, so engine.dtype=bfloat16 gives the same products by rounding, and trains more slowly than float32")
		}
	}
	var from *origin
	if s.Model == "tiny" {
		from, err = makeTiny(o.Tiny, s)
	} else {
		from, err = find(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	defer from.close()

	a, e := from.arch, &Engine{tokenizer: from.tokenizer, forms: formsOf(o.Dtype), adapter: from.adapter, merge: s.LoRA.Merge && from.adapter != nil}
	if e.budget, err = o.planMemory(from, s); err != nil {
		return nil, err
	}
	e.policy = newParams(a, from.form(e.forms))
	if err := from.fill(e.policy); err != nil {
		return nil, err
	}
	size := engine.Abbreviate(e.policy.count()) + " parameters"
	if e.adapter != nil {
		e.base, e.policy = e.policy, newAdapter(a, e.adapter, e.policy)
		if err := from.fillAdapter(e.policy); err != nil {
			return nil, err
		}
		size += " and an adapter of " + engine.Abbreviate(e.policy.count())
	}
	e.equip(a, s.Threads)
	e.policy.repack(e.model.pool)
	e.info = engine.Info{
		Tokenizer: e.tokenizer, Context: e.context, Memory: e.bytes, Digest: from.digest, Exact: true, Critic: true, Snapshots: true, Warnings: warnings,
		Summary:  fmt.Sprintf("%s, %s, %s kernels, threads: %d", a.Type, size, kernel.Name(), e.model.pool.Threads()),
		Numerics: fmt.Sprintf("%s kernels, micro-batches of %d", kernel.Name(), e.microBatch),
	}
	if o.Dtype == "bfloat16" {
		e.info.Summary, e.info.Numerics = "bfloat16 "+e.info.Summary, e.info.Numerics+", bfloat16"
	}
	if e.context < a.Context {
		e.info.Numerics += fmt.Sprintf(", memory for a context of %d", e.context)
	}
	return e, nil
}

// equip gives the engine its threads and buffers.
func (e *Engine) equip(a *arch, threads int) {
	e.model = newModel(a, kernel.NewPool(threads), min(e.microBatch, e.keptRows))
	e.heads, e.cache = newHeads(e.model), newCache(a, e.cacheRows)
	if !e.model.byRows {
		e.sampler.guesser = new(guesser)
		e.sampler.tokenShare = float64(4*2*a.kvDim()*a.Layers) / float64(measure(a, e.forms.frozen).bytes())
	}
}

// Pin implements [engine.Pinner].
func (e *Engine) Pin(context.Context) (engine.Sampler, error) {
	e.busy.Lock()
	defer e.busy.Unlock()
	if e.pinned == nil {
		e.pinned = &Engine{info: e.info, tokenizer: e.tokenizer, budget: e.budget, forms: e.forms, policy: e.like(e.forms.frozen, e.base)}
		e.pinned.equip(e.model.arch, e.model.pool.Threads())
	}
	e.pinned.busy.Lock()
	defer e.pinned.busy.Unlock()
	e.pinned.policy.copyFrom(e.model.pool, e.policy)
	e.pinned.cache.clear()
	return e.pinned, nil
}

// Info implements [engine.Engine].
func (e *Engine) Info() engine.Info { return e.info }

// Close implements [engine.Engine].
func (e *Engine) Close() error {
	e.busy.Lock()
	defer e.busy.Unlock()
	if e.model.pool.Close(); e.pinned != nil {
		return e.pinned.Close()
	}
	return nil
}

func (e *Engine) checkTokens(what string, tokens []int32) error {
	if len(tokens) == 0 {
		return errors.New("the " + what + " is empty")
	}
	for _, t := range tokens {
		if t < 0 || int(t) >= e.model.Vocab {
			return fmt.Errorf("the %s holds token %d, outside the vocabulary of %d", what, t, e.model.Vocab)
		}
	}
	return nil
}

func (e *Engine) checkLength(n int) error {
	if n > e.info.Context {
		return fmt.Errorf("%d tokens are more than the model's context of %d", n, e.info.Context)
	}
	return nil
}
