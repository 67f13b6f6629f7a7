package main

import (
	"context"
	"errors"
	"fmt"
)

// torchEngineVsTRL is the single-turn iteration with PyTorch on both sides, so the ratio owes nothing to our kernels.
func torchEngineVsTRL(ctx context.Context, c *command) (_ figures, err error) {
	model, err := c.modelDir(ctx)
	if err != nil {
		return nil, err
	}
	dtype := c.Dtype
	if c.cpuDtype == "bfloat16" && c.Device == "cpu" { // the engine's own auto is float32 there
		dtype = c.cpuDtype
	}
	d, cfg, err := c.startDuel(ctx, "grpo.py", wordsRecipe, "model="+model, "engine.name=torch",
		"engine.device="+c.Device, "engine.dtype="+dtype, "engine.sampler="+c.Sampler)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, d.stop()) }()
	if err := c.playWords(d, cfg); err != nil {
		return nil, err
	}
	ours, theirs := d.devices[0], d.devices[1]
	if ours.Kind != theirs.Kind || ours.Dtype != theirs.Dtype {
		return nil, fmt.Errorf("we ran in %s on %s, and TRL in %s on %s", ours.Dtype, ours.Kind, theirs.Dtype, theirs.Kind)
	}
	fmt.Printf("Both sides ran in %s on %s.\n", ours.Dtype, ours.Kind)
	return d.report("torch_engine", "trl")
}
