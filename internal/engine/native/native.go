// Package native is the engine that runs Qwen3, Qwen2 and Llama models on the CPU, in float32.
//
// A batch is a prefix tree of tokens, in sampling and in training alike: each node is computed once and attends to its
// ancestors. Every sum behind a token's log-probability runs in a fixed order, so its bits do not depend on the batch,
// the cache or the number of threads. The bits of a gradient also depend on how the batch is cut into micro-batches,
// which is therefore decided without looking at the machine.
package native

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"arlarena/internal/engine"
	"arlarena/internal/hf"
	"arlarena/internal/kernel"
)

// Kind registers the engine.
var Kind = engine.Kind{
	Name:  "native",
	About: "Qwen3, Qwen2 and Llama on this machine's CPU",
	Defaults: func() engine.Options {
		return &Options{
			MicroBatch: 1536, ActivationsMB: 2048, CacheMB: 2048,
			Tiny: Tiny{Width: 64, Layers: 2, Heads: 4, KVHeads: 2, FFN: 128, Context: 2048},
		}
	},
}

// Options are the engine's own keys.
type Options struct {
	MicroBatch    int  `yaml:"micro_batch" doc:"Distinct tokens in one pass; a longer sequence gets a pass to itself. It changes the last bits of a gradient."`
	ActivationsMB int  `yaml:"activations_mb" doc:"A pass whose activations need more than this computes each layer again instead of keeping it. Results do not depend on it."`
	CacheMB       int  `yaml:"cache_mb" doc:"The most memory for the sampler's key and value cache. Results do not depend on it."`
	Tiny          Tiny `yaml:"tiny"`
}

// Validate implements [engine.Options].
func (o *Options) Validate() error {
	const most = 1 << 20
	for _, size := range []struct {
		key   string
		value int
	}{{"micro_batch", o.MicroBatch}, {"activations_mb", o.ActivationsMB}, {"cache_mb", o.CacheMB}} {
		if size.value < 1 || size.value > most {
			return fmt.Errorf("engine.%s is %d, want 1 to %d", size.key, size.value, most)
		}
	}
	return o.Tiny.validate()
}

// Engine implements [engine.Engine].
type Engine struct {
	info      engine.Info
	tokenizer *hf.Tokenizer

	busy       sync.Mutex // guards everything below, apart from the sampler's inbox
	model      *model
	microBatch int
	keptRows   int // the most rows whose activations are all kept

	policy, reference          *params
	gradient, moment1, moment2 *params
	steps                      int

	forest  forest
	tree    tree
	heads   *heads
	cache   *cache
	sampler sampler
}

// Open implements [engine.Options].
func (o *Options) Open(ctx context.Context, s engine.Settings) (engine.Engine, error) {
	warnings, err := kernel.Init()
	if err != nil {
		return nil, err
	}
	var l *loaded
	if s.Model == "tiny" {
		l, err = o.Tiny.make(s.Words, s.Seed)
	} else {
		l, err = load(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	m := newModel(l.arch, kernel.NewPool(s.Threads))
	return &Engine{
		info: engine.Info{
			Tokenizer: l.tokenizer, Context: m.Context, Digest: l.digest, Exact: true, Critic: true, Warnings: warnings,
			Summary:  fmt.Sprintf("%s, %s parameters, %s kernels, threads: %d", m.Type, abbreviate(l.weights.count()), kernel.Name(), m.pool.Threads()),
			Numerics: fmt.Sprintf("%s kernels, micro-batches of %d", kernel.Name(), o.MicroBatch),
		},
		tokenizer: l.tokenizer, model: m, policy: l.weights,
		microBatch: o.MicroBatch, keptRows: o.ActivationsMB << 20 / m.bytesPerRow(),
		heads: newHeads(m), cache: newCache(l.arch, o.CacheMB<<20),
	}, nil
}

// Info implements [engine.Engine].
func (e *Engine) Info() engine.Info { return e.info }

// Close implements [engine.Engine].
func (e *Engine) Close() error {
	e.busy.Lock()
	defer e.busy.Unlock()
	e.model.pool.Close()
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

func abbreviate(n int) string {
	switch {
	case n >= 1e9:
		return fmt.Sprintf("%.1fB", float64(n)/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.0fM", float64(n)/1e6)
	}
	return fmt.Sprintf("%.0fk", float64(n)/1e3)
}
