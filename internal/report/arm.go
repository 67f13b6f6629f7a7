package report

import (
	"math"
	"slices"

	"arlarena/internal/stats"
	"arlarena/internal/study"
)

// arm is a row of the report.
type arm struct {
	*study.Arm
	runs     []*study.Result // one for each seed
	baseline *arm            // which may be the arm itself, or nil
	chosen   string          // by tuning
}

func (a *arm) finished() []*study.Result {
	return slices.DeleteFunc(slices.Clone(a.runs), func(run *study.Result) bool { return run.State != study.Finished })
}

// mean is over the seeds that finished.
func (a *arm) mean(measure string) stats.Estimate {
	var values []float64
	for _, run := range a.finished() {
		values = append(values, run.Measure(measure))
	}
	return stats.Mean(values)
}

// success has its interval over seeds or, if there is only one, over that run's evaluation tasks.
func (a *arm) success() stats.Estimate {
	e := a.mean("success")
	if runs := a.finished(); len(runs) == 1 {
		last := runs[0].Curve[len(runs[0].Curve)-1]
		e.Low, e.High = last.Low, last.High
	}
	return e.Within(0, 1)
}

// difference is success less the baseline's, paired by seed.
func (a *arm) difference() stats.Estimate {
	if a.baseline == nil || a.baseline == a {
		return stats.Mean(nil)
	}
	e, _ := contrast("success", [][]*arm{{a}}, [][]*arm{{a.baseline}})
	return e.Within(-1, 1)
}

func (a *arm) collapses() (collapsed, known int) {
	for _, run := range a.runs {
		fell, ended := run.Collapsed()
		if fell {
			collapsed++
		}
		if ended {
			known++
		}
	}
	return collapsed, known
}

// contrast works out, for each seed that all the arms have, the sum of the terms of plus less those of minus. A term
// is the mean of its arms. Seeds with a run that did not finish are left out, and counted as missing.
func contrast(measure string, plus, minus [][]*arm) (e stats.Estimate, missing int) {
	all := slices.Concat(slices.Concat(plus, minus)...)
	var values []float64
	for _, seed := range all[0].Seeds {
		if slices.ContainsFunc(all, func(a *arm) bool { return !slices.Contains(a.Seeds, seed) }) {
			continue
		}
		runOf := func(a *arm) *study.Result { return a.runs[slices.Index(a.Seeds, seed)] }
		sum := func(terms [][]*arm) (total float64) {
			for _, term := range terms {
				var measured []float64
				for _, a := range term {
					measured = append(measured, runOf(a).Measure(measure))
				}
				total += stats.Mean(measured).Mean
			}
			return total
		}
		if slices.ContainsFunc(all, func(a *arm) bool { return runOf(a).State != study.Finished }) {
			missing++
		} else if x := sum(plus) - sum(minus); !math.IsNaN(x) {
			values = append(values, x)
		}
	}
	return stats.Mean(values), missing
}
