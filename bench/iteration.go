package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"arlarena/internal/config"
	"arlarena/internal/engine/torch"
)

const wordsRecipe = "bench/words.yaml"

// peerIteration is a peer's answer.
type peerIteration struct {
	Rollout, Update float64
	GradNorm        float64 `json:"grad_norm"`
	Device          torch.Device
}

// A duel is our trainer and a peer taking iterations in turn.
type duel struct {
	ours, theirs           *peer
	whole, rollout, update contest
	sharing                sharing
	devices                [2]torch.Device // ours and theirs
}

func (c *command) startDuel(ctx context.Context, script, recipe string, overrides ...string) (*duel, *config.Config, error) {
	cfg, err := loader.Load(recipe, overrides)
	if err != nil {
		return nil, nil, err
	}
	on, ok := cfg.Engine.Options.(*torch.Options)
	if !ok {
		on = &torch.Options{Device: "cpu", Dtype: c.cpuDtype}
	}
	settings, err := json.Marshal(map[string]any{
		"device": on.Device, "dtype": on.Dtype, "vllm": on.Sampler == "vllm",
		"groups": cfg.Train.Groups, "group_size": cfg.Train.GroupSize, "max_tokens": cfg.Rollout.MaxTokens, "temperature": cfg.Rollout.Temperature,
		"max_prompt_tokens": cfg.Rollout.MaxPromptTokens, "lr": cfg.Train.LR, "weight_decay": cfg.Train.WeightDecay, "grad_clip": cfg.Train.GradClip, "dials": cfg.Dials,
	})
	if err != nil {
		return nil, nil, err
	}
	d := new(duel)
	if d.ours, err = c.startTrainer(ctx, nil, c.Threads, recipe, overrides...); err != nil {
		return nil, nil, err
	}
	if d.theirs, err = startPython(ctx, script, c.Threads, cfg.Model, strconv.Itoa(c.PeerBatch), string(settings)); err != nil {
		return nil, nil, errors.Join(err, d.ours.stop())
	}
	return d, cfg, nil
}

func (d *duel) stop() error { return errors.Join(d.ours.stop(), d.theirs.stop()) }

func (d *duel) add(ours *iteration, theirs peerIteration) {
	d.whole.add(ours.seconds(), theirs.Rollout+theirs.Update)
	d.rollout.add(ours.Metrics.Time.Rollout, theirs.Rollout)
	d.update.add(ours.Metrics.Time.Update, theirs.Update)
	d.sharing.add(ours.Updates)
	d.devices = [2]torch.Device{ours.Device, theirs.Device}
}

// report prints the duel, and names its figures after the task and the peer.
func (d *duel) report(task, rival string) (figures, error) {
	ours, err := d.ours.peakGiB()
	if err != nil {
		return nil, err
	}
	theirs, err := d.theirs.peakGiB()
	if err != nil {
		return nil, err
	}
	memory := "peak memory"
	if d.devices[0].Kind == "cuda" {
		memory, ours, theirs = "peak GPU memory", float64(d.devices[0].Peak)/(1<<30), float64(d.devices[1].Peak)/(1<<30)
	}
	printTable(
		[]string{"", "ours", d.theirs.name, "ratio"},
		d.rollout.row("rollout"), d.update.row("scoring and updates"), d.whole.row("whole iteration"),
		[]string{memory, gibibytes(ours), gibibytes(theirs), fmt.Sprintf("%.2f of theirs", ours/theirs)},
	)
	fmt.Printf("The prefix tree removes %.1f%% of the updates' %d tokens.\n", 100*d.sharing.removed(), d.sharing.tokens)
	return figures{
		task + "_vs_" + rival: d.whole.ratio(), task + "_memory_share": ours / theirs, task + "_tokens_removed": d.sharing.removed(),
	}, nil
}

func gibibytes(x float64) string { return fmt.Sprintf("%.2f GiB", x) }

// iterationVsTRL times a whole single-turn iteration. Each side samples its own replies to the same prompts.
func iterationVsTRL(ctx context.Context, c *command) (_ figures, err error) {
	model, err := c.modelDir(ctx)
	if err != nil {
		return nil, err
	}
	shape, err := readShape(model)
	if err != nil {
		return nil, err
	}
	d, cfg, err := c.startDuel(ctx, "grpo.py", wordsRecipe, "model="+model, "engine.dtype="+c.cpuDtype)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, d.stop()) }()
	if err := c.playWords(d, cfg); err != nil {
		return nil, err
	}
	fmt.Printf("Both sides ran in %s.\n", c.cpuDtype)
	f, err := d.report("iteration", "trl")
	if err != nil {
		return nil, err
	}
	floor := 5 * 4 * shape.weights() / (1 << 30)
	fmt.Printf("The policy, the reference, the gradient and AdamW's two moments in float32 take %s.\n", gibibytes(floor))
	tight := "engine.memory_mb=" + strconv.Itoa(int(floor*1024)+leastSpareMiB)
	k, err := c.costs(ctx, []string{"model=" + model, tight})
	if err != nil {
		return nil, err
	}
	printTable([]string{"", "time", "peak memory"}, k[0].row("a first iteration with "+tight))
	f["iteration_tight_memory_vs_weights"] = k[0].gib.median() / floor
	return f, nil
}

// playWords has both sides take single-turn iterations.
func (c *command) playWords(d *duel, cfg *config.Config) error {
	fmt.Printf("%s: %d groups of %d, prompts of %d tokens, replies of %d, one update.\n",
		c.Model, cfg.Train.Groups, cfg.Train.GroupSize, cfg.Rollout.MaxPromptTokens, cfg.Rollout.MaxTokens)
	for range c.repeats(3) {
		ours, err := d.ours.iterate()
		if err != nil {
			return err
		}
		prompts, err := wordsPrompts(ours, cfg)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(slices.Concat(ours.Updates...), func(t turn) bool { return t.Advantage == 0 }) {
			return errors.New("an advantage is zero: the model gave a whole group the same reply")
		}
		var theirs peerIteration
		if err := d.theirs.ask(prompts, &theirs); err != nil {
			return err
		}
		if !(min(ours.Metrics.GradNorm, theirs.GradNorm) > 0) {
			return fmt.Errorf("a side learnt nothing: the gradient norms are %g and %g", ours.Metrics.GradNorm, theirs.GradNorm)
		}
		d.add(ours, theirs)
	}
	return nil
}

// leastSpareMiB is about the least that the engine accepts beyond the weights and what trains them.
const leastSpareMiB = 900

// wordsPrompts returns each group's prompt, once it is sure that the iteration did all the work that it was meant to.
func wordsPrompts(it *iteration, cfg *config.Config) (prompts [][]int32, err error) {
	turns := slices.Concat(it.Updates...)
	for _, t := range turns {
		if len(t.Prompt) != cfg.Rollout.MaxPromptTokens || len(t.Reply) != cfg.Rollout.MaxTokens {
			return nil, fmt.Errorf("a turn has a prompt of %d tokens and a reply of %d", len(t.Prompt), len(t.Reply))
		}
		if !slices.ContainsFunc(prompts, func(p []int32) bool { return slices.Equal(p, t.Prompt) }) {
			prompts = append(prompts, t.Prompt)
		}
	}
	if t := cfg.Train; len(prompts) != t.Groups || len(turns) != t.Groups*t.GroupSize || len(it.Updates) != t.Minibatches {
		return nil, fmt.Errorf("the iteration had %d prompts, %d turns and %d updates", len(prompts), len(turns), len(it.Updates))
	}
	return prompts, nil
}
