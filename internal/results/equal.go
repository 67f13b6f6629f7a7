package results

import (
	"math"
	"slices"
)

// The measures that take each run's success at the cost of the cheapest run that it is compared with.
const (
	AtEqualTokens = "success@tokens"
	AtEqualTime   = "success@time"
)

// Cost is what a run had spent by an evaluation.
type Cost struct {
	Name string
	Of   func(Point) float64
}

// Tokens counts what was sampled.
var Tokens = Cost{"tokens sampled", func(p Point) float64 { return p.Tokens }}

// TimeOf is the processor's time if that holds the model's work in all these runs, and else the clock's.
func TimeOf(runs []*Run) Cost {
	if slices.ContainsFunc(runs, func(r *Run) bool { return r.Config["engine.name"] != "native" || math.IsNaN(r.last().Processor) }) {
		return Cost{"seconds of training", func(p Point) float64 { return p.Seconds }}
	}
	return Cost{"processor seconds of training", func(p Point) float64 { return p.Processor }}
}

// Level is a cost at which finished runs are compared.
type Level struct {
	Cost
	Most float64 // all that the cheapest spent; NaN if that is not known
	// Even says that the runs were given the same, so that each counts at its end.
	Even bool
}

// LevelOf finds where runs are compared under [AtEqualTokens] or [AtEqualTime].
func LevelOf(measure string, runs []*Run) Level {
	l := Level{Cost: Tokens, Most: math.Inf(1), Even: true}
	if measure == AtEqualTime {
		l.Cost = TimeOf(runs)
	}
	for _, r := range runs {
		l.Most = min(l.Most, l.Of(r.last()))
	}
	for _, r := range runs {
		// A budget is overshot by part of a batch.
		given := measure == AtEqualTokens && r.Budget() > 0 && r.Budget() == runs[0].Budget()
		l.Even = l.Even && (given || !(l.Of(r.last()) > l.Most))
	}
	return l
}

// Cut returns the run as if it had ended at the level.
func (l Level) Cut(r *Run) *Run {
	if l.Even {
		return r
	}
	cut := *r
	before := slices.IndexFunc(r.Curve, func(p Point) bool { return l.Of(p) > l.Most })
	if before > 0 {
		cut.Curve = append(slices.Clone(r.Curve[:before]), r.At(l.Cost, l.Most))
	}
	return &cut
}

// At is where the straight lines between a run's evaluations pass a cost. Its iteration is the next evaluation's.
func (r *Run) At(c Cost, spent float64) Point {
	next := slices.IndexFunc(r.Curve, func(p Point) bool { return c.Of(p) > spent })
	if next <= 0 {
		return r.last()
	}
	a, b := r.Curve[next-1], r.Curve[next]
	between := func(x, y float64) float64 { return x + (y-x)*(spent-c.Of(a))/(c.Of(b)-c.Of(a)) }
	return Point{
		Iteration: b.Iteration, Success: between(a.Success, b.Success), Score: between(a.Score, b.Score),
		Low: between(a.Low, b.Low), High: between(a.High, b.High), Tokens: between(a.Tokens, b.Tokens),
		Seconds: between(a.Seconds, b.Seconds), Processor: between(a.Processor, b.Processor),
	}
}
