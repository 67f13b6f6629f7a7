package config

import (
	"fmt"
	"strings"
)

// Warnings describes the settings that are allowed but will not do what they seem to, one sentence each.
func (c *Config) Warnings() []string {
	var w warnings
	w.add(c.adjusted != "", "%s", c.adjusted)
	if c.Train.Learns() {
		c.warnOfUpdates(&w)
		c.warnOfSchedules(&w)
	}
	for _, f := range c.tuned(userPrefix) {
		reason := c.NewMethod().Inert(strings.TrimPrefix(f.key, userPrefix))
		w.add(reason != "", "%s has no effect: %s", f.key, reason)
	}
	c.warnOfCloning(&w)
	w.add(c.LoRA.Rank == 0 && c.LoRA != defaults().LoRA, "lora.alpha and lora.merge have no effect: lora.rank is 0")
	if e := c.Eval; e.Temperature == 0 {
		const greedy = "eval.temperature=0 is greedy"
		w.add(e.TopK > 0, "eval.top_k has no effect: %s", greedy)
		w.add(e.TopP < 1, "eval.top_p has no effect: %s", greedy)
		w.add(e.Samples > 1, "eval.samples=%d repeats one episode unless the task itself is random: %s", e.Samples, greedy)
	}
	return w
}

type warnings []string

func (w *warnings) add(applies bool, format string, args ...any) {
	if applies {
		*w = append(*w, fmt.Sprintf(format, args...))
	}
}

func (c *Config) warnOfUpdates(w *warnings) {
	t, method := c.Train, c.NewMethod()
	d := method.Dials
	turns := int64(t.Groups) * int64(t.GroupSize) * int64(c.Env.MaxTurns)
	const onPolicy = "with a single mini-batch and one pass every ratio is 1, so no clip or mask can fire"
	w.add(t.Passes == 1 && t.Minibatches == 1 && !c.recipesUpdates, "train.minibatches is 1: %s", onPolicy)
	w.add(t.Passes == 1 && int64(t.Minibatch) >= turns,
		"train.minibatch=%d holds the whole batch (at most %d turns): %s", t.Minibatch, turns, onPolicy)
	w.add(int64(t.Minibatches) > turns,
		"train.minibatches=%d is more than the batch has turns (at most %d), so there will be fewer updates", t.Minibatches, turns)
	w.add(t.GroupSize == 1 && method.Needs.Peers,
		"train.group_size is 1, but advantage=%s compares the episodes of a group, and one has nothing to be "+
			"compared with", d.Advantage)
	w.add(d.MaxLag > 0 && d.Of("mismatch") == "off",
		"dials.max_lag=%d learns from episodes that older weights played, and nothing corrects for that; dials.mismatch=mask does", d.MaxLag)
	w.add(t.LR == 0, "train.lr is 0, so RL will not change the policy")
	w.add(t.CriticLR > 0 && !method.Needs.Critic, "train.critic_lr has no effect: advantage=%s uses no critic here", d.Advantage)
}

func (c *Config) warnOfSchedules(w *warnings) {
	t, r := c.Train, c.Rollout
	cold, _ := c.Dials["cold_start"].(int)
	w.add(c.Dials["filter"] == true && cold >= t.Iterations && t.Tokens == 0,
		"dials.cold_start=%d covers all %d iterations, so the filter never runs", cold, t.Iterations)
	w.add(r.GrowIterations > 0 && r.StartTurns == 0, "rollout.grow_iterations has no effect without rollout.start_turns")
	w.add(r.StartTurns == c.Env.MaxTurns, "rollout.start_turns equals env.max_turns, so the turn limit does not grow")
	w.add(r.StartTurns > 0 && r.StartTurns < c.Env.MaxTurns && r.GrowIterations > t.Iterations && t.Tokens == 0,
		"rollout.grow_iterations=%d is past the last iteration, so training never reaches env.max_turns", r.GrowIterations)
	w.add((c.Guard == "stop" || c.Guard == "recover") && c.Checkpoint.Every == 0,
		"checkpoint.every is 0, so the only healthy checkpoint that guard=%s can keep is the one from before RL", c.Guard)
}

func (c *Config) warnOfCloning(w *warnings) {
	cl := c.Clone
	if cl.Steps == 0 {
		w.add(cl.Source != defaults().Clone.Source || cl.Data != "",
			"clone.steps is 0, so nothing is cloned, whatever clone.source and clone.data say")
		return
	}
	w.add(cl.Data != "" && cl.Source != "file", "clone.data has no effect: clone.source is %s, not file", cl.Source)
	w.add(cl.MinScore != 0 && cl.Source != "self", "clone.min_score has no effect: clone.source is %s, not self", cl.Source)
	w.add(cl.LR == 0, "clone.lr is 0, so cloning will not change the policy")
	w.add(cl.Warmup > cl.Steps, "clone.warmup=%d is longer than the %d steps, so cloning never reaches clone.lr", cl.Warmup, cl.Steps)
}
