package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"arlarena/internal/study"
)

// looseRun is a run that no study made.
type looseRun struct {
	*study.Result
	*study.Loose
	dir string
}

// readRuns makes arms of the runs under dir: those whose configs differ only in the seed.
func (r *Report) readRuns(dir string) error {
	names, err := study.Find(dir, false)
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
		if study.Has(filepath.Join(dir, name), "study.json") {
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
	loose := make([]*study.Loose, len(runs))
	for i, run := range runs {
		loose[i] = run.Loose
	}
	r.notes = append(r.notes, study.LabelLoose(loose)...)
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
	if result.Folder == nil && result.State == study.Unreadable && !study.Has(filepath.Join(dir, name), "run.json") {
		r.problems = append(r.problems, problem{name, "foreign", result.Note})
		return nil
	}
	if r.check(name, result); result.Config == nil || result.State == study.Unreadable {
		return nil
	}
	return &looseRun{Result: result, Loose: study.NewLoose(result.Folder.Manifest, result.Config), dir: name}
}

// place adds a run to its arm. A repeat of a seed is no new evidence, so only one run of each counts.
func (r *Report) place(run *looseRun) {
	i := slices.IndexFunc(r.arms, func(a *arm) bool { return a.Labels.Same(run.Labels) })
	if i < 0 {
		i = len(r.arms)
		r.plan.Arms = append(r.plan.Arms, &study.Arm{Labels: run.Labels})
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
