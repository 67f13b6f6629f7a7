// Package engine is the contract between the training loop and whatever holds the model's weights.
//
// No engine knows any method: between its forward and backward passes a learner hands each sequence's scores to a
// [Loss] and gets their gradients back.
package engine

import (
	"context"
	"fmt"

	"arlarena/internal/hf"
	"arlarena/rl"
)

type (
	// Image is [rl.Image], since an engine deals in the same tokens and scores as a method.
	Image = rl.Image
	// Completion is [rl.Completion].
	Completion = rl.Completion
	// Sequence is [rl.Sequence].
	Sequence = rl.Sequence
	// Scores is [rl.Scores].
	Scores = rl.Scores
	// Weights is [rl.Weights].
	Weights = rl.Weights
)

// The weight sets. Reference exists after [Learner.Freeze].
const (
	Policy    = rl.Policy
	Reference = rl.Reference
)

// Kind is a family of engines, chosen by the engine.name key.
type Kind struct {
	Name  string
	About string
	// Defaults returns a pointer to a fresh struct, into which the other engine.* keys are decoded.
	Defaults func() Options
}

// Options are the settings that only one kind of engine has.
type Options interface {
	// Validate names the key of any value that is out of range. It does no I/O.
	Validate() error
	// Open loads and checks the model.
	Open(ctx context.Context, s Settings) (Engine, error)
}

// Limited is implemented by [Options] that know what their engine will lack, so that a run is refused with no model loaded.
type Limited interface {
	// Limits does no I/O. It returns the error that Open would give for the model's name and the LoRA and Training
	// settings, and either way an Info of which Critic, NoReference, NoMuon, Snapshots and Untempered are read.
	Limits(s Settings) (Info, error)
}

// Settings are what every engine is told.
type Settings struct {
	Model   string   // "tiny", a folder or a hub id
	Seed    uint64   // for the weights of a new model
	Threads int      // 0 for every core
	Words   []string // the task's vocabulary, for a new model
	Images  bool     // the task's prompts hold images
	Hub     *hf.Hub  // where a hub id is looked up
	LoRA    LoRA
	// Warn, if set, tells the user of something at once. It may be called from any goroutine.
	Warn func(message string)

	// For planning memory: whether the learner will be used, and the length of sequence that there must be room for.
	Training     bool
	LeastContext int
	// Snapshots says that [Pinner.Pin] will be called.
	Snapshots bool
}

// LoRA holds the lora.* keys.
type LoRA struct {
	Rank  int     `yaml:"rank" in:"[0,4096]" doc:"Train a LoRA adapter of this rank on every projection; 0 trains all the weights."`
	Alpha float64 `yaml:"alpha" in:"[0.001,1e6]" doc:"A new adapter is scaled by alpha / rank."`
	Merge bool    `yaml:"merge" resume:"free" doc:"Also export the base with the adapter added in, as model/merged."`
}

// Engine samples from a policy and trains it.
type Engine interface {
	Sampler
	Learner
	Info() Info
	Close() error
}

// Info describes a loaded model and what its engine can do.
type Info struct {
	Tokenizer *hf.Tokenizer
	Context   int    // the most tokens that a prompt and its reply may have together
	Memory    int    // about the most bytes that it takes in this process
	Summary   string // one line for people
	Digest    string // identifies the weights that were loaded; an adapter's follows its base's, after a +
	// Numerics names everything but the config that the bits of a gradient depend on.
	Numerics string
	// Exact says that sampled log-probabilities equal the learner's bit for bit, so no old-policy pass is needed.
	Exact bool
	// Near says that they equal the learner's but for float32 rounding. An iteration of one update then leaves that pass out
	// too, and checks the gap on its own.
	Near bool
	// Critic says that the learner has a value head.
	Critic bool
	// Images says that requests and sequences may hold images.
	Images bool
	// Untempered says that log-probabilities are those of temperature 1, whatever a request or a batch asks for.
	Untempered bool
	// NoReference says that the learner cannot hold the [Reference] weights.
	NoReference bool
	// NoMuon says that the learner has AdamW alone.
	NoMuon bool
	// Snapshots says that the engine is a [Pinner].
	Snapshots bool
	// MaxGap is the mean distance between sampled log-probabilities and the learner's, in nats a token, beyond which
	// the sampler is taken to have other weights; 0 is no limit.
	MaxGap float64
	// Noise is what rounding alone does to a sampled token's log-probability between two passes of the learner over the
	// same weights: the root mean square of the difference, in nats. It is 0 where it is too small to matter.
	Noise float64
	// Warnings are shown before any work starts.
	Warnings []string
}

// Abbreviate writes a number of parameters for [Info.Summary].
func Abbreviate(n int) string {
	switch {
	case n >= 1e9:
		return fmt.Sprintf("%.1fB", float64(n)/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.0fM", float64(n)/1e6)
	}
	return fmt.Sprintf("%.0fk", float64(n)/1e3)
}

// Sampler writes replies with the policy's current weights.
type Sampler interface {
	// Sample may be called from many goroutines, and batches them as it can; the result depends on the request and the
	// weights alone. It is not called while a [Learner] method runs.
	Sample(ctx context.Context, r Request) (Completion, error)
}

// Pinner is an engine that can sample from a copy of its weights.
type Pinner interface {
	// Pin copies the policy as it now is to a sampler that may be used while the learner works. There is one such
	// sampler, so it must be idle during the call.
	Pin(ctx context.Context) (Sampler, error)
}

// Request asks for one reply.
type Request struct {
	Prompt      []int32
	Image       *Image // optional
	MaxTokens   int
	Temperature float64 // 0 is greedy
	TopK        int     // 0 is off
	TopP        float64 // 0 and 1 are off
	Seed        uint64
	StopTokens  []int32
	StopTexts   []string
}

// Learner scores sequences and updates the policy. Its methods are called one at a time.
type Learner interface {
	// Score runs a forward pass alone.
	Score(ctx context.Context, w Weights, b Batch) ([]Scores, error)
	// Accumulate adds the batch's gradient to the one that the next Step applies.
	Accumulate(ctx context.Context, b Batch, loss Loss) error
	// Step applies the accumulated gradient and clears it. It returns the gradient's norm before clipping; if that is
	// not finite, the weights and the optimiser are left as they were.
	Step(ctx context.Context, o AdamW) (norm float64, err error)
	// Freeze copies the policy to the reference and starts the optimiser afresh.
	Freeze(ctx context.Context) error
	// Save writes the weight sets and the optimiser into an existing folder, and Load reads them back exactly. The
	// folder can also be opened as a model.
	Save(ctx context.Context, dir string) error
	Load(ctx context.Context, dir string) error
	// Export writes the policy into an existing folder, in the Hugging Face layout.
	Export(ctx context.Context, dir string) error
}

// Batch is a list of sequences and how to score them.
type Batch struct {
	Sequences   []Sequence
	Temperature float64
	Values      bool // also run the value head
}

// Loss is given the scores of sequence i, which it may keep, and returns the loss's derivatives for them; a nil slice
// means zeros. It is called once for each sequence, from one goroutine, in an order that depends on the batch alone.
type Loss func(i int, s Scores) Scores

// AdamW holds the settings of one optimiser step.
type AdamW struct {
	Rate        float64
	CriticRate  float64 // for the value head
	Beta1       float64
	Beta2       float64
	Epsilon     float64
	WeightDecay float64
	MaxNorm     float64 // the gradient is scaled down to this norm; 0 is off
	// Muon steps the layers' matrices, an adapter's too, as torch.optim.Muon does with adjust_lr_fn="match_rms_adamw" and
	// the momentum Beta1. Their second moments are kept up, so that AdamW can take over.
	Muon      bool
	MuonDecay float64 // their weight decay
}
