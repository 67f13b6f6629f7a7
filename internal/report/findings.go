package report

import (
	"fmt"
	"slices"
	"strings"

	"arlarena/internal/stats"
	"arlarena/internal/study"
)

type verdict string

const (
	holds        verdict = "holds"
	fails        verdict = "does not hold"
	inconclusive verdict = "inconclusive"
)

// judge says where a contrast's interval lies. NaN bounds compare false, and so are inconclusive.
func judge(c study.Contrast, e stats.Estimate) verdict {
	low, high := e.Low-c.Value, e.High-c.Value
	if c.Expect == study.Below {
		low, high = -high, -low
	}
	switch either := c.Expect == study.Unlike; {
	case len(c.Minus) > 0 && high-low < 1e-12:
		// The same difference in every seed comes from a floor, a ceiling or too few tasks, not from certainty.
		return inconclusive
	case low > 0 || either && high < 0:
		return holds
	case high <= c.Margin && (!either || low >= -c.Margin):
		return fails
	}
	return inconclusive
}

// overall is the verdict on a claim that needs all of its contrasts.
func overall(verdicts []verdict) verdict {
	for _, v := range []verdict{fails, inconclusive} {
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
func (r *Report) finding(f study.Finding) *table {
	t := &table{Title: f.Claim, Header: []string{"contrast", "measure", "claim", "seeds", "estimate", "verdict"}, Left: 3}
	var verdicts []verdict
	for _, c := range f.Contrasts {
		e, missing := contrast(c.Measure, r.terms(c.Of), r.terms(c.Minus))
		v, seeds := judge(c, e), fmt.Sprint(e.N)
		// Runs fail more often when they go badly, so those that are left may not be a fair sample.
		if missing > 0 {
			v, seeds = inconclusive, fmt.Sprintf("%d of %d", e.N, e.N+missing)
		}
		in := unitOf(c.Measure)
		estimate := interval(e, in)
		if len(c.Minus) > 0 {
			estimate = interval(e, in.signed())
		} else if len(c.Of) == 1 && slices.Contains(shares, c.Measure) {
			estimate = interval(e.Within(0, 1), in)
		}
		claim := c.Expect + " " + strings.TrimSuffix(in(c.Value), ".0")
		t.add(plain(c.Name), plain(c.Measure), plain(claim), plain(seeds), estimate, v.cell())
		verdicts = append(verdicts, v)
	}
	t.Verdict = overall(verdicts).cell()
	return t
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

// shares are the measures that run from 0 to 1.
var shares = []string{"success", "start", "auc", "fall"}

func unitOf(measure string) unit {
	switch {
	case slices.Contains(shares, measure) || measure == "gain" || measure == "lead":
		return percent
	case measure == "score":
		return decimal
	case measure == "tokens":
		return count
	}
	return figures
}
