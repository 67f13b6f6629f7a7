package torch

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"arlarena/internal/engine"
	"arlarena/internal/worker"
)

// Engine implements [engine.Engine].
type Engine struct {
	ranks  *ranks
	source *source
	model  model
	info   engine.Info

	training, merge bool
	pictures        pictures
	router          router
	pinned          *Engine // samples from a copy of the policy, in processes of its own

	// A learner's method holds busy, and each rank's pump shares it for as long as that has jobs.
	busy     sync.RWMutex
	entering sync.Mutex // guards phase among the pumps
	phase    phase
	frozen   bool
}

// model is what the first rank says of the model that it has loaded.
type model struct {
	Type, Device, Dtype, Version string
	Vocabulary, Context, Threads int
	Adapter                      int    // parameters
	Rows                         int    // in a micro-batch
	NoTrees                      string `json:"no_trees"` // why it cannot run prefix trees, if so
	Cached                       bool   // without trees, its own cache can be sampled from
}

// Open implements [engine.Options].
func (o *Options) Open(ctx context.Context, s engine.Settings) (engine.Engine, error) {
	// Python comes first, so that nobody waits for a download only to hear that it is missing.
	r, err := o.start(ctx, s)
	if err != nil {
		return nil, err
	}
	e, err := o.open(ctx, r, s)
	if err != nil {
		r.close()
		return nil, err
	}
	if s.Snapshots && s.Training {
		s.Training = false
		pinned, err := o.Open(ctx, s)
		if err != nil {
			r.close()
			return nil, fmt.Errorf("the second copy of the model, which dials.max_lag needs: %w", err)
		}
		e.pinned = pinned.(*Engine)
	}
	return e, nil
}

func (o *Options) start(ctx context.Context, s engine.Settings) (*ranks, error) {
	needs := []worker.Need{{Module: "torch", Min: "2.11"}, {Module: "transformers", Min: "5.27"}}
	if s.LoRA.Rank > 0 || isAdapter(s.Model) {
		needs = append(needs, worker.Need{Module: "peft", Min: "0.22"})
	}
	if s.Images {
		needs = append(needs, worker.Need{Module: "PIL", Package: "pillow"})
	}
	if o.Sampler == "vllm" {
		if s.Images {
			return nil, errors.New("the task's prompts hold an image, which engine.sampler=vllm does not take; set engine.sampler=torch")
		}
		needs = append(needs, worker.Need{Module: "vllm", Min: "0.32"})
	}
	r, err := startRanks(ctx, o.Ranks, o.Python, needs)
	if err != nil {
		return nil, err
	}
	if err := o.join(ctx, r, s); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// join gives each rank its device, and has them meet.
func (o *Options) join(ctx context.Context, r *ranks, s engine.Settings) error {
	replies, err := r.each(ctx, func(rank int) worker.Request {
		return worker.Request{Method: "join", Args: args{
			"rank": rank, "ranks": o.Ranks, "meeting": r.scratch, "device": o.Device,
			"threads": s.Threads, "cores": runtime.GOMAXPROCS(0), "memory": engine.MachineMemory(),
		}}
	})
	for rank, reply := range replies {
		if err == nil {
			err = reply.Decode(&r.pids[rank])
		}
	}
	return err
}

// probeText is what the start-up checks are run on. Every tokenizer makes at least 24 tokens of it.
const probeText = "You are in a small kitchen, and your task is to put a clean cup on the shelf. " +
	"There is a sink on the left, a table with 2 plates on it, and a door that is closed. Think about what to do, and then"

// open loads a model into ranks that are running.
func (o *Options) open(ctx context.Context, r *ranks, s engine.Settings) (*Engine, error) {
	src, err := o.find(ctx, s, r.scratch)
	if err != nil {
		return nil, err
	}
	e := &Engine{ranks: r, source: src, training: s.Training, merge: s.LoRA.Merge && s.LoRA.Rank > 0}
	probe := src.tokenizer.Encode(probeText)
	replies, err := r.all(ctx, "open", args{
		"source": args{"name": src.name, "folder": src.folder, "adapter": src.adapter, "trusted": o.TrustCode, "parameters": src.parameters},
		"lora":   args{"rank": s.LoRA.Rank, "alpha": s.LoRA.Alpha}, "seed": s.Seed, "training": s.Training, "probe": probe,
		"dtype": o.Dtype, "sampler": o.Sampler, "memory": o.MemoryMB << 20, "share": memoryShare(s), "micro_batch": o.MicroBatch,
		"images": s.Images, "image_tiles": o.ImageTiles,
	})
	if err != nil {
		return nil, err
	}
	if err := replies[0].Decode(&e.model); err != nil {
		return nil, err
	}
	for rank := range r.workers {
		e.router.pumps = append(e.router.pumps, &pump{e: e, rank: rank})
	}
	e.describe(s, o.MaxGap)
	e.info.Near = o.Sampler == "torch" && e.model.Dtype == "float32"
	if s.Training && e.model.Dtype != "float32" {
		e.info.Noise, err = e.measureNoise(ctx, probe)
	}
	return e, err
}

func (e *Engine) describe(s engine.Settings, maxGap float64) {
	m := e.model
	size := engine.Abbreviate(e.source.parameters) + " parameters"
	if m.Adapter > 0 {
		size += " and an adapter of " + engine.Abbreviate(m.Adapter)
	}
	numerics := fmt.Sprintf("PyTorch %s in %s on %s", m.Version, m.Dtype, m.Device)
	if m.Threads > 0 {
		numerics += fmt.Sprintf(", threads: %d", m.Threads)
	}
	e.info = engine.Info{
		Tokenizer: e.source.tokenizer, Context: m.Context, Digest: e.source.digest, Critic: true, Snapshots: true, Images: s.Images, MaxGap: maxGap,
		Summary: fmt.Sprintf("%s, %s, %s", m.Type, size, numerics), Numerics: fmt.Sprintf("%s, micro-batches of %d", numerics, m.Rows),
	}
	if m.NoTrees != "" {
		warning := fmt.Sprintf("this %s model runs as padded batches, which is slower than prefix trees: %s", m.Type, m.NoTrees)
		if !m.Cached {
			warning += ". Its cache fails in such a batch too, so sampling will be very slow"
		}
		e.info.Warnings = append(e.info.Warnings, warning)
	}
}

// Info implements [engine.Engine].
func (e *Engine) Info() engine.Info { return e.info }

// Close implements [engine.Engine].
func (e *Engine) Close() error {
	if e.ranks.close(); e.pinned != nil {
		return e.pinned.Close()
	}
	return nil
}

// A phase is what the ranks are ready for. They change it together, since that may gather sharded weights.
type phase string

const (
	sampling  phase = "sampling"
	policy    phase = "policy"
	reference phase = "reference"
	learning  phase = "learning"
)

func (e *Engine) enter(p phase) error {
	e.entering.Lock()
	defer e.entering.Unlock()
	if e.phase == p {
		return nil
	}
	e.phase = p
	e.router.forget()
	_, err := e.ranks.all(context.Background(), "enter", p)
	return err
}

func (e *Engine) checkTokens(what string, tokens []int32) error {
	if len(tokens) == 0 {
		return errors.New("the " + what + " is empty")
	}
	// On a GPU, an index out of range would end the process.
	for _, t := range tokens {
		if t < 0 || int(t) >= e.model.Vocabulary {
			return fmt.Errorf("the %s holds token %d, outside the vocabulary of %d", what, t, e.model.Vocabulary)
		}
	}
	return nil
}
