package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"arlarena/internal/engine"
)

const samplingSequences, samplingPrompt, samplingSteps = 16, 32, 32

// generation is the seconds that a side took over the prompts, and over the steps after them.
type generation struct {
	Prompts float64 `json:"t_pp"`
	Steps   float64 `json:"t_tg"`
}

func (g generation) seconds() float64 { return g.Prompts + g.Steps }

// llamaCpp is one build of llama-batched-bench.
type llamaCpp struct {
	program, models string // the folder has a GGUF file for each type
	types           []string
	threads         int
	llamaSettings
}

type llamaSettings struct{ weights, flashAttention string }

// samplingVsLlamaCpp times 16 sequences at once. The headline is against the faster build of llama.cpp.
func samplingVsLlamaCpp(ctx context.Context, c *command) (figures, error) {
	e, dir, shape, err := c.openEngine(ctx, false)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	home, types := filepath.Join(cache, "arlarena", "llama.cpp"), []string{"f32", "f16", "bf16"}
	if c.Dtype == "float32" {
		types = types[:1]
	}
	install := exec.CommandContext(ctx, "bench/llamacpp.sh", append([]string{home, dir, c.scratch}, types...)...)
	install.Stdout, install.Stderr = os.Stderr, os.Stderr
	if err := install.Run(); err != nil {
		return nil, fmt.Errorf("bench/llamacpp.sh: %w", err)
	}
	fmt.Printf("%s: %d distinct prompts of %d tokens, then %d steps; we run in %s.\n",
		c.Model, samplingSequences, samplingPrompt, samplingSteps, c.cpuDtype)

	round := 0
	sample := func() (generation, error) {
		round++
		return generate(ctx, e, distinctPrompts(round, samplingSequences, samplingPrompt, int(shape.Vocab)))
	}
	if _, err := sample(); err != nil { // warms up
		return nil, err
	}
	f := figures{}
	for _, build := range []struct {
		name    string
		repeats int
	}{{"native", c.repeats(3)}, {"conda-forge", c.repeats(1)}} {
		rival := llamaCpp{program: filepath.Join(home, build.name), models: c.scratch, types: types, threads: c.Threads}
		if _, err := os.Stat(rival.program); err != nil {
			fmt.Printf("The %s build is not installed (it needs micromamba), and was not run.\n", build.name)
			continue
		}
		whole, steps, err := rival.race(ctx, build.name, build.repeats, sample)
		if err != nil {
			return nil, err
		}
		f["sampling_vs_llamacpp_"+strings.ReplaceAll(build.name, "-", "_")] = whole
		f["sampling_vs_llamacpp"] = min(whole, cmp.Or(f["sampling_vs_llamacpp"], whole))
		f["decoding_vs_llamacpp"] = min(steps, cmp.Or(f["decoding_vs_llamacpp"], steps))
	}
	fmt.Println("vLLM was not run.")
	return f, nil
}

// race gives llama.cpp its fastest weights and attention, then alternates with it. It returns the ratios of the whole and of
// the steps alone.
func (l llamaCpp) race(ctx context.Context, name string, repeats int, sample func() (generation, error)) (float64, float64, error) {
	best, least := l.llamaSettings, math.Inf(1)
	for _, l.weights = range l.types {
		for _, l.flashAttention = range []string{"off", "on"} {
			g, err := l.generate(ctx)
			if err != nil {
				return 0, 0, err
			}
			if g.seconds() < least {
				best, least = l.llamaSettings, g.seconds()
			}
		}
	}
	l.llamaSettings = best
	var prompts, steps, whole contest
	for range repeats {
		ours, err := sample()
		if err != nil {
			return 0, 0, err
		}
		theirs, err := l.generate(ctx)
		if err != nil {
			return 0, 0, err
		}
		prompts.add(ours.Prompts, theirs.Prompts)
		steps.add(ours.Steps, theirs.Steps)
		whole.add(ours.seconds(), theirs.seconds())
	}
	const tokens = samplingSequences * samplingSteps
	printTable(
		[]string{"", "ours", fmt.Sprintf("llama.cpp, %s, %s, flash attention %s", name, l.weights, l.flashAttention), "ratio"},
		prompts.row("prompts"), steps.row("steps"), whole.row("whole"),
		[]string{"tokens a second, in steps", fmt.Sprintf("%.0f", tokens/steps.ours.median()), fmt.Sprintf("%.0f", tokens/steps.theirs.median())},
	)
	return whole.ratio(), steps.ratio(), nil
}

func (l llamaCpp) generate(ctx context.Context) (g generation, err error) {
	threads, cache := strconv.Itoa(l.threads), "f16" // its default
	if l.weights == "f32" {
		cache = "f32"
	}
	// A short case comes first, to warm the new process up.
	cmd := exec.CommandContext(ctx, l.program, "--model", filepath.Join(l.models, l.weights+".gguf"), "--threads", threads, "--threads-batch", threads, "--gpu-layers", "0",
		"--cache-type-k", cache, "--cache-type-v", cache, "--flash-attn", l.flashAttention, "--ctx-size", strconv.Itoa(samplingSequences*(samplingPrompt+samplingSteps)),
		"-npp", strconv.Itoa(samplingPrompt), "-ntg", fmt.Sprintf("1,%d", samplingSteps), "-npl", strconv.Itoa(samplingSequences), "--output-format", "jsonl")
	var log bytes.Buffer
	cmd.Stderr = &log
	time.Sleep(settleTime)
	output, err := cmd.Output()
	if err != nil {
		return g, fmt.Errorf("%s: %w\n%s", l.program, err, &log)
	}
	for line := range bytes.Lines(output) {
		var row struct {
			generation
			TG int
		}
		if json.Unmarshal(line, &row) == nil && row.TG == samplingSteps && row.Steps > 0 {
			return row.generation, nil
		}
	}
	return g, fmt.Errorf("%s gave no result:\n%s%s", l.program, output, &log)
}

// generate asks for one token and then for the whole reply, whose prompt is by then in the cache.
func generate(ctx context.Context, e engine.Engine, prompts [][]int32) (g generation, err error) {
	all := func(tokens int) (float64, error) {
		var group errgroup.Group
		began := time.Now()
		for i, prompt := range prompts {
			group.Go(func() error {
				_, err := e.Sample(ctx, engine.Request{Prompt: prompt, MaxTokens: tokens, Temperature: 1, Seed: uint64(i)})
				return err
			})
		}
		err := group.Wait()
		return time.Since(began).Seconds(), err
	}
	if g.Prompts, err = all(1); err != nil {
		return g, err
	}
	g.Steps, err = all(1 + samplingSteps)
	return g, err
}
