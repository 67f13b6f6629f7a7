package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"arlarena/internal/engine"
	"arlarena/internal/engine/native"
	"arlarena/internal/hf"
	"arlarena/internal/seed"
)

const unsharedSequences, unsharedTokens = 4, 256

func (c *command) openEngine(ctx context.Context, training bool) (e engine.Engine, dir string, s shape, err error) {
	if dir, err = c.modelDir(ctx); err != nil {
		return nil, "", s, err
	}
	if s, err = readShape(dir); err != nil {
		return nil, "", s, err
	}
	options := native.Kind.Defaults().(*native.Options)
	options.Dtype = c.cpuDtype
	e, err = options.Open(ctx, engine.Settings{Model: dir, Threads: c.Threads, Hub: hf.NewHub(), Training: training, LeastContext: 512})
	return e, dir, s, err
}

// distinctPrompts returns random prompts for a round. No two start alike, in this round or another.
func distinctPrompts(round, count, length, vocab int) [][]int32 {
	rng := seed.Seed(0).At(round).Rand()
	prompts := make([][]int32, count)
	for i := range prompts {
		prompts[i] = []int32{int32((round*count + i) % vocab)}
		for len(prompts[i]) < length {
			prompts[i] = append(prompts[i], rng.Int32N(int32(vocab)))
		}
	}
	return prompts
}

// unsharedVsPyTorch times a forward and a backward pass in which the prefix tree can save nothing.
func unsharedVsPyTorch(ctx context.Context, c *command) (_ figures, err error) {
	e, dir, shape, err := c.openEngine(ctx, true)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	torch, err := startPython(ctx, "unshared.py", c.Threads, dir, strconv.Itoa(c.PeerBatch), c.cpuDtype)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, torch.stop()) }()
	fmt.Printf("%s: forward and backward over %d random sequences, each with %d tokens and all of them scored, in %s.\n",
		c.Model, unsharedSequences, unsharedTokens, c.cpuDtype)

	var times contest
	var peaks samples
	for round := range 1 + c.repeats(3) {
		sequences := distinctPrompts(round, unsharedSequences, unsharedTokens+1, int(shape.Vocab))
		peaks = append(peaks, fmaPeak(c.Threads))
		ours, err := crossEntropy(ctx, e, sequences)
		if err != nil {
			return nil, err
		}
		var theirs pass
		if err := torch.ask(sequences, &theirs); err != nil {
			return nil, err
		}
		if err := errors.Join(agree("loss", ours.Loss, theirs.Loss, c.leeway(1e-4)), agree("gradient norm", ours.Norm, theirs.Norm, c.leeway(5e-3))); err != nil {
			return nil, err
		}
		if round > 0 { // the first warms both sides up
			times.add(ours.Seconds, theirs.Seconds)
		}
	}
	flops, peak := unsharedSequences*shape.trainingFlops(unsharedTokens), slices.Max(peaks)
	rates := func(name string, work float64) []string {
		return []string{name, fmt.Sprintf("%.0f", work/times.ours.median()), fmt.Sprintf("%.0f", work/times.theirs.median())}
	}
	rows := [][]string{
		{"", "ours", torch.name, "ratio"}, times.row("forward and backward"),
		rates("tokens a second", unsharedSequences*unsharedTokens), rates("GFLOP/s", flops/1e9),
	}
	f := figures{"unshared_vs_pytorch": times.ratio()}
	if peak > 0 {
		rows = append(rows, rates(fmt.Sprintf("%% of the float32 FMA peak (%.0f GFLOP/s)", peak/1e9), 100*flops/peak))
		f["fma_peak_gflops"], f["fma_peak_share"] = peak/1e9, flops/times.ours.median()/peak
	}
	printTable(rows...)
	return f, nil
}

// pass is what a side's forward and backward pass took and came to.
type pass struct{ Seconds, Loss, Norm float64 }

func crossEntropy(ctx context.Context, e engine.Engine, sequences [][]int32) (p pass, err error) {
	batch := engine.Batch{Temperature: 1}
	for _, s := range sequences {
		batch.Sequences = append(batch.Sequences, engine.Sequence{Prompt: s[:1], Reply: s[1:]})
	}
	const weight = -1.0 / (unsharedSequences * unsharedTokens)
	began := time.Now()
	err = e.Accumulate(ctx, batch, func(_ int, s engine.Scores) engine.Scores {
		for _, logprob := range s.Logprobs {
			p.Loss += weight * logprob
		}
		return engine.Scores{Logprobs: slices.Repeat([]float64{weight}, len(s.Logprobs))}
	})
	if p.Seconds = time.Since(began).Seconds(); err != nil {
		return p, err
	}
	// At a rate of 0 this only measures the gradient and clears it.
	p.Norm, err = e.Step(ctx, engine.AdamW{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8})
	return p, err
}
