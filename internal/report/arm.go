package report

import (
	"slices"

	"arlarena/internal/results"
	"arlarena/internal/stats"
)

// arm is a row of the report.
type arm struct {
	*results.Arm
	runs     []*results.Run // one for each seed
	baseline *arm           // which may be the arm itself, or nil
	chosen   string         // by tuning
}

func (a *arm) finished() []*results.Run {
	return slices.DeleteFunc(slices.Clone(a.runs), func(run *results.Run) bool { return run.State != results.Finished })
}

// unsuited says why the arm was not run, if its method needs what its task or engine lacks.
func (a *arm) unsuited() string {
	if a.runs[0].State == results.NotApplicable {
		return a.runs[0].Note
	}
	return ""
}

// estimate is a measure with its interval over seeds.
func (a *arm) estimate(measure string) contrast { return contrastOf(measure, [][]*arm{{a}}, nil) }

// success has its interval over seeds or, if there is only one, over that run's evaluation tasks.
func (a *arm) success() contrast {
	e := a.estimate("success")
	if runs := a.finished(); len(runs) == 1 {
		last := runs[0].Curve[len(runs[0].Curve)-1]
		e.Low, e.High = last.Low, last.High
	}
	return e
}

// difference is a measure less the baseline's, paired by seed.
func (a *arm) difference(measure string) contrast {
	if a.baseline == nil || a.baseline == a {
		return contrast{Estimate: stats.Mean(nil), student: stats.Mean(nil)}
	}
	return contrastOf(measure, [][]*arm{{a}}, [][]*arm{{a.baseline}})
}

// failedEpisodes counts those of the last evaluations.
func (a *arm) failedEpisodes() (n float64) {
	for _, run := range a.finished() {
		n += run.Curve[len(run.Curve)-1].Failed
	}
	return n
}

// splits lists those that the arm was evaluated on, if there are several.
func (a *arm) splits() []string {
	for _, run := range a.finished() {
		if splits := results.Splits(run.Config["eval.split"]); len(splits) > 1 {
			return splits
		}
	}
	return nil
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
