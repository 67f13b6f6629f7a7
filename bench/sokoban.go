package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"

	"arlarena/internal/hf"
	"arlarena/internal/train"
)

// briefCloning teaches the form of a reply, and little of the game.
var briefCloning = []string{"clone.steps=30", "clone.batch=3", "clone.episodes=64", "clone.warmup=3", "clone.lr=3e-4"}

// leastValid is the share of valid replies below which a policy does not pass for a cloned one.
const leastValid = 0.7

// sokobanVsTransformers times a whole iteration of the sokoban recipe, which the peer then repeats token for token.
func sokobanVsTransformers(ctx context.Context, c *command) (_ figures, err error) {
	policy := c.Policy
	if policy == "" {
		if policy, err = c.clone(ctx); err != nil {
			return nil, err
		}
	}
	tokenizer, err := hf.LoadTokenizer(policy)
	if err != nil {
		return nil, err
	}
	d, cfg, err := c.startDuel(ctx, "loop.py", "sokoban", "model="+policy, "method=sampo", "engine.dtype="+c.cpuDtype,
		"train.groups="+strconv.Itoa(c.Groups), "env.max_turns="+strconv.Itoa(c.Turns))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, d.stop()) }()
	fmt.Printf("The sokoban recipe with train.groups=%d and env.max_turns=%d, in groups of %d, in %s.\n", c.Groups, c.Turns, cfg.Train.GroupSize, c.cpuDtype)
	recipe, err := loader.Load("sokoban", nil)
	if err != nil {
		return nil, err
	}
	if full := recipe.Env.MaxTurns; c.Turns < full {
		fmt.Printf("Episodes share most in their first turns, so this ratio is higher than that of the recipe's own --turns %d.\n", full)
	}
	var valid samples
	for i := range c.repeats(2) {
		ours, err := d.ours.iterate()
		if err != nil {
			return nil, err
		}
		if len(ours.Updates) == 0 {
			return nil, errors.New("every episode had the same return, so there was no update to time: give --policy, or more --turns or --groups")
		}
		var theirs peerIteration
		if err := d.theirs.ask(map[string]any{"waves": waves(ours.Rounds, tokenizer), "updates": ours.Updates}, &theirs); err != nil {
			return nil, err
		}
		// Later on, rounding may have put a sequence on different sides of the narrow clip.
		if i == 0 && len(ours.Updates) == 1 {
			if err := agree("gradient norm", ours.Metrics.GradNorm, theirs.GradNorm, c.leeway(1e-2)); err != nil {
				return nil, err
			}
		}
		d.add(ours, theirs)
		valid = append(valid, ours.Metrics.ValidAction)
		describe(ours, theirs)
	}
	f, err := d.report("sokoban", "transformers")
	if err != nil {
		return nil, err
	}
	f["sokoban_turns"], f["sokoban_valid_replies"] = float64(c.Turns), valid.median()
	if valid.median() < leastValid {
		fmt.Println("These are NOT the replies of a cloned policy. Episodes that stand still share more than real ones, so the ratio flatters us: give --policy.")
	}
	return f, nil
}

func describe(it *iteration, theirs peerIteration) {
	played, prompt, reply := slices.Concat(it.Rounds...), 0, 0
	for _, t := range played {
		prompt, reply = prompt+len(t.Prompt), reply+len(t.Reply)
	}
	fmt.Printf("Rounds: %d. Turns played: %d (%.0f%% valid; mean prompt %d tokens, reply %d). Trained on: %d. Updates: %d. Gradient norm: ours %.4g, theirs %.4g.\n",
		len(it.Rounds), len(played), 100*it.Metrics.ValidAction, prompt/len(played), reply/len(played),
		len(slices.Concat(it.Updates...)), len(it.Updates), it.Metrics.GradNorm, theirs.GradNorm)
}

// clone returns the folder of a briefly cloned policy.
func (c *command) clone(ctx context.Context) (_ string, err error) {
	fmt.Printf("Cloning %s with %v, untimed.\n", c.Model, briefCloning)
	defer debug.FreeOSMemory()
	cfg, err := loader.Load("sokoban", append([]string{
		"model=" + c.Model, "threads=" + strconv.Itoa(c.Threads), "lora.rank=0", "train.iterations=0", "eval.tasks=1", "env.max_turns=" + strconv.Itoa(c.Turns),
	}, briefCloning...))
	if err != nil {
		return "", err
	}
	t, err := train.Prepare(ctx, train.Options{Config: cfg, Loader: loader, Dir: filepath.Join(c.scratch, "clone"), Report: silence{}})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	result, err := t.Run(ctx)
	if err != nil {
		return "", err
	}
	return result.Model, nil
}

var turnsTaken = regexp.MustCompile(`Turns taken: (\d+)`)

// waves cuts each round into the batches of a loop that steps all its episodes together: one for each turn number.
func waves(rounds [][]turn, tokenizer *hf.Tokenizer) (all [][]turn) {
	for _, round := range rounds {
		byTurn := map[int][]turn{}
		for _, t := range round {
			taken := 0
			if m := turnsTaken.FindStringSubmatch(tokenizer.Decode(t.Prompt, false)); m != nil {
				taken, _ = strconv.Atoi(m[1])
			}
			byTurn[taken] = append(byTurn[taken], t)
		}
		for _, taken := range slices.Sorted(maps.Keys(byTurn)) {
			all = append(all, byTurn[taken])
		}
	}
	return all
}
