package study

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"arlarena/env"
	"arlarena/internal/config"
	"arlarena/internal/engine"
	"arlarena/internal/engine/native"
	"arlarena/internal/results"
	"arlarena/internal/task/sokoban"
	"arlarena/recipes"
)

// loader has Sokoban stand in for the other tiny tasks.
var loader = func() config.Loader {
	files := fstest.MapFS{}
	for name, from := range map[string]string{"sokoban-tiny": "sokoban-tiny", "sokoban-collapse": "sokoban-collapse", "alfworld-tiny": "sokoban-tiny", "webshop-tiny": "sokoban-tiny", "search-tiny": "sokoban-tiny", "math-tiny": "sokoban-tiny", "search-smollm2": "sokoban-tiny"} {
		data, _ := fs.ReadFile(recipes.FS, from+".yaml")
		files[name+".yaml"] = &fstest.MapFile{Data: data}
	}
	return config.Loader{Envs: []env.Kind{sokoban.Kind}, Engines: []engine.Kind{native.Kind}, Recipes: files}
}()

func parse(text string, overrides ...string) (*Study, error) {
	s := &Study{Plan: results.Plan{Format: results.Format}, loader: loader, setups: map[*results.Arm][]*variant{}}
	return s, s.parse("s.yaml", text, overrides)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestArms(t *testing.T) {
	s, err := parse(`
tasks: sokoban-tiny
methods: [gspo, grpo]
set: &shared {train: {groups: 3, lr: 1}}
parts:
  - vary: {train: {lr: [1e-4]}, size: {big: {<<: *shared, train: {groups: 9}}, "a/b": }}
  - {methods: sampo, seeds: [7], set: {train.groups: 5}}
`, "train.passes=6")
	must(t, err)
	var got []string
	for _, a := range s.Arms {
		c := s.setups[a][0].cfg
		got = append(got, fmt.Sprint(a.Dir, a.Seeds, c.Train.LR, c.Train.Groups, c.Train.Passes, s.BaselineOf(a)))
	}
	want := []string{
		"runs/sokoban-tiny/gspo,train.lr=1e-4,size=big[0 1 2] 0.0001 9 6 1",
		"runs/sokoban-tiny/grpo,train.lr=1e-4,size=big[0 1 2] 0.0001 9 6 1",
		"runs/sokoban-tiny/gspo,train.lr=1e-4,size=a_b-" + digest("gspo,train.lr=1e-4,size=a/b") + "[0 1 2] 0.0001 3 6 3",
		"runs/sokoban-tiny/grpo,train.lr=1e-4,size=a_b-" + digest("grpo,train.lr=1e-4,size=a/b") + "[0 1 2] 0.0001 3 6 3",
		"runs/sokoban-tiny/sampo[7] 1 5 6 -1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

var badStudies = map[string]string{
	"method: grpo":                                                "s.yaml:2: unknown key method; a study has about, tasks, methods",
	"methods:\n- grpo\n- sampoo":                                  `s.yaml:4: unknown method "sampoo" (did you mean sampo?)`,
	"methods: [grpo, grpo]":                                       "the arm sokoban-tiny, grpo is there twice",
	"methods: {grpo: {kl_coef: 0}}":                               "s.yaml:2: methods: a single value belongs here",
	"set:\n  train:\n    lrr: 1":                                  "s.yaml:4: unknown key train.lrr; did you mean train.lr?",
	"set: {seed: 1}":                                              "s.yaml:2: a study sets seed itself",
	"set: [a]":                                                    `s.yaml:2: set must be made of "key: value" lines`,
	"vary:\n  train.lr:\n  - 1e-4\n  - fast":                      `s.yaml:5: train.lr is "fast"`,
	"vary: {x: {a: {}, b: {train.group_size: 1}}}":                "s.yaml:2: train.group_size is 1, so the filter",
	"vary: {train.lr: []}":                                        "s.yaml:2: train.lr has no values",
	"vary: {method: [grpo]}":                                      "list methods at the top",
	"seeds: 0":                                                    "s.yaml:2: seeds: there must be at least one",
	"seeds: [1, 1]":                                               "s.yaml:2: seeds must be a count",
	"seeds: 99999999999":                                          "at most 10000 runs",
	"seeds: 6000\nmethods: [grpo, gspo]":                          "at most 10000 runs",
	"parts: [{tasks: [sokoban-tyny]}]":                            `s.yaml:2: unknown recipe "sokoban-tyny"`,
	"baseline: grpo":                                              `s.yaml:2: no arm has method "grpo"; the choices are sampo`,
	"tune: {grid: {train.lr: [1e-4]}}":                            "at least two candidates",
	"tune: {grid: {train.lr: [1e-4, 2]}}":                         "s.yaml:2: train.lr is 2",
	"tune: {grid: {eval.tasks: [1, 2]}}":                          "eval.tasks cannot be tuned",
	"tune: {grid: {train.lr: [0, 1]}, seeds: [2]}":                "seed 2 is reported on",
	"tune: {grid: {train.lr: [0, 1]}, split: valid}":              "eval.split must name another split",
	"findings: [{of: sampo}]":                                     "needs a claim",
	"findings: [{claim: x}]":                                      "a contrast needs arms",
	"findings: [{claim: x, of: {size: 1}}]":                       `no arm has the label "size"`,
	"findings: [{claim: x, of: sampo, measure: win}]":             `unknown measure "win"`,
	"findings: [{claim: x, of: sampo, above: much}]":              "above must be a number",
	"about: &a [*a]":                                              "at most 20000 items",
	"about: " + strings.Repeat("[", 99) + strings.Repeat("]", 99): "nested at most 32 deep",
	"about: x\nabout: y":                                          "s.yaml:3: about is already given at s.yaml:2",
	"---\nabout: x":                                               "s.yaml:3: a second YAML document",

	"tune: {grid: {train.lr: [0, 1]}, methods: {gspo: }}":                                                   `no arm has method "gspo"`,
	"methods: [grpo, gspo]\ntune: {grid: {train.lr: [0, 1]}, methods: {gspo: {dials.eps_high: [1, 2, 3]}}}": "same budget, but grpo has 2 candidates and gspo has 3",
}

func TestBadStudiesNameTheLineAndCause(t *testing.T) {
	for text, want := range badStudies {
		if _, err := parse("tasks: [sokoban-tiny]\n" + text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzStudy(f *testing.F) {
	for text := range badStudies {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// Another task could be any file of this machine.
		if strings.Contains(text, "tasks") || strings.Contains(text, `\`) {
			return
		}
		if s, err := parse("tasks: [sokoban-tiny]\n" + text); err == nil {
			dir := t.TempDir()
			must(t, writeJSON(filepath.Join(dir, results.PlanFile), s.Plan))
			_, err := results.At(dir).Plan(".")
			must(t, err)
		}
	})
}

func TestAPartThatTunesLeavesTheNextUntuned(t *testing.T) {
	s, err := parse("tasks: sokoban-tiny\nparts:\n  - {methods: grpo, tune: {grid: {train.lr: [1e-4, 1e-3]}}}\n  - {methods: rloo}\n")
	must(t, err)
	if got := []int{len(s.Arms[0].Candidates), len(s.Arms[1].Candidates)}; got[0] != 2 || got[1] != 0 {
		t.Errorf("the arms have %v candidates", got)
	}
}

func TestPoorComparisonsAreWarnedOf(t *testing.T) {
	s, err := parse("tasks: [sokoban-tiny]\nvary: {x: {a: , b: , c: {eval.tasks: 5}}}")
	if got := strings.Join(s.Warnings, "\n"); err != nil || !strings.Contains(got, "the same config") || !strings.Contains(got, "differ in eval.tasks") {
		t.Error(got, err)
	}
}

func TestPaperComparesAtEqualUpdates(t *testing.T) {
	s, err := Load(loader, "paper", nil)
	must(t, err)
	runs, budgets := map[string]int{}, map[string][3]int{}
	for _, a := range s.Arms {
		runs[a.Labels.Get(results.TaskLabel)] += len(a.Seeds)
		c := s.setups[a][0].cfg
		perIteration := c.Train.Minibatches * c.Train.Passes
		task, budget := a.Labels.Get(results.TaskLabel), [3]int{c.Train.Iterations * perIteration, c.Train.Iterations * c.Train.Groups, c.Eval.Every * perIteration}
		if budgets[task] = cmp.Or(budgets[task], budget); budget != budgets[task] || perIteration == 0 || s.BaselineOf(a) < 0 {
			t.Errorf("%s has %v updates, groups and updates between evaluations; the task's first arm has %v", a.Labels, budget, budgets[task])
		}
	}
	if got := fmt.Sprint(runs, len(s.Findings), s.Warnings); got != "map[alfworld-tiny:12 sokoban-tiny:145 webshop-tiny:12] 8 []" {
		t.Error(got)
	}
}

func TestShardsCoverEveryRunOnceAndEvenly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, total := &results.Plan{}, 0
		if rapid.Bool().Draw(t, "tuned") {
			p.Tuning = &results.Tuning{}
		}
		for i, n := range rapid.SliceOfN(rapid.IntRange(1, 5), 1, 9).Draw(t, "seeds") {
			p.Arms, total = append(p.Arms, &results.Arm{Dir: fmt.Sprint(i), Seeds: []uint64{4, 0, 9, 1, 2}[:n]}), total+n
		}
		count, seen := rapid.IntRange(1, 12).Draw(t, "shards"), map[string]bool{}
		var sizes []int
		for i := range count {
			units := Shard{i + 1, count}.units(p)
			sizes = append(sizes, len(units))
			for _, u := range units {
				for _, seed := range u.seeds {
					seen[u.arm.RunDir(seed)] = true
					total--
				}
			}
		}
		for _, a := range p.Arms {
			if total != 0 || slices.Max(sizes) > slices.Min(sizes)+1 || slices.ContainsFunc(a.Seeds, func(s uint64) bool { return !seen[a.RunDir(s)] }) {
				t.Fatal(total, sizes, seen)
			}
		}
	})
}

func TestSlugsStayInTheFolderAndApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[./\\a_]{0,4}`))
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		if name := slug(a); !filepath.IsLocal(name) || filepath.Base(name) != name || name[0] == '.' || a != b && name == slug(b) {
			t.Fatal(name)
		}
	})
}

func TestShippedStudiesLoad(t *testing.T) {
	for _, source := range append(BuiltIn(), "../../examples/study/guard.yaml", "../../examples/study/tuned.yaml") {
		if s, err := Load(loader, source, nil); err != nil {
			t.Errorf("%s: %v", source, err)
		} else if s.Warnings != nil {
			t.Errorf("%s: %q", source, s.Warnings)
		}
	}
}
