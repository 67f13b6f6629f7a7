// Package report turns a study, a folder of runs or one run into tables and curves, with intervals.
//
// A report depends on the runs' results alone: not on the clock, the machine or where the folder is.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"arlarena/internal/rundir"
	"arlarena/internal/study"
)

// Report is what a folder's runs come to.
type Report struct {
	plan     *study.Plan
	arms     []*arm // as in the plan
	problems []problem
	tuning   *table
	single   *table // before and after, if the folder is one run
	notes    []string
}

// problem is a folder that is not counted.
type problem struct {
	dir         string
	state, note string
}

// Read reads a study, a run, or any folder that has runs in it. A baseline is a method, or label=value words with
// commas between; "" is the study's own.
func Read(dir, baseline string) (*Report, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; a report is made from a study's folder, a folder of runs or a run", dir)
	}
	r := &Report{}
	var err error
	switch r.plan, err = study.ReadPlan(dir); {
	case errors.Is(err, fs.ErrNotExist):
		err = r.readRuns(dir)
	case err == nil:
		err = r.readStudy(dir)
	}
	if err != nil {
		return nil, err
	}
	if baseline != "" {
		if err := r.setBaseline(baseline); err != nil {
			return nil, fmt.Errorf("--baseline: %w", err)
		}
	}
	for _, a := range r.arms {
		if i := r.plan.BaselineOf(a.Arm); i >= 0 {
			a.baseline = r.arms[i]
		}
	}
	r.noteMixtures()
	return r, nil
}

func (r *Report) setBaseline(text string) error {
	r.plan.Baseline = nil
	for word := range strings.SplitSeq(text, ",") {
		name, value, named := strings.Cut(strings.TrimSpace(word), "=")
		if !named {
			name, value = study.MethodLabel, name
		}
		label := study.Label{Name: name, Value: value}
		if err := r.plan.CheckLabel(label); err != nil {
			return err
		}
		r.plan.Baseline = append(r.plan.Baseline, label)
	}
	return nil
}

func (r *Report) readStudy(dir string) error {
	known := map[string]bool{study.StartsDir: true}
	expect := func(run string) {
		for ; run != "."; run = path.Dir(run) {
			known[run] = true
		}
	}
	for _, planned := range r.plan.Arms {
		a := &arm{Arm: planned}
		for _, seed := range a.Seeds {
			a.runs = append(a.runs, r.plan.ReadRun(dir, planned, seed))
			r.check(a.RunDir(seed), a.runs[len(a.runs)-1])
			expect(a.RunDir(seed))
		}
		for i := range a.Candidates {
			for _, seed := range r.plan.Tuning.Seeds {
				expect(a.TrialDir(i, seed))
			}
		}
		r.arms = append(r.arms, a)
	}
	if r.plan.Tuning != nil {
		r.readTuning(dir)
	}
	found, err := study.Find(dir, false)
	for _, name := range found {
		if !known[name] && !strings.HasPrefix(name, study.StartsDir+"/") {
			r.problems = append(r.problems, problem{name, "foreign", "not part of this study"})
		}
	}
	return err
}

// check lists a run that did not finish.
func (r *Report) check(dir string, run *study.Result) {
	if run.State != study.Finished {
		r.problems = append(r.problems, problem{dir, string(run.State), run.Note})
	}
}

func (r *Report) readTuning(dir string) {
	t := r.plan.Tuning
	on := "one half of the evaluation tasks, and all other figures on the other half"
	if t.Split != "" {
		on = "the " + t.Split + " split, which no other figure uses"
	}
	r.tuning = &table{
		Header: []string{"arm", "candidate", "success", "tokens", "chosen"}, Left: 2,
		Caption: fmt.Sprintf("Candidates are scored on %s. The seeds of tuning, %v, are not reported on either.", on, t.Seeds),
	}
	for _, a := range r.arms {
		chosen, err := a.Chosen(dir)
		if err != nil {
			r.problems = append(r.problems, problem{a.Dir, string(study.Unreadable), "its choice.json is damaged, or names no candidate"})
		}
		for i, keys := range a.Candidates {
			runs, success := r.plan.ReadTrial(dir, a.Arm, i)
			tokens, mark := 0.0, ""
			for k, run := range runs {
				tokens += run.Measure("tokens")
				r.check(a.TrialDir(i, t.Seeds[k]), run)
			}
			if i == chosen {
				a.chosen, mark = strings.Join(keys, " "), "yes"
			}
			r.tuning.add(plain(a.Labels.String()), plain(strings.Join(keys, " ")), plain(percent(success)), plain(count(tokens)), plain(mark))
		}
	}
}

// noteMixtures warns of runs that are compared, but were not made alike.
func (r *Report) noteMixtures() {
	differ := func(what string, of func(rundir.Manifest) string) {
		for _, a := range r.arms {
			values := map[string]bool{}
			for _, run := range slices.Concat(a.runs, cmp.Or(a.baseline, a).runs) {
				if run.State == study.Finished {
					values[of(run.Folder.Manifest)] = true
				}
			}
			if len(values) > 1 {
				r.notes = append(r.notes, fmt.Sprintf("Some runs that are compared differ in their %s; the first are those of %s.", what, a.Labels))
				return
			}
		}
	}
	differ("tasks", func(m rundir.Manifest) string { return m.Data })
	differ("build of arlarena", func(m rundir.Manifest) string { return m.Build })
}

// Files are the names of what [Report.Write] writes.
var Files = []string{"report.html", "report.md", "report.csv", "report.tex", "report.svg"}

// Write puts the report's files in dir.
func (r *Report) Write(dir string) error {
	d := r.document()
	page, err := d.html()
	if err != nil {
		return err
	}
	for i, text := range []string{page, d.markdown(), r.csv(), d.latex(), sheet(d.panels())} {
		if err := rundir.WriteFile(filepath.Join(dir, Files[i]), []byte(text)); err != nil {
			return err
		}
	}
	return nil
}

// Text is the report for a terminal.
func (r *Report) Text() string { return r.document().text() }
