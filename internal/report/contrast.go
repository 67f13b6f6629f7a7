package report

import (
	"math"
	"slices"

	"arlarena/internal/results"
	"arlarena/internal/stats"
)

// contrast is a sum of arms' measures, estimated over the seeds that they share.
type contrast struct {
	stats.Estimate
	student stats.Estimate // with no allowance for a collapse that the seeds do not show
	missing int            // seeds with a run that did not finish
}

// contrastOf takes the terms of plus less those of minus. A term is the mean of its arms.
func contrastOf(measure string, plus, minus [][]*arm) (c contrast) {
	all := slices.Concat(slices.Concat(plus, minus)...)
	if measure == results.AtEqualTokens || measure == results.AtEqualTime {
		level := levelOf(measure, all)
		cut := func(terms [][]*arm) (out [][]*arm) {
			for _, term := range terms {
				out = append(out, cutAll(level, term))
			}
			return out
		}
		return contrastOf("success", cut(plus), cut(minus))
	}
	var seeds []stats.Seed
	var values []float64
	failed := 0
	for _, seed := range all[0].Seeds {
		if slices.ContainsFunc(all, func(a *arm) bool { return !slices.Contains(a.Seeds, seed) }) {
			continue
		}
		if slices.ContainsFunc(all, func(a *arm) bool { return a.run(seed).State != results.Finished }) {
			if c.missing++; slices.ContainsFunc(all, func(a *arm) bool { return a.run(seed).State == results.Failed }) {
				failed++
			}
		} else if s := sum(measure, plus, seed).Minus(sum(measure, minus, seed)); !math.IsNaN(s.Value) {
			seeds, values = append(seeds, s), append(values, s.Value)
		}
	}
	least, most := results.Range(measure)
	if p, m := float64(len(plus)), float64(len(minus)); !math.IsInf(most, 0) {
		least, most = p*least-m*most, p*most-m*least
	}
	// Any run that ends at its best has a fall of 0, however the seeds differ.
	c.Estimate, c.student = stats.Seeds(seeds, failed, measure == "fall").Within(least, most), stats.Mean(values)
	c.student.Low, c.student.High = max(c.student.Low, least), min(c.student.High, most)
	return c
}

func (a *arm) run(seed uint64) *results.Run { return a.runs[slices.Index(a.Seeds, seed)] }

func sum(measure string, terms [][]*arm, seed uint64) (total stats.Seed) {
	for _, term := range terms {
		for _, a := range term {
			s, n := a.run(seed).Seed(measure), float64(len(term))
			total = stats.Seed{Value: total.Value + s.Value/n, Least: total.Least + s.Least/n, Most: total.Most + s.Most/n}
		}
	}
	return total
}
