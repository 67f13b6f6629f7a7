package report

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"arlarena/internal/study"
)

// looseRun is a run that no study made.
type looseRun struct {
	*study.Result
	dir      string
	settings map[string]string // all that tells its arm from another
	labels   study.Labels
}

// readRuns makes arms of the runs under dir: those whose configs differ only in the seed.
func (r *Report) readRuns(dir string) error {
	names, err := find(dir)
	if err != nil {
		return err
	}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	r.plan = &study.Plan{Name: filepath.Base(abs)}
	var runs []*looseRun
	for _, name := range names {
		if has(filepath.Join(dir, name), "study.json") {
			r.problems = append(r.problems, problem{name, "a study", "it has a report of its own"})
		} else if run := r.readLoose(dir, name); run != nil {
			runs = append(runs, run)
		}
	}
	if len(runs) == 0 && len(r.problems) > 0 {
		p := r.problems[0]
		return fmt.Errorf("%s holds no run that can be read (%s: %s: %s)", dir, p.dir, p.state, p.note)
	} else if len(runs) == 0 {
		return fmt.Errorf("%s holds no run and no study", dir)
	}
	r.label(runs)
	for _, run := range runs {
		r.place(run)
	}
	r.plan.Baseline = r.plan.UsualBaseline()
	if runs[0].dir == "." {
		r.readSingle(runs[0].Result)
	}
	return nil
}

func (r *Report) readLoose(dir, name string) *looseRun {
	result := study.ReadResult(filepath.Join(dir, name))
	if result.Folder == nil && result.State == study.Unreadable && !has(filepath.Join(dir, name), "run.json") {
		r.problems = append(r.problems, problem{name, "foreign", result.Note})
		return nil
	}
	if r.check(name, result); result.Config == nil || result.State == study.Unreadable {
		return nil
	}
	run := &looseRun{Result: result, dir: name, settings: maps.Clone(result.Config)}
	maps.DeleteFunc(run.settings, func(key, _ string) bool { return key == "seed" || study.Incidental(key) })
	if parent := result.Folder.Manifest.Parent; parent != nil && parent.Iteration > 0 {
		run.settings["from"] = strconv.Itoa(parent.Iteration)
	}
	run.labels = study.Labels{
		{Name: study.TaskLabel, Value: cmp.Or(run.settings["env.name"], "?")},
		{Name: study.MethodLabel, Value: cmp.Or(run.settings["method"], "?")},
	}
	return run
}

// label names the runs by as few keys as tell their configs apart, and notes the other keys that differ.
func (r *Report) label(runs []*looseRun) {
	tasks, keys := map[string][]*looseRun{}, map[string]bool{}
	for _, run := range runs {
		tasks[run.labels[0].Value] = append(tasks[run.labels[0].Value], run)
		for key := range run.settings {
			keys[key] = key != "method"
		}
	}
	// People vary dials and training keys more often than the rest, so those make the better names.
	rank := func(key string) int {
		section, _, _ := strings.Cut(key, ".")
		return -slices.Index([]string{"model", "train", "dials", "from"}, section)
	}
	ordered := slices.SortedFunc(maps.Keys(keys), func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
	for _, task := range slices.Sorted(maps.Keys(tasks)) {
		var unnamed []string
		for _, key := range ordered {
			if splits(tasks[task], key, func(run *looseRun) string { return run.labels.String() }) {
				for _, run := range tasks[task] {
					run.labels = append(run.labels, study.Label{Name: key, Value: cmp.Or(run.settings[key], "unset")})
				}
			} else if keys[key] && splits(tasks[task], key, func(*looseRun) string { return "" }) {
				unnamed = append(unnamed, key)
			}
		}
		if unnamed != nil {
			r.notes = append(r.notes, fmt.Sprintf("The arms of %s also differ in %s.", task, strings.Join(unnamed, ", ")))
		}
	}
}

// splits reports whether two runs of one class differ in key.
func splits(runs []*looseRun, key string, class func(*looseRun) string) bool {
	values := map[string]string{}
	for _, run := range runs {
		if value, seen := values[class(run)]; seen && value != run.settings[key] {
			return true
		}
		values[class(run)] = run.settings[key]
	}
	return false
}

// place adds a run to its arm. A repeat of a seed is no new evidence, so only one run of each counts.
func (r *Report) place(run *looseRun) {
	i := slices.IndexFunc(r.arms, func(a *arm) bool { return a.Labels.Same(run.labels) })
	if i < 0 {
		i = len(r.arms)
		r.plan.Arms = append(r.plan.Arms, &study.Arm{Labels: run.labels})
		r.arms = append(r.arms, &arm{Arm: r.plan.Arms[i]})
	}
	a := r.arms[i]
	seed, _ := strconv.ParseUint(run.Config["seed"], 10, 64) // without the key, the seed is 0
	switch at, repeated := slices.BinarySearch(a.Seeds, seed); {
	case !repeated:
		a.Seeds, a.runs = slices.Insert(a.Seeds, at, seed), slices.Insert(a.runs, at, run.Result)
	case a.runs[at].State != study.Finished:
		a.runs[at] = run.Result
	case run.State == study.Finished:
		r.problems = append(r.problems, problem{run.dir, "a repeat", "another run has the same config and seed"})
	}
}
