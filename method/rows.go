// Package method holds the built-in methods: one hook a file, and here the rows that combine them. Importing it
// registers them with package rl.
package method

import (
	"math"

	"arlarena/rl"
)

// A row lists what it changes from GRPO. The first thirteen are the paper's, with its values for ALFWorld.
func init() {
	rl.AddMethod("grpo", nil)
	rl.AddMethod("grpo-st", rl.Row{"aggregation": "seq-mean-token-mean"})
	rl.AddMethod("grpo-sm", rl.Row{"seq_mask": "all"})
	rl.AddMethod("sapo", rl.Row{"surrogate": "sapo"})
	rl.AddMethod("sapo-sm", rl.Row{"surrogate": "sapo", "seq_mask": "all"})
	rl.AddMethod("cispo", rl.Row{"surrogate": "cispo", "eps_low": 1})
	rl.AddMethod("cispo-sm", rl.Row{"surrogate": "cispo", "eps_low": 1, "seq_mask": "all"})
	rl.AddMethod("gspo", rl.Row{"surrogate": "gspo", "eps_low": 0.003, "eps_high": 0.004, "aggregation": "seq-mean-token-mean"})
	rl.AddMethod("gigpo", rl.Row{"advantage": "gigpo"})
	rl.AddMethod("empg", rl.Row{"advantage": "empg"})
	rl.AddMethod("dapo-grpo", rl.Row{"filter": true})
	rl.AddMethod("dapo-gigpo", rl.Row{"advantage": "gigpo", "filter": true})
	rl.AddMethod("sampo", rl.Row{
		"advantage": "gigpo", "filter": true,
		"surrogate": "gspo", "eps_low": 0.003, "eps_high": 0.004, "aggregation": "seq-mean-token-mean",
	})
	rl.AddMethod("rloo", rl.Row{"advantage": "rloo"})
	rl.AddMethod("ppo", rl.Row{"advantage": "gae"})

	rl.AddMethod("starpo-s", rl.Row{"keep_share": 0.25, "advantage": "gae", "eps_high": 0.28, "kl_coef": 0})
	rl.AddMethod("opd", rl.Row{"advantage": "distill", "kl_coef": 0, "entropy_coef": 0})
	rl.AddMethod("tcod-f2b", rl.Row{"advantage": "distill", "kl_coef": 0, "entropy_coef": 0, "horizon": "forward", "horizon_every": 6})
	rl.AddMethod("tcod-b2f", rl.Row{"advantage": "distill", "kl_coef": 0, "entropy_coef": 0, "horizon": "backward"})
	rl.AddMethod("arpo", rl.Row{"branching": "arpo", "stats_over": "episode"})
	rl.AddMethod("aepo", rl.Row{"branching": "aepo", "stats_over": "episode", "surrogate": "aepo", "entropy_weight": 0.2})
	rl.AddMethod("tree-grpo", rl.Row{"branching": "tree", "advantage": "tree"})
	rl.AddMethod("igpo", rl.Row{"advantage": "igpo"})
	rl.AddMethod("a2tgpo", rl.Row{"advantage": "a2tgpo", "surrogate": "gspo", "eps_low": 0.003, "eps_high": 0.004, "clip_gain": 0.3})
	rl.AddMethod("infopo", rl.Row{"advantage": "infopo"})
	rl.AddMethod("hgpo", rl.Row{"advantage": "hgpo"})
	rl.AddMethod("graphgpo", rl.Row{"advantage": "graphgpo"})
	rl.AddMethod("ppo-turn", rl.Row{"advantage": "turn-gae"})
	rl.AddMethod("reinforce-pp", rl.Row{"advantage": "reinforce", "kl_reward": 0.01, "kl_coef": 0, "dual_clip": 0})
	rl.AddMethod("reinforce-pp-baseline", rl.Row{"advantage": "reinforce", "group_baseline": true, "kl_estimator": "k2", "dual_clip": 0})
	rl.AddMethod("dr-grpo", rl.Row{"stats_over": "episode", "norm": "mean", "aggregation": "seq-mean-token-sum-norm"})
	rl.AddMethod("flow-grpo", rl.Row{"eps_high": 0.3})
	rl.AddMethod("holderpo", rl.Row{"surrogate": "holder", "holder_p": 2, "holder_p_end": "-2", "aggregation": "seq-mean-token-mean"})
	rl.AddMethod("gmpo", rl.Row{
		"surrogate": "holder", "holder_clip": "token", "eps_low": 1 - math.Exp(-0.4), "eps_high": math.Expm1(0.4), "aggregation": "seq-mean-token-mean",
	})
	rl.AddMethod("grpo-tis", rl.Row{"mismatch": "token"})
	rl.AddMethod("grpo-decoupled", rl.Row{"mismatch": "mask", "mismatch_cap": 5, "max_lag": 2})
	rl.AddMethod("arpo-replay", rl.Row{"replay": 8, "stats_over": "episode", "eps_high": 0.3})
	rl.AddMethod("seeupo", rl.Row{"advantage": "seeupo", "order": "reverse-turns", "surrogate": "gspo", "aggregation": "seq-mean-token-mean"})

	// With no range, cispo is cross-entropy. A ratio would mean nothing, since a turn may be taught with another prompt than its own.
	rl.AddMethod("shortcut", rl.Row{"advantage": "shortcut", "surrogate": "cispo", "eps_low": 0, "eps_high": 0, "kl_coef": 0, "entropy_coef": 0})
	rl.AddMethod("trail", rl.Row{
		"advantage": "trail", "rehearse": 48, "kl_coef": 0, "entropy_coef": 0,
		"surrogate": "gspo", "eps_low": 0.03, "eps_high": 0.03, "aggregation": "seq-mean-token-mean",
	})
}
