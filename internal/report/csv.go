package report

import (
	"encoding/csv"
	"math"
	"slices"
	"strconv"
	"strings"

	"arlarena/internal/stats"
)

// csv has a row for each arm: its labels, then its figures. Shares run from 0 to 1, and what is not known is empty.
func (r *Report) csv() string {
	labels := r.plan.LabelNames()
	splits := splitsOf(r.arms)
	names, _ := r.arms[0].columns(splits, comparison{arm: r.arms[0]})
	var header []string
	for _, label := range labels {
		if slices.Contains(names, label) {
			label = "label_" + label
		}
		header = append(header, inert(label))
	}
	rows := [][]string{append(header, names...)}
	compared := r.comparisons()
	for _, a := range r.arms {
		var row []string
		for _, label := range labels {
			row = append(row, inert(a.Labels.Get(label)))
		}
		_, values := a.columns(splits, compared[a])
		rows = append(rows, append(row, values...))
	}
	var b strings.Builder
	_ = csv.NewWriter(&b).WriteAll(rows) // a Builder takes everything
	return b.String()
}

// comparison is how an arm stands in its group.
type comparison struct {
	arm             *arm // at the group's level
	level           float64
	holm, equalHolm float64
}

func (r *Report) comparisons() map[*arm]comparison {
	all := map[*arm]comparison{}
	for _, g := range r.groups() {
		cut, level := g.levelled(r.Equal)
		if level.Even {
			level.Most = math.NaN()
		}
		holm, equalHolm := g.holm(), cut.holm()
		for i, a := range g.arms {
			all[a] = comparison{cut.arms[i], level.Most, holm[i], equalHolm[i]}
		}
	}
	return all
}

func (a *arm) columns(splits []string, c comparison) (names, values []string) {
	text := func(name, value string) { names, values = append(names, name), append(values, inert(value)) }
	number := func(name string, x float64) {
		if text(name, strconv.FormatFloat(x, 'g', 12, 64)); math.IsNaN(x) {
			values[len(values)-1] = ""
		}
	}
	estimate := func(name string, e stats.Estimate) {
		number(name, e.Mean)
		number(name+"_low", e.Low)
		number(name+"_high", e.High)
	}
	success, change, baseline := a.success(), a.difference("success"), ""
	if a.baseline != nil {
		baseline = a.baseline.Labels.String()
	}
	collapsed, known := a.collapses()
	number("seeds", float64(success.N))
	number("seeds_missing", float64(len(a.Seeds)-success.N))
	estimate("success", success.Estimate)
	text("interval_over", []string{"", "tasks", "seeds"}[min(success.N, 2)])
	text("baseline", baseline)
	estimate("difference", change.Estimate)
	number("difference_p", change.P)
	number("start", a.estimate("start").Mean)
	estimate("score", a.estimate("score").Estimate)
	estimate("collapse_rate", stats.Share(float64(collapsed)/float64(known), known))
	estimate("auc", a.estimate("auc").Estimate)
	number("tokens", a.estimate("tokens").Mean)
	text("tuned", a.chosen)
	number("episodes_failed", a.failedEpisodes())
	number("success_t_low", success.student.Low)
	number("success_t_high", success.student.High)
	number("difference_t_low", change.student.Low)
	number("difference_t_high", change.student.High)
	number("difference_p_holm", c.holm)
	number("equal_at", c.level)
	estimate("equal_success", c.arm.success().Estimate)
	estimate("equal_difference", c.arm.difference("success").Estimate)
	number("equal_difference_p_holm", c.equalHolm)
	text("not_applicable", a.unsuited())
	for _, split := range splits {
		estimate("success/"+oneLine(split), a.estimate("success/"+split).Estimate)
		estimate("difference/"+oneLine(split), a.difference("success/"+split).Estimate)
	}
	return names, values
}

// inert keeps a spreadsheet from taking text for a formula.
func inert(text string) string {
	text = oneLine(text)
	if _, err := strconv.ParseFloat(text, 64); err != nil && strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
