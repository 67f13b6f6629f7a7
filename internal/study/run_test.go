package study

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"arlarena/internal/report"
	"arlarena/internal/results"
	"arlarena/internal/rundir"
	"arlarena/internal/train"
)

// With a word after "worker", the test binary is a study's child that crashes on any order with that word in it.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "worker" {
		os.Exit(m.Run())
	}
	in := bufio.NewReader(os.Stdin)
	line, _ := in.ReadString('\n')
	if len(os.Args) > 2 && strings.Contains(line, os.Args[2]) {
		panic("out of luck")
	}
	if err := Work(train.Options{Loader: loader, Report: &listener{}}, io.MultiReader(strings.NewReader(line), in), os.Stdout); err != nil {
		panic(err)
	}
}

const small = `
tasks: [sokoban-tiny]
seeds: [5]
set:
  env: {draws: 400, max_turns: 3}
  engine.tiny: {width: 32, ffn: 32, layers: 1}
  clone: {steps: 60, episodes: 60, batch: 8, lr: 1e-2, warmup: 5}
  train: {iterations: 2, groups: 4, passes: 1, warmup: 0}
  eval.tasks: 20
  methods.all.max_rounds: 2
`

// run skips Check, which only the estimate depends on.
func run(t *testing.T, dir, text string, crashOn ...string) (r *Runner, failed int) {
	t.Helper()
	s, err := parse(small + text)
	must(t, err)
	r = &Runner{Study: s, Dir: dir, Jobs: 2, Command: append([]string{os.Args[0], "worker"}, crashOn...), Report: &listener{}}
	must(t, r.Open())
	lock, err := r.Claim()
	must(t, err)
	defer lock.Close()
	if _, err := r.Claim(); err == nil {
		t.Error("the study was claimed twice")
	}
	failed, err = r.Run(t.Context())
	must(t, err)
	return r, failed
}

// essence is a run's last weights and optimiser, and its metrics but for cloning and the clock.
func essence(t *testing.T, dir string) (all []byte) {
	t.Helper()
	for _, name := range []string{"metrics.jsonl", "model/model.safetensors", "checkpoints/000002/engine/training.safetensors"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if must(t, err); name == "metrics.jsonl" {
			data = regexp.MustCompile(`\{"phase":"clone".*\n|"time":.*`).ReplaceAll(data, nil)
		}
		all = append(all, data...)
	}
	return all
}

func TestArmsShareACloneAndEqualRunsOfTheirOwn(t *testing.T) {
	dir := t.TempDir()
	r, failed := run(t, dir, `
parts:
  - methods: grpo
  - methods: ppo
    set:
      {guard: "off", rollout: {temperature: 0.7, start_turns: 1, grow_iterations: 2}, eval: {tasks: 7, temperature: 1}, checkpoint.every: 1,
       train: {groups: 3, group_size: 3, minibatch: 4, passes: 2, shuffle: false, shuffle_rewards: true, lr: 1e-3, critic_lr: 1e-3, warmup: 2, decay: 0}}
  - {methods: gspo, set: {train.beta2: 0.9}}
`)
	if len(r.starts) != 2 || failed > 0 {
		t.Fatalf("%d starts, %d failed", len(r.starts), failed)
	}
	for _, a := range r.Arms {
		cfg, err := loader.Load(a.Recipe, append(a.Keys, "seed=5", "threads=1"))
		must(t, err)
		own := t.TempDir()
		trainer, err := train.Prepare(t.Context(), train.Options{Config: cfg, Dir: own, Report: &listener{}})
		must(t, err)
		_, err = trainer.Run(t.Context())
		must(t, err)
		must(t, trainer.Close())
		if r.folder().Run(a.RunDir(5)).Manifest.Parent == nil || !bytes.Equal(essence(t, filepath.Join(dir, a.RunDir(5))), essence(t, own)) {
			t.Errorf("%s is no branch, or differs from a run of its own", a.Labels)
		}
	}
}

func TestACrashLosesOneRunWhichIsTriedAgain(t *testing.T) {
	dir := t.TempDir()
	const text = "methods: [grpo, gspo, rloo]"
	states := func(r *Runner) (all []string) {
		for _, a := range r.Arms {
			result := r.folder().Run(a.RunDir(5))
			all = append(all, string(result.State)+" "+result.Note)
		}
		return all
	}
	r, failed := run(t, dir, text, "train.iterations=0")
	if got := states(r); failed != 3 || !strings.HasPrefix(got[2], "failed cloning failed: its process crashed") {
		t.Fatal(failed, got)
	}
	r, failed = run(t, dir, text, "method=gspo")
	log, _ := os.ReadFile(filepath.Join(dir, r.Arms[1].RunDir(5)+logSuffix))
	if got := fmt.Sprint(states(r)); failed != 1 || got != "[finished  failed its process crashed or was killed (exit status 2) finished ]" || !bytes.Contains(log, []byte("out of luck")) {
		t.Fatal(failed, got)
	}
	// Had the start or the finished run been done again, they would crash now.
	if r, failed = run(t, dir, text, "method=grpo"); failed > 0 || r.behind != 2 || states(r)[1] != "finished " {
		t.Fatal(failed, states(r))
	}
}

func TestTuningChoosesOnSomeTasksAndReportsOnOthers(t *testing.T) {
	dir := t.TempDir()
	r, failed := run(t, dir, "methods: grpo\ntune: {grid: {train.lr: [1e-4, 2e-4, 3e-4]}}", "train.lr=3e-4")
	a := r.Arms[0]
	if chosen, err := r.folder().Chosen(a); failed != 1 || chosen < 0 || chosen == 2 || err != nil {
		t.Fatal(failed, chosen, err)
	}

	// The first candidate is made to win only the reported tasks, and the second only the others.
	choosing := results.Chooses
	rig := func(name string, wins func(task string) bool) {
		run, err := rundir.Resume(filepath.Join(dir, name))
		must(t, err)
		defer run.Close()
		outcomes, err := run.Outcomes(2)
		must(t, err)
		for i := range outcomes {
			if outcomes[i].Successes = 0; wins(outcomes[i].Task) {
				outcomes[i].Successes = 1
			}
		}
		must(t, run.WriteOutcomes(2, outcomes))
	}
	rig(a.TrialDir(0, firstTuningSeed), func(task string) bool { return !choosing(task) })
	rig(a.TrialDir(1, firstTuningSeed), choosing)
	must(t, os.Remove(filepath.Join(dir, a.ChoiceFile())))
	must(t, os.RemoveAll(filepath.Join(dir, a.RunDir(5))))
	r, _ = run(t, dir, "methods: grpo\ntune: {grid: {train.lr: [1e-4, 2e-4, 3e-4]}}", "train.lr=3e-4")
	rig(a.RunDir(5), choosing)
	if result := r.folder().Reported(&r.Plan, r.folder().Run(a.RunDir(5))); result.Config["train.lr"] != "0.0002" || result.Measure("success") != 0 {
		t.Errorf("train.lr is %s, and success %v", result.Config["train.lr"], result.Measure("success"))
	}

	s, err := parse(small + "methods: grpo\ntune: {grid: {train.lr: [1e-4, 2e-4]}}")
	must(t, err)
	if err := (&Runner{Study: s, Dir: dir}).Open(); err == nil || !strings.Contains(err.Error(), "tuned in another way") {
		t.Errorf("another grid gave %v", err)
	}
}

func TestTuningOnASplitOfItsOwn(t *testing.T) {
	s, err := parse(small+"tune: {grid: {train.lr: [1e-4, 2e-4]}, split: valid}", "eval.split=test")
	must(t, err)
	r := &Runner{Study: s, Dir: t.TempDir()}
	must(t, r.Open())
	for _, j := range r.ahead() {
		o, err := r.order(j, 1)
		must(t, err)
		cfg, err := loader.Load(o.Source, o.Keys)
		if must(t, err); (cfg.Eval.Split == "valid") != (cfg.Seed == firstTuningSeed) {
			t.Errorf("%s is scored on %s", j.dir, cfg.Eval.Split)
		}
	}
}

func TestAMethodThatDoesNotSuitIsNotApplicable(t *testing.T) {
	s, err := parse(small + `
methods: [igpo, grpo, opd] # the first to need a start is one that cannot run
findings: [{claim: it helps, of: igpo, minus: grpo}]
tune: {split: valid}
parts:
  - {tune: {grid: {train.lr: [1e-4, 1e-3]}}, set: {eval.split: test}}
  - {methods: rloo, tune: false}
`)
	must(t, err)
	r := &Runner{Study: s, Dir: t.TempDir(), Jobs: 2, Command: []string{os.Args[0], "worker"}, Report: &listener{}}
	must(t, errors.Join(r.Open(), r.Check(t.Context())))
	lock, err := r.Claim()
	must(t, err)
	defer lock.Close()
	failed, err := r.Run(t.Context())
	must(t, err)
	for i, want := range []string{"not applicable it needs a gold answer", "finished ", "not applicable it needs a teacher (dials.teacher)", "finished "} {
		if run := r.folder().Run(r.Arms[i].RunDir(5)); failed > 0 || string(run.State)+" "+run.Note != want || exists(r.path(r.Arms[i].TrialDir(0, 1000))) != (i == 1) {
			t.Errorf("%d failed, and %s is %s: %s", failed, r.Arms[i].Labels, run.State, run.Note)
		}
	}
	read, err := report.Read(r.Dir, "")
	must(t, err)
	if text := read.Text(); !regexp.MustCompile(`igpo +– +– +not applicable +–(?s:.*)it helps: not applicable(?s:.*)finished: 2 of 2`).MatchString(text) {
		t.Errorf("the report is\n%s", text)
	}
}
