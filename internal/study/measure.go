package study

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"arlarena/internal/rollout"
	"arlarena/internal/stats"
	"arlarena/rl"
)

// measures reduce a finished run to a number.
var measures = map[string]func(*Result) float64{
	"success": func(r *Result) float64 { return r.last().Success },
	"score":   func(r *Result) float64 { return r.last().Score },
	"tokens":  func(r *Result) float64 { return r.last().Tokens },
	"start":   func(r *Result) float64 { return r.Curve[0].Success },
	"gain":    func(r *Result) float64 { return r.last().Success - r.Curve[0].Success },
	"auc":     (*Result).area,
	"fall":    (*Result).fall,
	"lead":    (*Result).lead,
}

// windows are the shares of a run over which WINDOW/METRIC averages a training metric.
var windows = map[string]float64{"mean": 1, "early": 0.1}

func checkMeasure(name string) error {
	window, metric, _ := strings.Cut(name, "/")
	if measures[name] == nil && windows[window] == 0 {
		return fmt.Errorf("unknown measure %q; the choices are %s, mean/METRIC and early/METRIC", name, strings.Join(slices.Sorted(maps.Keys(measures)), ", "))
	}
	metrics := slices.Concat(slices.Collect(maps.Keys(new(rl.Diagnostics).Metrics())), slices.Collect(maps.Keys(new(rollout.Tally).Metrics())),
		[]string{"kl_ref", "grad_norm", "rounds", "informative", "updates"})
	if slices.Sort(metrics); measures[name] == nil && !slices.Contains(metrics, metric) {
		return fmt.Errorf("unknown metric %q; the choices are %s", metric, strings.Join(metrics, ", "))
	}
	return nil
}

// Measure returns one of the measures that a finding may name, or NaN if the run has none or did not finish.
func (r *Result) Measure(name string) float64 {
	if r.State != Finished {
		return math.NaN()
	}
	if measure := measures[name]; measure != nil {
		return measure(r)
	}
	window, metric, _ := strings.Cut(name, "/")
	column := r.train.Columns[metric]
	return stats.Mean(column[:int(math.Ceil(windows[window]*float64(len(column))))]).Mean
}

func (r *Result) last() Point { return r.Curve[len(r.Curve)-1] }

func (r *Result) area() float64 {
	var x, y []float64
	for _, p := range r.Curve {
		x, y = append(x, float64(p.Iteration)), append(y, p.Success)
	}
	return stats.Height(x, y)
}

// peak is the last of the best evaluations.
func (r *Result) peak() (best Point) {
	for _, p := range r.Curve {
		if p.Success >= best.Success {
			best = p
		}
	}
	return best
}

// fall is the share of its best success that the run had lost by the end.
func (r *Result) fall() float64 {
	if best := r.peak().Success; best > 0 {
		return 1 - r.last().Success/best
	}
	return 0
}

// collapsedSince asks for five points as well, so that a run that never learnt does not collapse by chance.
func (p Point) collapsedSince(peak Point) bool {
	return p.Iteration > peak.Iteration && p.Success <= peak.Success/2 && peak.Success-p.Success >= 0.05
}

// Collapsed reports whether the run ended at or below half of its best evaluation, or failed after the guard's alarm.
// It is not known of a run that ended otherwise, or has yet to.
func (r *Result) Collapsed() (collapsed, known bool) {
	if r.State == Finished {
		return r.last().collapsedSince(r.peak()), true
	}
	died := r.State == Failed && r.Alarm
	return died, died
}

// lead asks which sequences drove a collapse. From the run's best evaluation to the first at half of it, it is the
// share of the KL that those with a negative advantage and a low ratio had, less the largest of the other three cells'.
func (r *Result) lead() float64 {
	peak := r.peak()
	if !r.last().collapsedSince(peak) {
		return math.NaN()
	}
	end := r.Curve[slices.IndexFunc(r.Curve, func(p Point) bool { return p.collapsedSince(peak) })]
	share := func(cell string) float64 {
		low, high := r.train.Columns["kl_split_"+cell+"_lowent"], r.train.Columns["kl_split_"+cell+"_highent"]
		var values []float64
		for i, iteration := range r.train.Iterations {
			if low != nil && high != nil && iteration > peak.Iteration && iteration <= end.Iteration {
				values = append(values, low[i]+high[i])
			}
		}
		return stats.Mean(values).Mean
	}
	return share("negadv_lowratio") - max(share("negadv_highratio"), share("posadv_lowratio"), share("posadv_highratio"))
}
