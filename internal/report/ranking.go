package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"arlarena/internal/stats"
)

// ranking draws every arm's success with its interval: a column for each group, and a row for each name that an arm has in
// its group, in the order of their mean differences from the baseline.
func ranking(groups []*group) string {
	const rowHeight, column, head, gap = 17, 190, 44, 22
	// A small side table would add a column that is nearly empty.
	largest := len(slices.MaxFunc(groups, func(a, b *group) int { return len(a.arms) - len(b.arms) }).arms)
	groups = slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return 2*len(g.arms) < largest })
	names, leads, letters := []string(nil), map[string][]float64{}, 4
	for _, g := range groups {
		for _, a := range g.arms {
			name := g.name(a)
			if !slices.Contains(names, name) && a.success().N > 0 {
				names, letters = append(names, name), max(letters, len([]rune(shortened(name, 2*longestName))))
			}
			if lead := a.success().Mean - g.arms[0].success().Mean; !math.IsNaN(lead) {
				leads[name] = append(leads[name], lead)
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(stats.Mean(leads[b]).Mean, stats.Mean(leads[a]).Mean) })
	margin, floor := 7*letters+20, head+rowHeight*len(names)
	width, height := margin+len(groups)*column, floor+44
	rowY := func(name string) int { return head + rowHeight*slices.Index(names, name) + rowHeight/2 }

	var b strings.Builder
	fmt.Fprintf(&b, `<g class="plot" role="img" aria-label="success by arm"><rect class="paper" width="%d" height="%d"/>`+"\n", width, height)
	for _, name := range names {
		fmt.Fprintf(&b, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", margin-10, rowY(name)+4, escapeXML(shortened(name, 2*longestName)))
	}
	for i, g := range groups {
		x := scale{0.25, 1, float64(margin + i*column), float64(margin + (i+1)*column - gap)}
		title, rest, _ := strings.Cut(g.shared.String(), ", ")
		fmt.Fprintf(&b, `<text class="title" x="%.0f" y="18">%s</text><text x="%.0[1]f" y="34">%[3]s</text>`,
			x.from, escapeXML(shortened(title, 22)), escapeXML(shortened(rest, 26)))
		for _, tick := range x.ticks() {
			fmt.Fprintf(&b, `<path class="rule" d="M%.1f %dV%d"/><text x="%.1[1]f" y="%[4]d" text-anchor="middle">%.0f</text>`, x.at(tick), head, floor, floor+15, 100*tick)
		}
		for _, a := range g.arms {
			if slices.Contains(names, g.name(a)) {
				a.drawRank(&b, x, rowY(g.name(a)), head, floor)
			}
		}
	}
	fmt.Fprintf(&b, `<text x="%d" y="%d">success, %%, with 95%% intervals; the baseline is dashed</text></g>`+"\n", margin, height-9)
	return svgFile(max(width, margin+360), height, b.String())
}

func (a *arm) drawRank(b *strings.Builder, x scale, y, head, floor int) {
	e, colour := a.success(), 3
	switch {
	case a.unsuited() != "":
		fmt.Fprintf(b, `<text x="%.0f" y="%d">not applicable</text>`, x.from+4, y+4)
		return
	case e.N == 0:
		return
	case a.baseline == a:
		colour = 0
		fmt.Fprintf(b, `<path class="c0" stroke="currentColor" stroke-dasharray="3 3" d="M%.1f %dV%d"/>`, x.at(e.Mean), head, floor)
	}
	fmt.Fprintf(b, `<g class="c%d"><title>%s</title>`, colour, escapeXML(a.Labels.String()+": "+a.successCell().String()))
	if !math.IsNaN(e.Low + e.High) {
		fmt.Fprintf(b, `<path stroke="currentColor" stroke-width="3" opacity=".35" d="M%.1f %dH%.1f"/>`, x.at(e.Low), y, x.at(e.High))
	}
	fmt.Fprintf(b, `<circle fill="currentColor" cx="%.1f" cy="%d" r="3"/></g>`+"\n", x.at(e.Mean), y)
}
