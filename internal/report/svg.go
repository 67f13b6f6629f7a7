package report

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// plotStyle colours the plots, on the page and in their own file.
const plotStyle = `.plot{--paper:#fff;--text:#1c2230;--faint:#667085;--rule:#e6e9ef;--c0:#5b6474;--c1:#d55e00;--c2:#00875f;--c3:#0072b2;--c4:#b5508a;--c5:#a07a00;--c6:#6a4fd0;font:12px Inter,system-ui,sans-serif}
@media (prefers-color-scheme:dark){.plot{--paper:#161b24;--text:#e6e9f0;--faint:#98a2b3;--rule:#2a3140;--c0:#aab3c2;--c1:#ff8a50;--c2:#3ccf9e;--c3:#56b4e9;--c4:#ee93c4;--c5:#f0c04a;--c6:#ab9bff}}
.plot .paper{fill:var(--paper,#fff)}
.plot text{fill:var(--faint,#667085)}
.plot .title{fill:var(--text,#000);font-weight:600;font-size:13px}
.plot .rule{stroke:var(--rule,#ddd)}
.plot .band{fill:currentColor;opacity:.14}
.plot .mean{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round;stroke-linecap:round}
.plot .lead{stroke:currentColor;opacity:.4;stroke-dasharray:1 3}
.plot .curve text,.plot .curve circle{fill:currentColor;font-weight:600}
.plot .c0 .mean{stroke-dasharray:5 4}
.plot .c0{color:var(--c0)}.plot .c1{color:var(--c1)}.plot .c2{color:var(--c2)}.plot .c3{color:var(--c3)}
.plot .c4{color:var(--c4)}.plot .c5{color:var(--c5)}.plot .c6{color:var(--c6)}
.plot:has(.curve:hover) .curve:not(:hover){opacity:.2}`

// The size of a panel, and the edges of its axes.
const (
	width, height     = 520, 310
	left, top, bottom = 46, 40, 264
	longestName       = 26 // in characters
)

// sheet puts the panels in one SVG file, two to a row.
func sheet(panels []*panel) string {
	var b strings.Builder
	for i, p := range panels {
		fmt.Fprintf(&b, "<g transform=\"translate(%d %d)\">%s</g>\n", i%2*width, i/2*height, p.svg())
	}
	return svgFile(2*width, max(1, (len(panels)+1)/2)*height, b.String())
}

func svgFile(width, height int, body string) string {
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`+"\n<style>%s</style>\n%s</svg>\n",
		width, height, plotStyle, body)
}

// scale maps values from 0 to most onto pixels.
type scale struct{ step, most, from, to float64 }

// newScale has about five ticks, at round values that are at least leastStep apart.
func newScale(most, leastStep, from, to float64) scale {
	rough := max(most/5, leastStep)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, times := range []float64{1, 2, 5, 10} {
		if step*times >= rough*0.999 {
			return scale{step * times, max(most, leastStep), from, to}
		}
	}
	return scale{1, 1, from, to} // most is not a number
}

func (s scale) at(value float64) float64 { return s.from + (s.to-s.from)*value/s.most }

func (s scale) ticks() (values []float64) {
	for i := 0.0; i*s.step <= s.most*1.0001; i++ {
		values = append(values, i*s.step)
	}
	return values
}

func escapeXML(text string) string { return html.EscapeString(oneLine(text)) }

func shortened(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most/2-1]) + "…" + string(runes[len(runes)-most/2:])
	}
	return text
}

func (p *panel) svg() string {
	mostX, mostY, letters := 0.0, 0.0, 4
	for _, c := range p.curves {
		mostX, mostY = max(mostX, slices.Max(c.x)), max(mostY, slices.Max(c.high))
		letters = max(letters, len([]rune(shortened(c.name, longestName))))
	}
	x, y := newScale(mostX, 1, left, float64(width-22-7*letters)), newScale(mostY, 0.01, bottom, top)
	y.most = math.Ceil(y.most/y.step-1e-9) * y.step

	var b strings.Builder
	fmt.Fprintf(&b, `<svg class="plot" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" aria-label="%s: success by %s">`,
		width, height, escapeXML(p.title), p.axis)
	fmt.Fprintf(&b, `<rect class="paper" width="%d" height="%d"/>`, width, height)
	fmt.Fprintf(&b, `<text x="12" y="22"><tspan class="title">%s</tspan><tspan dx="8">success, %%</tspan></text>`+"\n", escapeXML(shortened(p.title, 56)))
	for _, tick := range y.ticks() {
		fmt.Fprintf(&b, `<path class="rule" d="M%d %.1fH%.0f"/><text x="%d" y="%.1f" text-anchor="end">%.0f</text>`, left, y.at(tick), x.to, left-8, y.at(tick)+4, 100*tick)
	}
	for _, tick := range x.ticks() {
		fmt.Fprintf(&b, `<path class="rule" d="M%.1f %dv5"/><text x="%.1[1]f" y="%[3]d" text-anchor="middle">%s</text>`, x.at(tick), bottom, bottom+18, count(tick))
	}
	fmt.Fprintf(&b, `<text x="%.0f" y="%d" text-anchor="middle">%s</text>`+"\n", (x.from+x.to)/2, height-10, p.axis)
	for i, nameY := range p.nameHeights(y) {
		p.curves[i].draw(&b, x, y, nameY)
	}
	return b.String() + "</svg>"
}

// nameHeights puts each name level with the end of its curve, or as near as the others allow.
func (p *panel) nameHeights(y scale) []float64 {
	const gap = 15
	heights, order := make([]float64, len(p.curves)), make([]int, len(p.curves))
	for i, c := range p.curves {
		heights[i], order[i] = y.at(c.mean[len(c.mean)-1]), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(heights[a], heights[b]) })
	for k := 1; k < len(order); k++ {
		heights[order[k]] = max(heights[order[k]], heights[order[k-1]]+gap)
	}
	floor := float64(bottom)
	for _, i := range slices.Backward(order) {
		heights[i] = min(heights[i], floor)
		floor = heights[i] - gap
	}
	return heights
}

func (c curve) draw(b *strings.Builder, x, y scale, nameY float64) {
	points := func(values []float64) []string {
		out := make([]string, len(values))
		for i, v := range values {
			out[i] = fmt.Sprintf("%.1f,%.1f", x.at(c.x[i]), y.at(v))
		}
		return out
	}
	under, mean := points(c.low), points(c.mean)
	slices.Reverse(under)
	last := len(c.x) - 1
	fmt.Fprintf(b, `<g class="curve c%d"><title>%s: %s%%, seeds from %s to %s</title>`,
		c.colour, escapeXML(c.name), percent(c.mean[last]), percent(c.low[last]), percent(c.high[last]))
	fmt.Fprintf(b, `<polygon class="band" points="%s"/>`, strings.Join(append(points(c.high), under...), " "))
	fmt.Fprintf(b, `<polyline class="mean" points="%s"/>`, strings.Join(mean, " "))
	fmt.Fprintf(b, `<circle cx="%.1f" cy="%.1f" r="3"/><path class="lead" d="M%.1[1]f %.1[2]fL%.0[3]f %.1f"/>`, x.at(c.x[last]), y.at(c.mean[last]), x.to+8, nameY)
	fmt.Fprintf(b, `<text x="%.0f" y="%.1f">%s</text></g>`+"\n", x.to+11, nameY+4, escapeXML(shortened(c.name, longestName)))
}
