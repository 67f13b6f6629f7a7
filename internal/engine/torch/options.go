// Package torch is the engine that runs any decoder of transformers in PyTorch, on GPUs, a Mac or the CPU.
//
// It starts one Python worker for each rank; their side is python/arlarena/_engine. Go keeps the tokenizer, the loss, the
// cutting of a batch into prefix trees, and the decision of when a reply ends.
package torch

import (
	"errors"
	"fmt"
	"regexp"

	"arlarena/internal/engine"
	"arlarena/internal/engine/tiny"
)

// Kind registers the engine.
var Kind = engine.Kind{
	Name:  "torch",
	About: "any Hugging Face model, in PyTorch on this machine's GPUs or CPU",
	Defaults: func() engine.Options {
		return &Options{Device: "auto", Dtype: "auto", Ranks: 1, Sampler: "torch", MaxGap: 0.1, Tiny: tiny.Usual}
	},
}

// Options are the engine's own keys.
type Options struct {
	Device     string     `yaml:"device" resume:"free" doc:"cuda, cuda:N, mps or cpu; auto takes the first of these that there is."`
	Dtype      string     `yaml:"dtype" in:"auto float32 bfloat16" doc:"The precision of every pass: float32 or bfloat16; auto is bfloat16 on a CUDA GPU that has it. Steps are always taken in float32."`
	Ranks      int        `yaml:"ranks" in:"[1,64]" resume:"free" doc:"How many GPUs of this machine to use, with a process for each. Full weights are sharded over them by FSDP2."`
	Sampler    string     `yaml:"sampler" in:"torch vllm" resume:"free" doc:"What writes the replies: torch is the engine's own, on the learner's weights; vllm needs that package, and takes no images."`
	Python     string     `yaml:"python" path:"program" trust:"true" resume:"free" doc:"The interpreter that has torch and transformers; empty for $ARLARENA_PYTHON, the active environment's or the PATH's."`
	MicroBatch int        `yaml:"micro_batch" in:"[0,1048576]" resume:"free" doc:"About the most distinct tokens in one pass; 0 is 4096 on CUDA, and follows the model's size elsewhere. It changes the last bits of a gradient."`
	MemoryMB   int        `yaml:"memory_mb" in:"[0,16777216]" resume:"free" doc:"Each rank's memory budget, in MiB; 0 is what its GPU has free, or its share of nine tenths of the machine's."`
	MaxGap     float64    `yaml:"max_gap" in:"[0,)" resume:"free" doc:"Stop if sampled log-probabilities are further than this from the learner's, in nats a token; 0 is no limit."`
	ImageTiles bool       `yaml:"image_tiles" doc:"Let a processor such as SmolVLM's enlarge each image and cut it into tiles, for up to 17 times the tokens."`
	TrustCode  bool       `yaml:"trust_remote_code" trust:"true" resume:"free" doc:"Run the Python code that comes with the model."`
	Tiny       tiny.Shape `yaml:"tiny"`
}

var devices = regexp.MustCompile(`^(auto|cpu|mps|cuda(:\d{1,3})?)$`)

// Validate implements [engine.Options].
func (o *Options) Validate() error {
	switch {
	case !devices.MatchString(o.Device):
		return fmt.Errorf("engine.device is %q; it must be auto, cuda, cuda:N, mps or cpu", o.Device)
	case o.Device == "mps" && o.Ranks > 1:
		return errors.New("a Mac has one GPU, so engine.device=mps needs engine.ranks=1")
	}
	return o.Tiny.Validate()
}

// Limits implements [engine.Limited].
func (o *Options) Limits(s engine.Settings) (engine.Info, error) {
	return engine.Info{Critic: true, Snapshots: true}, tiny.Check(s)
}

// Interpreter is the Python in which a method's own Python hooks run too.
func (o *Options) Interpreter() string { return o.Python }
