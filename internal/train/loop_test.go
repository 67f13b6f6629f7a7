package train

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"arlarena/internal/setup"
	"arlarena/rl"
)

var update = flag.Bool("update", false, "write testdata/digests.txt again")

// toy is a run of the doors task on a table, which takes a few milliseconds.
func toy(t *testing.T, keys string) *attempt {
	a := anew(t, `env.name=doors engine.name=table rollout.max_tokens=2 guard=off eval.every=0 eval.temperature=1 eval.samples=32
		train.iterations=6 train.groups=4 train.group_size=6 train.minibatches=3 train.lr=0.3 train.critic_lr=1
		methods.all.teacher=a/teacher checkpoint.every=0 episodes.every=0 `+keys)
	a.bare = true
	return a
}

// settings has some methods, and every dial of the paper or a stabiliser that switches something on.
func settings(methods []string) (all []string) {
	for _, method := range methods {
		all = append(all, "method="+method)
	}
	for _, dial := range []string{
		"dials.robust_adv=true", "dials.clip_adv=true dials.adv_max=1", "dials.entropy_floor=true dials.floor_target=5",
		"dials.adaptive_clip=true", "dials.advantage=blended", "dials.seq_mask=kept",
		"dials.kl_coef=0", "dials.invalid_penalty=0", "dials.entropy_coef=0.1",
		"train.passes=2", "train.minibatch=7", "train.shuffle=false", "train.warmup=5", "train.decay=1",
		"rollout.start_turns=2 rollout.grow_iterations=3", "rollout.temperature=0.8",
	} {
		all = append(all, "method=grpo "+dial)
	}
	return all
}

func TestEveryMethodLearns(t *testing.T) {
	for _, method := range rl.Methods() {
		success := column(t, toy(t, "train.iterations=40 method="+method).succeeds(t).Dir, "eval", "success")
		if before, after := success[0].(float64), success[1].(float64); before > 0.3 || after < 0.8 {
			t.Errorf("%s went from %.2f to %.2f", method, before, after)
		}
	}
}

func TestWhatTheLoopAsksOfAnEngine(t *testing.T) {
	const start = "freeze, sample, save, sample, "
	for keys, want := range map[string]string{
		"method=grpo":                     start + "score reference 71, accumulate 35, step 0.3 1, accumulate 36, step 0.3 1, sample, save, export",
		"method=grpo engine.inexact=true": start + "score reference 71, score policy 71, accumulate 35, step 0.3 1, accumulate 36, step 0.3 1, sample, save, export",
		"method=grpo dials.kl_coef=0":     start + "accumulate 35, step 0.3 1, accumulate 36, step 0.3 1, sample, save, export",
		"method=grpo-decoupled":           start + "pin, score reference 71, score policy 71, accumulate 35, step 0.3 1, accumulate 36, step 0.3 1, sample, save, export",
		"method=ppo train.minibatches=1":  start + "score reference 71, score policy 71 values:true, accumulate 71 values:true, step 0.3 1, sample, save, export",
		"method=grpo dials.seq_mask=kept dials.adaptive_clip=true train.warmup=3": start +
			"score reference 71, score policy 35, accumulate 35, step 0.1 0.25, score policy 36, accumulate 36, step 0.2 0.254, sample, save, export",
	} {
		a := toy(t, "train.iterations=1 train.minibatches=2 "+keys).succeeds(t)
		if got := strings.Join(a.Config.Engine.Options.(*table).calls, ", "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", keys, got, want)
		}
	}
}

// pinned are the metrics that go into a digest.
var pinned = strings.Fields(`success score length valid_action tokens episodes rounds informative max_turns turns updates lr
	loss policy_loss value_loss entropy entropy_alpha kl_old kl_ref out_low out_high dual_frac seq_clip_frac masked_frac
	neg_low_frac kl_split_negadv_lowratio_lowent grad_norm grad_norm_max`)

// The figures are rounded, since processors differ in where they fuse a product with a sum.
func TestShortRunsKeepTheirDigests(t *testing.T) {
	var got strings.Builder
	for _, keys := range append(settings(rl.Methods()), "clone.steps=5 clone.batch=3 clone.lr=0.1", "train.shuffle_rewards=true", "method=gigpo dials.similarity=0.9") {
		a, digest := toy(t, "train.shuffle=true "+keys).succeeds(t), sha256.New()
		for _, line := range lines(t, a.Dir, "") {
			for _, name := range pinned {
				if x, ok := line[name].(float64); ok {
					fmt.Fprintf(digest, "%s %.6f\n", name, x+1)
				}
			}
		}
		weights := a.Config.Engine.Options.(*table).weights[0]
		for _, key := range slices.Sorted(maps.Keys(weights)) {
			for _, w := range weights[key] {
				fmt.Fprintf(digest, "%.6f\n", w+100)
			}
		}
		fmt.Fprintf(&got, "%.8x %s\n", digest.Sum(nil), keys)
	}
	const path = "testdata/digests.txt"
	if *update {
		must(t, os.WriteFile(path, []byte(got.String()), 0o644))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	for line := range strings.Lines(got.String()) {
		if !strings.Contains(string(want), line) {
			t.Errorf("the run has changed; if that is meant, use -update: %s", line)
		}
	}
}

func TestABatchWithoutASignalLeavesTheWeightsAlone(t *testing.T) {
	a := toy(t, "env.solved=true method=grpo dials.entropy_coef=0.1 train.weight_decay=0.1").succeeds(t)
	if calls := strings.Join(a.Config.Engine.Options.(*table).calls, " "); strings.Contains(calls, "step") {
		t.Errorf("the loop asked for %s", calls)
	}
	if line := lines(t, a.Dir, "train")[0]; line["updates"] != 0.0 || line["updates_skipped"] != 0.0 || line["entropy"].(float64) < 1 {
		t.Errorf("it logged %v", line)
	}
}

func TestEveryMethodResumesBitForBit(t *testing.T) {
	for _, method := range rl.Methods() {
		keys := "train.shuffle=true checkpoint.every=3 checkpoint.keep=0 method=" + method
		whole, cut := toy(t, keys).succeeds(t), toy(t, keys)
		ctx, cancel := context.WithCancel(t.Context())
		cut.progress = func(p setup.Progress) {
			if p.Done == 4 {
				cancel()
			}
		}
		if err := cut.run(ctx); !errors.Is(err, setup.ErrInterrupted) {
			t.Fatalf("%s: got %v", method, err)
		}
		cut.Resume = true
		if weightsIn(t, cut.succeeds(t).Dir, "model") != weightsIn(t, whole.Dir, "model") || !reflect.DeepEqual(lines(t, cut.Dir, ""), lines(t, whole.Dir, "")) {
			t.Errorf("%s: the weights or metrics differ from the unbroken run's", method)
		}
	}
}

func TestABudgetOfTokensEndsTheRunAndLeadsTheRate(t *testing.T) {
	const budget = 2000
	a := toy(t, fmt.Sprint("method=sampo train.decay=1 train.tokens=", budget)).succeeds(t)
	spent := 0.0
	for _, line := range lines(t, a.Dir, "train") {
		if want := 0.3 * (budget - spent) / (budget + 1); spent >= budget || math.Abs(line["lr"].(float64)-want) > 1e-12 {
			t.Errorf("after %g tokens it trained at the rate %g, not %g", spent, line["lr"], want)
		}
		spent += line["tokens"].(float64)
	}
	if spent < budget {
		t.Errorf("it ended after %g tokens", spent)
	}
}

func TestForksShareTheirTurnsAndCountThemOnce(t *testing.T) {
	for _, method := range []string{"arpo", "aepo", "tree-grpo"} {
		line := lines(t, toy(t, "train.iterations=1 dials.branch_roots=2 method="+method).succeeds(t).Dir, "train")[0]
		if held := line["reply_tokens"].(float64) * line["turns"].(float64); line["episodes"] != 24.0 || line["groups"] != 4.0 || line["fork_frac"] == 0.0 || line["tokens"].(float64) > held-1 {
			t.Errorf("%s logged %v", method, line)
		}
	}
}

func TestDefaultClipRangesStayAboveTheNoise(t *testing.T) {
	first := func(keys string) (map[string]any, string) {
		a := toy(t, "method=gspo train.iterations=1 train.passes=2 train.lr=0.01 "+keys).succeeds(t)
		return lines(t, a.Dir, "train")[0], a.warnings
	}
	if line, _ := first(""); line["seq_clip_frac"] == 0.0 || line["noise_floor"] != nil {
		t.Errorf("with no noise it logged %v", line)
	}
	if line, warned := first("engine.noise=0.1"); line["seq_clip_frac"] != 0.0 || line["noise_floor"].(float64) < 0.2 || strings.Contains(warned, "noise") {
		t.Errorf("with noise it logged %v, and warned %q", line, warned)
	}
	if line, warned := first("engine.noise=0.1 dials.eps_high=0.004"); line["seq_clip_frac"] == 0.0 || !strings.Contains(warned, "dials.eps_high=0.004 is below") {
		t.Errorf("with a range of the user's it logged %v, and warned %q", line, warned)
	}
}
