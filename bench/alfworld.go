package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"arlarena/env"
	"arlarena/internal/seed"
	"arlarena/internal/task/alfworld"
)

const (
	alfworldGames = 4 // in each repeat
	liveEpisodes  = 128
	// leastCPU is the shortest of our measurements, in seconds, since the clock ticks in hundredths.
	leastCPU = 0.25
)

// alfworldTurn is what an engine shows after a reset or a step.
type alfworldTurn struct {
	Observation string
	Actions     []string
	Success     bool
}

// alfworldTimes sums processor seconds over games.
type alfworldTimes struct{ reset, cachedReset, steps float64 }

// alfworldVsOfficial plays the same random episodes on both engines, one core each, and compares processor time.
func alfworldVsOfficial(ctx context.Context, c *command) (_ figures, err error) {
	data := os.Getenv("ARLARENA_DATA")
	if data == "" {
		fmt.Println("Skipped: set ARLARENA_DATA to a folder that holds alfworld/games-valid.tar.gz.")
		return nil, nil
	}
	if out, err := exec.CommandContext(ctx, "tar", "-xzf", filepath.Join(data, "alfworld", "games-valid.tar.gz"), "-C", c.scratch).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, out)
	}
	root := filepath.Join(c.scratch, "json_2.1.1")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	empty := liveMiB()
	source, err := openAlfworld(ctx, root)
	if err != nil {
		return nil, err
	}
	loaded := liveMiB() - empty
	live, err := liveEpisodesMiB(ctx, source)
	if err != nil {
		return nil, err
	}
	official, err := startAlfworld(ctx, c.scratch)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, official.stop()) }()

	var ours, theirs alfworldTimes
	games, steps := min(c.repeats(3)*alfworldGames, len(source.Tasks())), 0
	for _, i := range seed.Seed(0).Rand().Perm(len(source.Tasks()))[:games] {
		id := source.Tasks()[i].ID
		n, err := raceAlfworld(ctx, source, id, filepath.Join(root, id), official, &ours, &theirs)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		steps += n
	}
	fmt.Printf("%d validation games and %d random admissible steps, on which both sides agree. Processor time on one core.\n", games, steps)
	row := func(name string, ours, theirs float64, n int) []string {
		return []string{name, fmt.Sprintf("%.4f ms", 1e3*ours/float64(n)), fmt.Sprintf("%.0f ms", 1e3*theirs/float64(n)), fmt.Sprintf("%.0f×", theirs/ours)}
	}
	printTable([]string{"", "arlarena", official.name, "ratio"},
		row("step, with its admissible commands", ours.steps, theirs.steps, steps),
		row("reset, with nothing cached: read the file, compile its domain, grammar and problem", ours.reset, theirs.reset, games),
		row("reset of a loaded game (the official engine loads it again)", ours.cachedReset, theirs.reset, games))
	fmt.Printf("%d live episodes add %.1f MiB of heap to the %.1f MiB of %d loaded games.\n", liveEpisodes, live, loaded, len(source.Tasks()))
	return figures{
		"alfworld_step_ratio": theirs.steps / ours.steps, "alfworld_reset_ratio": theirs.reset / ours.reset,
		"alfworld_cached_reset_ratio": theirs.reset / ours.cachedReset, "alfworld_128_episodes_mib": live,
	}, nil
}

func openAlfworld(ctx context.Context, path string) (env.Source, error) {
	return alfworld.Kind.Defaults().Open(ctx, env.Settings{Data: path, MaxTurns: alfworld.Kind.MaxTurns, History: alfworld.Kind.History})
}

func startAlfworld(ctx context.Context, scratch string) (*peer, error) {
	install := exec.CommandContext(ctx, "conformance/venv", "alfworld-official", "conformance/alfworld/requirements.txt")
	install.Stderr = os.Stderr
	python, err := install.Output()
	if err != nil {
		return nil, fmt.Errorf("installing the official ALFWorld: %w", err)
	}
	cmd := exec.CommandContext(ctx, strings.TrimSpace(string(python)), "conformance/alfworld/official.py")
	cmd.Env = append(os.Environ(), "ALFWORLD_DATA="+scratch, "OMP_NUM_THREADS=1")
	return start("the official ALFWorld", cmd)
}

// wander plays random admissible commands to the end of an episode, and leaves it open.
func wander(ctx context.Context, source env.Source, id string) (e env.Episode, actions []string, turns []alfworldTurn, err error) {
	var step env.Step
	e, step.Observation, err = source.Start(ctx, id, 0)
	for random := seed.Seed(0).For(id).Rand(); err == nil; {
		if turns = append(turns, alfworldTurn{step.Text, step.Actions, step.Success}); step.Done {
			break
		}
		actions = append(actions, step.Actions[random.IntN(len(step.Actions))])
		step, err = e.Step(ctx, actions[len(actions)-1])
	}
	return e, actions, turns, err
}

// raceAlfworld adds one game's times to both sides, and returns its steps.
func raceAlfworld(ctx context.Context, source env.Source, id, path string, official *peer, ours, theirs *alfworldTimes) (int, error) {
	_, actions, turns, err := wander(ctx, source, id)
	if err != nil {
		return 0, err
	}
	var answer struct {
		Turns []alfworldTurn
		Reset float64 `json:"reset_seconds"`
		Steps float64 `json:"step_seconds"`
	}
	if err := official.ask(map[string]any{"game": path, "actions": actions}, &answer); err != nil {
		return 0, err
	}
	if !slices.EqualFunc(turns, answer.Turns, func(a, b alfworldTurn) bool {
		return a.Observation == b.Observation && a.Success == b.Success && slices.Equal(a.Actions, b.Actions)
	}) {
		return 0, errors.New("the two sides played different episodes")
	}
	theirs.reset, theirs.steps = theirs.reset+answer.Reset, theirs.steps+answer.Steps
	play := func(source env.Source, id string, actions []string) error {
		e, _, err := source.Start(ctx, id, 0)
		for i := 0; i < len(actions) && err == nil; i++ {
			_, err = e.Step(ctx, actions[i])
		}
		return err
	}
	return len(actions), errors.Join(
		addCPU(&ours.steps, func() error { return play(source, id, actions) }), // with a reset, which counts against us
		addCPU(&ours.cachedReset, func() error { return play(source, id, nil) }),
		addCPU(&ours.reset, func() error {
			fresh, err := openAlfworld(ctx, path)
			if err != nil {
				return err
			}
			return play(fresh, filepath.Base(path), nil)
		}))
}

// addCPU adds the processor time of one call, garbage collection included, to a sum.
func addCPU(sum *float64, f func() error) error {
	began, err := cpuSeconds()
	now, calls := began, 0
	for err == nil && now-began < leastCPU {
		for n := calls/2 + 1; n > 0 && err == nil; n-- {
			calls++
			err = f()
		}
		if err == nil {
			now, err = cpuSeconds()
		}
	}
	*sum += (now - began) / float64(calls)
	return err
}

func cpuSeconds() (float64, error) {
	stat, err := os.ReadFile("/proc/self/stat")
	if err != nil {
		return 0, fmt.Errorf("this benchmark needs Linux: %w", err)
	}
	const userField, ticksPerSecond = 11, 100
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	user, userErr := strconv.ParseFloat(fields[userField], 64)
	system, systemErr := strconv.ParseFloat(fields[userField+1], 64)
	return (user + system) / ticksPerSecond, errors.Join(userErr, systemErr)
}

// liveEpisodesMiB measures episodes of different games, each after its last turn, when its state is largest.
func liveEpisodesMiB(ctx context.Context, source env.Source) (float64, error) {
	before := liveMiB()
	var episodes []env.Episode
	for _, task := range source.Tasks()[:liveEpisodes] {
		e, _, _, err := wander(ctx, source, task.ID)
		if err != nil {
			return 0, err
		}
		episodes = append(episodes, e)
	}
	defer runtime.KeepAlive(episodes)
	return liveMiB() - before, nil
}

func liveMiB() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}
