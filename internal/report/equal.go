package report

import (
	"fmt"
	"math"
	"slices"

	"arlarena/internal/results"
	"arlarena/internal/stats"
)

func finishedOf(arms []*arm) (runs []*results.Run) {
	for _, a := range arms {
		runs = append(runs, a.finished()...)
	}
	return runs
}

func levelOf(measure string, arms []*arm) results.Level {
	return results.LevelOf(measure, finishedOf(arms))
}

// cutAll returns copies of the arms whose runs end at a level. A baseline among them is replaced by its copy.
func cutAll(level results.Level, arms []*arm) []*arm {
	copies := make([]*arm, len(arms))
	for i, a := range arms {
		cut := *a
		cut.runs, copies[i] = slices.Clone(a.runs), &cut
		for k, run := range a.runs {
			if run.State == results.Finished {
				cut.runs[k] = level.Cut(run)
			}
		}
	}
	for _, cut := range copies {
		if i := slices.Index(arms, cut.baseline); i >= 0 {
			cut.baseline = copies[i]
		}
	}
	return copies
}

// levelled returns the group as it stood when its cheapest run ended, and that level.
func (g *group) levelled(measure string) (*group, results.Level) {
	level := levelOf(measure, g.arms)
	level.Even = level.Even || len(g.arms) == 1 || !(level.Most > 0) // an arm without RL is compared with what RL comes to
	return &group{g.shared, cutAll(level, g.arms), g.palette}, level
}

// holm has the adjusted p-value of each arm's difference from the baseline.
func (g *group) holm() []float64 {
	p := make([]float64, len(g.arms))
	for i, a := range g.arms {
		p[i] = a.difference("success").student.P
	}
	return stats.Holm(p)
}

// addHolm gives a table with a row for each arm a column of adjusted p-values, if it has several comparisons.
func (g *group) addHolm(t *table) {
	p := g.holm()
	if len(slices.DeleteFunc(slices.Clone(p), math.IsNaN)) < 2 {
		return
	}
	t.Header = append(t.Header, "p (Holm)")
	for i := range g.arms {
		text := spell("%.3f", p[i])
		if p[i] < 0.001 {
			text = "<0.001"
		}
		t.Rows[i] = append(t.Rows[i], cell{Text: text, Strong: p[i] < 0.05})
	}
}

// equalTable is for a group that has been cut at the level.
func (g *group) equalTable(level results.Level) *table {
	t := &table{
		Title: fmt.Sprintf("%s, at %s %s", g.shared, count(level.Most), level.Name), Left: 1,
		Header: []string{"arm", "seeds", "success", "difference"},
	}
	for _, a := range g.arms {
		t.add(plain(g.name(a)), a.seedsCell(), a.successCell(), a.change("success"))
	}
	g.addHolm(t)
	return t
}
