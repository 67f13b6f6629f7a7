package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// twoThreadsVsOne times the single-turn iteration on two threads, and on one that cannot leave its core.
func twoThreadsVsOne(ctx context.Context, c *command) (_ figures, err error) {
	allowed, err := processStatus(os.Getpid(), "Cpus_allowed_list")
	if err != nil {
		return nil, err
	}
	core := allowed[:strings.IndexAny(allowed+",", ",-")]
	if core == allowed {
		fmt.Println("Not run: there is only one core.")
		return nil, nil
	}
	two, err := c.startTrainer(ctx, nil, 2, wordsRecipe, "model="+c.Model)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, two.stop()) }()
	one, err := c.startTrainer(ctx, []string{"taskset", "--cpu-list", core}, 1, wordsRecipe, "model="+c.Model)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, one.stop()) }()
	fmt.Printf("%s: the single-turn iteration.\n", c.Model)
	var times contest
	for i := range 1 + c.repeats(3) {
		fast, err := two.iterate()
		if err != nil {
			return nil, err
		}
		slow, err := one.iterate()
		if err != nil {
			return nil, err
		}
		if err := agree("gradient norm", fast.Metrics.GradNorm, slow.Metrics.GradNorm, 0); err != nil {
			return nil, err
		}
		if i > 0 { // the first iteration also waits for the system to hand over the optimiser's memory
			times.add(fast.seconds(), slow.seconds())
		}
	}
	printTable([]string{"", "two threads", "one, on core " + core, "ratio"}, times.row("whole iteration"))
	return figures{"two_threads_vs_one": times.ratio()}, nil
}

// cost is what the first iteration of a new process takes.
type cost struct{ seconds, gib samples }

func (k cost) row(name string) []string {
	return []string{name, k.seconds.seconds(), gibibytes(k.gib.median())}
}

// costs measures variants of the single-turn iteration in turn, each given by its overrides.
func (c *command) costs(ctx context.Context, variants ...[]string) ([]cost, error) {
	all := make([]cost, len(variants))
	for range c.repeats(1) {
		for i, overrides := range variants {
			cfg, err := loader.Load(wordsRecipe, overrides)
			if err != nil {
				return nil, err
			}
			p, err := c.startTrainer(ctx, nil, c.Threads, wordsRecipe, overrides...)
			if err != nil {
				return nil, err
			}
			it, err := p.iterate()
			gib, memoryErr := p.peakGiB()
			if err := errors.Join(err, memoryErr, p.stop()); err != nil {
				return nil, err
			}
			if _, err := wordsPrompts(it, cfg); err != nil {
				return nil, err
			}
			all[i] = cost{append(all[i].seconds, it.seconds()), append(all[i].gib, gib)}
		}
	}
	return all, nil
}

// scaling measures time and memory against the number of episodes, and against the context.
func scaling(ctx context.Context, c *command) (figures, error) {
	fmt.Printf("%s: the single-turn iteration, with an update for each group of 8.\n", c.Model)
	groups := func(n string) []string {
		return []string{"model=" + c.Model, "train.groups=" + n, "train.minibatches=" + n}
	}
	k, err := c.costs(ctx, groups("1"), groups("10"))
	if err != nil {
		return nil, err
	}
	time, memory := k[1].seconds.median()/k[0].seconds.median(), k[1].gib.median()/k[0].gib.median()
	printTable([]string{"episodes", "time", "peak memory"}, k[0].row("8"), k[1].row("80"),
		[]string{"ratio", fmt.Sprintf("%.2f×", time), fmt.Sprintf("%.2f×", memory)})

	fmt.Println("A random Qwen3 of width 256 with 4 layers: one group of 8, whose prompt and reply fill the context.")
	contexts := []int{1024, 2048, 4096, 8192}
	var variants [][]string
	for _, n := range contexts {
		variants = append(variants, []string{
			"model=tiny", "engine.tiny.width=256", "engine.tiny.layers=4", "engine.tiny.ffn=768", "engine.tiny.context=8192", "train.groups=1",
			"env.count=" + strconv.Itoa(n), "rollout.max_tokens=32", "rollout.max_prompt_tokens=" + strconv.Itoa(n-32),
		})
	}
	if k, err = c.costs(ctx, variants...); err != nil {
		return nil, err
	}
	rows := [][]string{{"context", "time", "peak memory"}}
	for i, n := range contexts {
		rows = append(rows, k[i].row(strconv.Itoa(n)))
	}
	printTable(rows...)
	growth := k[3].gib.median() / k[2].gib.median()
	fmt.Printf("The last doubling of the context takes %.2f× the memory; linear growth gives at most 2.\n", growth)
	return figures{"time_at_10x_episodes": time, "memory_at_10x_episodes": memory, "memory_at_2x_context": growth}, nil
}

// qwen3Memory measures the single-turn iteration on a larger model, within a memory budget.
func qwen3Memory(ctx context.Context, c *command) (figures, error) {
	tokenizer, err := c.modelDir(ctx)
	if err != nil {
		return nil, err
	}
	model := filepath.Join(c.scratch, "qwen3")
	if out, err := exec.CommandContext(ctx, os.Getenv("PYTHON"), "bench/qwen3.py", tokenizer, model).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("qwen3.py: %w\n%s", err, out)
	}
	fmt.Println("A random model of Qwen3-0.6B's shape: the single-turn iteration.")
	k, err := c.costs(ctx, []string{"model=" + model, "lora.rank=16", "engine.memory_mb=6144"}, []string{"model=" + model, "engine.memory_mb=16384"})
	if err != nil {
		return nil, err
	}
	printTable([]string{"", "time", "peak memory"}, k[0].row("LoRA of rank 16, a budget of 6 GiB"), k[1].row("all weights, a budget of 16 GiB"))
	return figures{"qwen3_lora_gib": k[0].gib.median(), "qwen3_full_gib": k[1].gib.median()}, nil
}
