package report

import (
	"fmt"
	"slices"
	"strings"

	"arlarena/internal/results"
)

// document is a report laid out in sections.
type document struct {
	Title, About string
	Summary      string // how many runs are counted
	Notes        []string
	Sections     []section
	ranking      string // an SVG file
	timed        []*panel
}

type section struct {
	Title   string
	Tables  []*table
	Caption string
}

const notCounted = "Not counted"

const resultsCaption = "Success is in percent, at the last evaluation: the mean over seeds, with its 95% interval, " +
	"which allows for one seed in five collapsing even if none of these did. " +
	"The difference from the baseline is paired by seed. Start is success before RL, and AUC its mean over the run. " +
	"A run has collapsed if it ends at or below half of its best success. " +
	"Tokens are those sampled in training by one run, with any that the filter threw away. " +
	"Where a table has several differences, p is that of Student's test, adjusted for their number."

const equalCaption = "These runs spent different amounts, so each is taken at what the cheapest of its table spent in all: " +
	"on the straight line between its two nearest evaluations, and with its learning rate as it then was. " +
	"To give every run the same budget, set train.tokens."

const findingsCaption = "Each estimate is a mean over seeds with its 95% interval, in percent except for score, tokens and training metrics. " +
	"The interval allows for one seed in five collapsing; t alone is Student's, which is right only if such collapses cannot happen. " +
	"A finding holds if all of its contrasts do, and does not hold if any is ruled out."

func (r *Report) document() *document {
	d := &document{Title: r.plan.Name, About: r.plan.About, Notes: r.notes, Summary: r.summary()}
	if r.single != nil {
		d.Sections = append(d.Sections, section{Title: "Before and after RL", Tables: []*table{r.single}})
	}
	splits := section{Title: "By split", Caption: "The results above pool these splits."}
	main := section{Title: "Results", Caption: resultsCaption}
	equal := section{Title: "At equal " + strings.TrimPrefix(r.Equal, "success@"), Caption: equalCaption}
	var levelled []*group
	for _, g := range r.groups() {
		main.Tables = append(main.Tables, g.table())
		cut, level := g.levelled(r.Equal)
		if levelled = append(levelled, cut); !level.Even { // or the results are that comparison already
			equal.Tables = append(equal.Tables, cut.equalTable(level))
		}
		d.timed = append(d.timed, g.panels(results.TimeOf(finishedOf(g.arms)))...)
		if t := g.bySplit(); t != nil {
			splits.Tables = append(splits.Tables, t)
		}
	}
	if slices.ContainsFunc(r.arms, func(a *arm) bool { return len(a.finished()) == 1 }) {
		main.Caption += " † One seed: the interval is over evaluation tasks, and says nothing of other seeds."
	}
	findings := section{Title: "Findings", Caption: findingsCaption}
	for _, f := range r.plan.Findings {
		findings.Tables = append(findings.Tables, r.finding(f))
	}
	if d.ranking = ranking(levelled); equal.Tables != nil {
		d.Sections = append(d.Sections, equal)
	}
	if d.Sections = append(d.Sections, main); splits.Tables != nil {
		d.Sections = append(d.Sections, splits)
	}
	if findings.Tables != nil {
		d.Sections = append(d.Sections, findings)
	}
	if r.tuning != nil {
		d.Sections = append(d.Sections, section{Title: "Tuning", Tables: []*table{r.tuning}})
	}
	if r.problems != nil {
		t := &table{Header: []string{"folder", "state", "detail"}, Left: 3}
		for _, p := range r.problems {
			t.add(plain(p.dir), plain(p.state), plain(p.note))
		}
		d.Sections = append(d.Sections, section{Title: notCounted, Tables: []*table{t}})
	}
	return d
}

func (r *Report) summary() string {
	finished, planned := 0, 0
	for _, a := range r.arms {
		if a.unsuited() == "" {
			finished, planned = finished+len(a.finished()), planned+len(a.runs)
		}
	}
	return fmt.Sprintf("Runs finished: %d of %d.", finished, planned)
}

func (d *document) panels() (panels []*panel) {
	for _, s := range d.Sections {
		for _, t := range s.Tables {
			panels = append(panels, t.Panels...)
		}
	}
	return panels
}
