package report

import (
	"cmp"
	"math"
	"slices"

	"arlarena/internal/results"
	"arlarena/internal/stats"
)

// panel is a plot of success.
type panel struct {
	title, axis string
	curves      []curve
}

// curve is an arm's mean over seeds, in a band from the worst seed to the best.
type curve struct {
	name               string
	colour             int // 0 is the baseline's
	x, mean, low, high []float64
}

// colours is how many curves a panel has at most, besides the baseline.
const colours = 6

// palette remembers the first colour of each name, so that an arm looks the same in every panel where that is free.
type palette map[string]int

func (p palette) paint(names []string) []int {
	paints := make([]int, len(names))
	for i, name := range names {
		if !slices.Contains(paints, p[name]) {
			paints[i] = p[name]
		}
	}
	for i, name := range names {
		for c := 1; paints[i] == 0; c++ {
			if !slices.Contains(paints, c) {
				paints[i], p[name] = c, cmp.Or(p[name], c)
			}
		}
	}
	return paints
}

var iterations = results.Cost{Name: "iteration", Of: func(p results.Point) float64 { return float64(p.Iteration) }}

// axes are tokens and, without a budget of them, iterations.
func (g *group) axes() []results.Cost {
	if slices.ContainsFunc(finishedOf(g.arms), func(r *results.Run) bool { return r.Budget() > 0 }) {
		return []results.Cost{results.Tokens}
	}
	return []results.Cost{results.Tokens, iterations}
}

// panels plots a group against each cost. A large group is spread over several sets of panels.
func (g *group) panels(costs ...results.Cost) (panels []*panel) {
	var baseline []*arm
	others := slices.DeleteFunc(slices.Clone(g.arms), func(a *arm) bool { return a.unsuited() != "" })
	if len(others) > 0 && others[0].baseline == others[0] {
		baseline, others = others[:1], others[1:]
	}
	n := max(1, (len(others)+colours-1)/colours)
	for at := range n {
		for _, cost := range costs {
			p := &panel{title: g.shared.String(), axis: cost.Name}
			part := others[at*len(others)/n : (at+1)*len(others)/n]
			var names []string
			for _, a := range part {
				names = append(names, g.name(a))
			}
			paints := slices.Concat(make([]int, len(baseline)), g.palette.paint(names))
			for i, a := range slices.Concat(baseline, part) {
				if c := a.curve(cost); len(c.x) > 0 && !slices.ContainsFunc(c.x, math.IsNaN) {
					c.name, c.colour = g.name(a), paints[i]
					p.curves = append(p.curves, c)
				}
			}
			if p.curves != nil {
				panels = append(panels, p)
			}
		}
	}
	return panels
}

// curve has a point for each evaluation of the first run: at the iterations that all runs share or, since under a budget
// of tokens they share few, at the same count of tokens.
func (a *arm) curve(cost results.Cost) (c curve) {
	runs := a.finished()
	if len(runs) == 0 {
		return c
	}
	for _, first := range runs[0].Curve {
		var success, spent []float64
		for _, run := range runs {
			i, shared := slices.BinarySearchFunc(run.Curve, first.Iteration, func(p results.Point, n int) int { return p.Iteration - n })
			if run.Budget() > 0 {
				p := run.At(results.Tokens, first.Tokens/runs[0].Measure("tokens")*run.Measure("tokens"))
				success, spent = append(success, p.Success), append(spent, cost.Of(p))
			} else if shared {
				success, spent = append(success, run.Curve[i].Success), append(spent, cost.Of(run.Curve[i]))
			}
		}
		if len(success) == len(runs) {
			c.x, c.mean = append(c.x, stats.Mean(spent).Mean), append(c.mean, stats.Mean(success).Mean)
			c.low, c.high = append(c.low, slices.Min(success)), append(c.high, slices.Max(success))
		}
	}
	return c
}
