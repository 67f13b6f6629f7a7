package report

import (
	"fmt"
	"math"
	"slices"

	"arlarena/internal/results"
)

// group is the arms that are compared with one baseline, which comes first.
type group struct {
	shared  results.Labels
	arms    []*arm
	palette palette // the report's
}

func (r *Report) groups() (groups []*group) {
	colours := palette{}
	for _, a := range r.arms {
		shared := slices.DeleteFunc(slices.Clone(a.Labels), func(l results.Label) bool { return r.plan.Baseline.Has(l.Name) })
		if a.baseline == nil {
			shared = a.Labels[:min(1, len(a.Labels))] // those of a task that have none go together
		}
		i := slices.IndexFunc(groups, func(g *group) bool { return g.shared.Same(shared) })
		if i < 0 {
			i, groups = len(groups), append(groups, &group{shared: shared, palette: colours})
		}
		if g := groups[i]; a.baseline == a {
			g.arms = slices.Insert(g.arms, 0, a)
		} else {
			g.arms = append(g.arms, a)
		}
	}
	return groups
}

// name leaves out what the group's title says.
func (g *group) name(a *arm) string {
	own := slices.DeleteFunc(slices.Clone(a.Labels), func(l results.Label) bool { return g.shared.Has(l.Name) })
	if len(own) == 0 {
		return a.Labels.Get(results.MethodLabel)
	}
	return own.String()
}

func (g *group) table() *table {
	t := &table{
		Title: g.shared.String(), Left: 1, Panels: g.panels(g.axes()...),
		Header: []string{"arm", "seeds", "start", "success", "difference", "score", "collapsed", "AUC", "tokens"},
	}
	for _, a := range g.arms {
		collapsed, known := a.collapses()
		fell := plain(fmt.Sprintf("%d/%d", collapsed, known))
		if collapsed > 0 {
			fell.Class = "down"
		} else if a.unsuited() != "" {
			fell = plain(unknown)
		}
		t.add(plain(g.name(a)), a.seedsCell(), plain(percent(a.estimate("start").Mean)), a.successCell(), a.change("success"), plain(decimal(a.estimate("score").Mean)),
			fell, plain(percent(a.estimate("auc").Mean)), plain(count(a.estimate("tokens").Mean)))
	}
	g.addHolm(t)
	if slices.ContainsFunc(g.arms, func(a *arm) bool { return a.failedEpisodes() > 0 }) {
		t.Header = append(t.Header, "failed")
		t.Caption = "Failed is how many episodes of the last evaluations could not be played, in all seeds. They count as losses."
		for i, a := range g.arms {
			t.Rows[i] = append(t.Rows[i], plain(fmt.Sprint(a.failedEpisodes())))
		}
	}
	return t
}

func (a *arm) seedsCell() cell {
	switch n := a.success().N; {
	case a.unsuited() != "":
		return plain(unknown)
	case n < len(a.Seeds):
		return plain(fmt.Sprintf("%d of %d", n, len(a.Seeds)))
	default:
		return plain(fmt.Sprint(n))
	}
}

func (a *arm) successCell() cell {
	if a.unsuited() != "" {
		return cell{Text: string(results.NotApplicable), Class: "quiet"}
	}
	e := a.success()
	c := interval(e.Estimate, percent)
	if !math.IsNaN(e.Low + e.High) {
		c.Bar = &bar{100 * e.Low, 100 * (e.High - e.Low), 100 * e.Mean}
	}
	if e.N == 1 {
		c.Interval += "†"
	}
	return c
}

func (a *arm) change(measure string) cell {
	if a.baseline == a {
		return cell{Text: "baseline", Class: "quiet"}
	}
	return difference(a.difference(measure).Estimate, percent)
}

// bySplit is nil unless some arm was evaluated on several splits.
func (g *group) bySplit() *table {
	t := &table{Title: g.shared.String(), Left: 2, Header: []string{"split", "arm", "seeds", "success", "difference"}}
	for _, split := range splitsOf(g.arms) {
		for _, a := range g.arms {
			if e := a.estimate("success/" + split); e.N > 0 {
				t.add(plain(split), plain(g.name(a)), plain(fmt.Sprint(e.N)), interval(e.Estimate, percent), a.change("success/"+split))
			}
		}
	}
	if t.Rows == nil {
		return nil
	}
	return t
}

func splitsOf(arms []*arm) (splits []string) {
	for _, a := range arms {
		splits = append(splits, a.splits()...)
	}
	slices.Sort(splits)
	return slices.Compact(splits)
}
