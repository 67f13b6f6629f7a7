package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"arlarena/internal/results"
	"arlarena/internal/stats"
)

type verdict string

const (
	holds        verdict = "holds"
	fails        verdict = "does not hold"
	inconclusive verdict = "inconclusive"
	inapplicable verdict = verdict(results.NotApplicable)
)

// judge says where a contrast's interval lies. NaN bounds compare false, and so are inconclusive.
func judge(c results.Contrast, e stats.Estimate) verdict {
	low, high := e.Low-c.Value, e.High-c.Value
	if c.Expect == results.Below {
		low, high = -high, -low
	}
	switch either := c.Expect == results.Unlike; {
	case low > 0 || either && high < 0:
		return holds
	case high <= c.Margin && (!either || low >= -c.Margin):
		return fails
	}
	return inconclusive
}

// overall is the verdict on a claim that needs all of its contrasts.
func overall(verdicts []verdict) verdict {
	for _, v := range []verdict{fails, inconclusive, inapplicable} {
		if slices.Contains(verdicts, v) {
			return v
		}
	}
	return holds
}

func (v verdict) cell() cell {
	return cell{Text: string(v), Class: "verdict " + strings.Fields(string(v))[0]}
}

// finding gives a claim's verdict, above a row for each contrast.
func (r *Report) finding(f results.Finding) *table {
	t := &table{Title: f.Claim, Header: []string{"contrast", "measure", "claim", "seeds", "estimate", "t alone", "verdict"}, Left: 3}
	var verdicts []verdict
	for _, c := range f.Contrasts {
		e := contrastOf(c.Measure, r.terms(c.Of), r.terms(c.Minus))
		v, seeds := judge(c, e.Estimate), fmt.Sprint(e.N)
		// Runs fail more often when they go badly, so those that are left may not be a fair sample.
		if e.missing > 0 {
			v, seeds = inconclusive, fmt.Sprintf("%d of %d", e.N, e.N+e.missing)
		}
		if slices.ContainsFunc(r.terms([][]int{c.Arms()})[0], func(a *arm) bool { return a.unsuited() != "" }) {
			v, seeds = inapplicable, unknown
		}
		in, signed := unitOf(c.Measure), unitOf(c.Measure)
		if len(c.Minus) > 0 {
			signed = in.signed()
		}
		student := cell{Interval: cmp.Or(interval(e.student, signed).Interval, unknown)}
		claim := c.Expect + " " + strings.TrimSuffix(in(c.Value), ".0")
		t.add(plain(c.Name), plain(c.Measure), plain(claim), plain(seeds), interval(e.Estimate, signed), student, v.cell())
		verdicts = append(verdicts, v)
	}
	t.Verdict = overall(verdicts).cell()
	return t
}

// noteUnlogged says which of the findings' metrics no finished run has.
func (r *Report) noteUnlogged() {
	for _, f := range r.plan.Findings {
		for _, c := range f.Contrasts {
			phase, metric := results.Logged(c.Measure)
			for _, a := range r.terms([][]int{c.Arms()})[0] {
				runs, note := a.finished(), fmt.Sprintf("The measure %s has no value, since %s did not log %s.", c.Measure, a.Labels, metric)
				if metric != "" && len(runs) > 0 && runs[0].History.Phase(phase).Columns[metric] == nil {
					if !slices.Contains(r.notes, note) {
						r.notes = append(r.notes, note)
					}
					break
				}
			}
		}
	}
}

func (r *Report) terms(indexes [][]int) [][]*arm {
	terms := make([][]*arm, len(indexes))
	for i, term := range indexes {
		for _, index := range term {
			terms[i] = append(terms[i], r.arms[index])
		}
	}
	return terms
}

func unitOf(measure string) unit {
	switch _, most := results.Range(measure); {
	case !math.IsInf(most, 0):
		return percent
	case measure == "score":
		return decimal
	case measure == "tokens":
		return count
	}
	return figures
}
