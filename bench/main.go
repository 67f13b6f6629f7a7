package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"arlarena/internal/hf"
	"arlarena/internal/kernel"
)

// figures are a benchmark's headline results, under names that no other benchmark uses.
type figures map[string]float64

// Each benchmark prints its own table.
var benchmarks = map[string]func(context.Context, *command) (figures, error){
	"matmul":                  matmul,
	"iteration_vs_trl":        iterationVsTRL,
	"torch_engine_vs_trl":     torchEngineVsTRL,
	"sokoban_vs_transformers": sokobanVsTransformers,
	"unshared_vs_pytorch":     unsharedVsPyTorch,
	"sampling_vs_llamacpp":    samplingVsLlamaCpp,
	"two_threads_vs_one":      twoThreadsVsOne,
	"alfworld_vs_official":    alfworldVsOfficial,
	"python_reward":           pythonReward,
	"python_method":           pythonMethod,
	"slow_tools":              slowTools,
	"max_lag":                 overlap,
	"scaling":                 scaling,
	"qwen3_memory":            qwen3Memory,
}

type command struct {
	JSON      bool     `help:"End with one line of JSON that holds the headline figures."`
	Threads   int      `help:"Threads for both sides; 0 means all cores."`
	Repeats   int      `help:"Alternating repeats; 0 means 3, or 2 for Sokoban and 1 for scaling."`
	Model     string   `default:"HuggingFaceTB/SmolLM2-135M-Instruct" help:"A Hugging Face folder or hub id."`
	PeerBatch int      `default:"4" help:"Sequences in each of PyTorch's training passes."`
	Device    string   `default:"auto" enum:"auto,cuda,cpu" help:"The torch engine and its peer: the device; auto is a GPU if there is one."`
	Dtype     string   `default:"auto" enum:"auto,float32,bfloat16" help:"The precision of both sides; auto is bfloat16 on a processor or GPU that multiplies it. Unless it is float32, llama.cpp takes its fastest."`
	Sampler   string   `default:"torch" enum:"torch,vllm" help:"The torch engine and its peer: vllm has both sample with vLLM."`
	Policy    string   `placeholder:"DIR" help:"Sokoban: a cloned policy, such as a run's model folder. Without it the model is cloned briefly first."`
	Groups    int      `default:"1" help:"Sokoban: groups in the iteration."`
	Turns     int      `default:"4" help:"Sokoban: the turn limit."`
	Names     []string `arg:"" optional:"" help:"Benchmarks to run; all by default. They are ${names}."`

	cpuDtype string // Dtype on this processor
	scratch  string // a folder that is removed at the end
}

func names() []string { return slices.Sorted(maps.Keys(benchmarks)) }

func main() {
	if len(os.Args) > 1 && os.Args[1] == trainerFlag {
		if err := serveTrainer(os.Args[2], os.Args[3], os.Args[4:]); err != nil {
			fmt.Fprintln(os.Stderr, "trainer:", err)
			os.Exit(1)
		}
		return
	}
	var c command
	parser := kong.Parse(&c, kong.Name("bench/run"), kong.Vars{"names": fmt.Sprint(names())})
	parser.FatalIfErrorf(c.run())
}

// Validate is called by kong.
func (c *command) Validate() error {
	if min(c.Threads, c.Repeats) < 0 {
		return fmt.Errorf("--threads (%d) and --repeats (%d) cannot be negative", c.Threads, c.Repeats)
	}
	if min(c.PeerBatch, c.Groups, c.Turns) < 1 {
		return fmt.Errorf("--peer-batch (%d), --groups (%d) and --turns (%d) must be at least 1", c.PeerBatch, c.Groups, c.Turns)
	}
	for _, name := range c.Names {
		if benchmarks[name] == nil {
			return fmt.Errorf("no benchmark is named %q; choose from %v", name, names())
		}
	}
	return nil
}

func (c *command) run() error {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt)
	defer cancel()
	warnings, err := kernel.Init()
	if err != nil {
		return err
	}
	fast, more := kernel.InitBF16()
	if c.cpuDtype = "float32"; c.Dtype == "bfloat16" || c.Dtype == "auto" && fast {
		c.cpuDtype = "bfloat16"
	}
	for _, w := range slices.Concat(warnings, more) {
		fmt.Fprintln(os.Stderr, "warning:", w)
	}
	c.Threads = cmp.Or(c.Threads, runtime.GOMAXPROCS(0))
	if len(c.Names) == 0 {
		c.Names = names()
	}
	if c.scratch, err = os.MkdirTemp("", "arlarena-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(c.scratch)

	all := figures{}
	for _, name := range c.Names {
		fmt.Printf("== %s (--threads %d, %s kernels, --dtype %s)\n", name, c.Threads, kernel.Name(), c.Dtype)
		began := time.Now()
		more, err := benchmarks[name](ctx, c)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		maps.Copy(all, more)
		fmt.Printf("(took %.0f s)\n\n", time.Since(began).Seconds())
		debug.FreeOSMemory()
	}
	if !c.JSON {
		return nil
	}
	return json.NewEncoder(os.Stdout).Encode(all)
}

func (c *command) repeats(usual int) int { return cmp.Or(c.Repeats, usual) }

// leeway widens a tolerance that was set for float32.
func (c *command) leeway(tolerance float64) float64 {
	if c.cpuDtype == "bfloat16" {
		return min(100*tolerance, 0.1)
	}
	return tolerance
}

// modelDir finds or downloads the model, so that both sides read the same files.
func (c *command) modelDir(ctx context.Context) (string, error) {
	return hf.NewHub().Resolve(ctx, c.Model, nil)
}
