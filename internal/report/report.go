// Package report turns a study, a folder of runs or one run into tables and curves, with intervals.
//
// A report depends on the runs' results alone, and not on the machine or where the folder is. Only report-time.svg, and a
// comparison that is asked for at equal time, depend on the clock.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"arlarena/internal/results"
)

// Report is what a folder's runs come to.
type Report struct {
	// Equal is the measure under which runs that spent different amounts are compared.
	Equal string

	folder   *results.Folder
	plan     *results.Plan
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
	folder, err := results.Open(dir)
	if err != nil {
		return nil, err
	}
	c, err := folder.Read()
	if err != nil {
		return nil, err
	}
	r := &Report{Equal: results.AtEqualTokens, folder: folder, plan: c.Plan, notes: c.Notes}
	if r.readArms(c); r.arms == nil && r.problems == nil {
		return nil, fmt.Errorf("%s holds no run and no study", dir)
	} else if r.arms == nil {
		p := r.problems[0]
		return nil, fmt.Errorf("%s holds no run that can be read (%s: %s: %s)", dir, p.dir, p.state, p.note)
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
	r.noteUnlogged()
	return r, nil
}

func (r *Report) setBaseline(text string) error {
	r.plan.Baseline = nil
	for word := range strings.SplitSeq(text, ",") {
		name, value, named := strings.Cut(strings.TrimSpace(word), "=")
		if !named {
			name, value = results.MethodLabel, name
		}
		label := results.Label{Name: name, Value: value}
		if err := r.plan.CheckLabel(label); err != nil {
			return err
		}
		r.plan.Baseline = append(r.plan.Baseline, label)
	}
	return nil
}

func (r *Report) readArms(c *results.Contents) {
	for _, planned := range c.Arms {
		a := &arm{Arm: planned}
		for _, run := range c.Runs[planned] {
			run = r.folder.Reported(c.Plan, run)
			a.runs = append(a.runs, run)
			r.check(run)
		}
		if why := a.unsuited(); why != "" {
			r.problems = append(r.problems, problem{a.Dir, string(results.NotApplicable), why})
		}
		if c.IsStudy || slices.ContainsFunc(a.runs, func(run *results.Run) bool { return run.State != results.Unreadable }) {
			r.arms = append(r.arms, a)
		}
	}
	r.plan.Arms = nil
	for _, a := range r.arms {
		r.plan.Arms = append(r.plan.Arms, a.Arm)
	}
	if c.Tuning != nil {
		r.readTuning()
	}
	for _, other := range c.Others {
		r.problems = append(r.problems, problem{other.ID, string(other.State), other.Note})
	}
	for _, study := range c.Studies {
		r.problems = append(r.problems, problem{study.Dir, "a study", "it has a report of its own"})
	}
	if len(r.arms) == 1 && r.arms[0].runs[0].ID == "." {
		r.readSingle(r.arms[0].runs[0])
	}
}

// check lists a run that did not finish.
func (r *Report) check(run *results.Run) {
	if run.State != results.Finished && run.State != results.NotApplicable {
		r.problems = append(r.problems, problem{run.ID, string(run.State), run.Note})
	}
}

func (r *Report) readTuning() {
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
		if a.unsuited() != "" {
			continue
		}
		chosen, err := r.folder.Chosen(a.Arm)
		if err != nil {
			r.problems = append(r.problems, problem{a.Dir, string(results.Unreadable), "its choice.json is damaged, or names no candidate"})
		}
		for i, keys := range a.Candidates {
			runs, success := r.folder.Trial(r.plan, a.Arm, i)
			tokens, mark := 0.0, ""
			for _, run := range runs {
				tokens += run.Measure("tokens")
				r.check(run)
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
	differ := func(what string, of func(*results.Run) string) {
		for _, a := range r.arms {
			values := map[string]bool{}
			for _, run := range slices.Concat(a.runs, cmp.Or(a.baseline, a).runs) {
				if run.State == results.Finished {
					values[of(run)] = true
				}
			}
			if len(values) > 1 {
				r.notes = append(r.notes, fmt.Sprintf("Some runs that are compared differ in their %s; the first are those of %s.", what, a.Labels))
				return
			}
		}
	}
	differ("evaluation split", func(run *results.Run) string { return run.Config["eval.split"] })
	differ("tasks", func(run *results.Run) string { return run.Manifest.Data })
	for _, a := range r.arms {
		runs := a.finished()
		if slices.ContainsFunc(runs, func(run *results.Run) bool { return run.Manifest.Code != runs[0].Manifest.Code }) {
			r.notes = append(r.notes, fmt.Sprintf("The seeds of %s were run with different versions of their Python files.", a.Labels))
		}
	}
	differ("build of arlarena", func(run *results.Run) string { return run.Manifest.Build })
}

// Text is the report for a terminal.
func (r *Report) Text() string { return r.document().text() }
