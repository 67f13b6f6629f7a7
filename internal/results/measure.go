package results

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"arlarena/internal/stats"
)

// measures reduce a finished run to a number.
var measures = map[string]func(*Run) float64{
	"success": func(r *Run) float64 { return r.last().Success },
	"score":   func(r *Run) float64 { return r.last().Score },
	"tokens":  func(r *Run) float64 { return r.last().Tokens },
	"start":   func(r *Run) float64 { return r.Curve[0].Success },
	"gain":    func(r *Run) float64 { return r.last().Success - r.Curve[0].Success },
	"auc":     (*Run).area,
	"fall":    (*Run).fall,
	"lead":    (*Run).lead,
}

// windows are the shares of a run over which WINDOW/METRIC averages a training metric.
var windows = map[string]float64{"mean": 1, "early": 0.1}

// CheckMeasure says what the choices are, if a finding cannot name this one.
func CheckMeasure(name string) error {
	if kind, rest, _ := strings.Cut(name, "/"); measures[name] != nil || name == AtEqualTokens || name == AtEqualTime || rest != "" && (windows[kind] > 0 || kind == "success" || kind == "eval") {
		return nil
	}
	return fmt.Errorf("unknown measure %q; the choices are %s, success@tokens, success@time, success/SPLIT, eval/METRIC, mean/METRIC and early/METRIC",
		name, strings.Join(slices.Sorted(maps.Keys(measures)), ", "))
}

// Logged names the metric that a measure reads, if it is one that the measure names.
func Logged(measure string) (phase, metric string) {
	switch kind, rest, _ := strings.Cut(measure, "/"); {
	case rest == "":
		return "", ""
	case kind == "success":
		return "eval", measure
	case kind == "eval":
		return "eval", rest
	default:
		return "train", rest
	}
}

// Range is the least and the most that a measure can be.
func Range(measure string) (least, most float64) {
	switch kind, _, _ := strings.Cut(measure, "/"); kind {
	case "success", AtEqualTokens, AtEqualTime, "start", "auc", "fall":
		return 0, 1
	case "gain", "lead":
		return -1, 1
	}
	return math.Inf(-1), math.Inf(1)
}

// Measure returns one of the measures that a finding may name, or NaN if the run has none or did not finish.
func (r *Run) Measure(name string) float64 {
	if r.State != Finished {
		return math.NaN()
	}
	if measure := measures[name]; measure != nil {
		return measure(r)
	}
	phase, metric := Logged(name)
	column := r.History.Phase(phase).Columns[metric]
	if phase == "eval" {
		if column == nil || r.halved { // the line counts the tasks that tuning chose by
			return math.NaN()
		}
		return column[len(column)-1]
	}
	window, _, _ := strings.Cut(name, "/")
	column = slices.Clone(column[:int(math.Ceil(windows[window]*float64(len(column))))])
	return stats.Mean(slices.DeleteFunc(column, math.IsNaN)).Mean // a task of a mix is not in every iteration
}

// Seed is a measure, with what it would have been had the run collapsed at once, or never lost any ground.
func (r *Run) Seed(name string) stats.Seed {
	value := r.Measure(name)
	if strings.HasPrefix(name, "success/") {
		best := slices.Max(append(slices.DeleteFunc(slices.Clone(r.History.Phase("eval").Columns[name]), math.IsNaN), value))
		return stats.Seed{Value: value, Most: best}
	}
	if r.State != Finished || name == "lead" { // only a collapse has a lead
		return stats.Seed{Value: value, Least: value, Most: value}
	}
	fallen, held := *r, *r
	fallen.Curve, held.Curve = slices.Clone(r.Curve), slices.Clone(r.Curve)
	floor := 0.0
	for _, p := range r.Curve {
		floor = min(floor, p.Score)
	}
	for i := 1; i < len(r.Curve); i++ {
		p, before := &held.Curve[i], held.Curve[i-1]
		p.Success, p.Score = max(p.Success, before.Success), max(p.Score, before.Score)
		fallen.Curve[i].Success, fallen.Curve[i].Score = 0, floor
	}
	a, b := fallen.Measure(name), held.Measure(name)
	if name == "fall" && r.peak().Success > 0 {
		a = 1 // even from a start of 0
	}
	return stats.Seed{Value: value, Least: min(value, a, b), Most: max(value, a, b)}
}

func (r *Run) last() Point { return r.Curve[len(r.Curve)-1] }

func (r *Run) area() float64 {
	var x, y []float64
	for _, p := range r.Curve {
		x, y = append(x, float64(p.Iteration)), append(y, p.Success)
	}
	return stats.Height(x, y)
}

// peak is the last of the best evaluations.
func (r *Run) peak() (best Point) {
	for _, p := range r.Curve {
		if p.Success >= best.Success {
			best = p
		}
	}
	return best
}

// fall is the share of its best success that the run had lost by the end.
func (r *Run) fall() float64 {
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
func (r *Run) Collapsed() (collapsed, known bool) {
	if r.State == Finished {
		return r.last().collapsedSince(r.peak()), true
	}
	died := r.State == Failed && len(r.Alarms) > 0
	return died, died
}

// lead asks which sequences drove a collapse. From the run's best evaluation to the first at half of it, it is the
// share of the KL that those with a negative advantage and a low ratio had, less the largest of the other three cells'.
func (r *Run) lead() float64 {
	peak := r.peak()
	if !r.last().collapsedSince(peak) {
		return math.NaN()
	}
	end := r.Curve[slices.IndexFunc(r.Curve, func(p Point) bool { return p.collapsedSince(peak) })]
	train := r.History.Phase("train")
	share := func(cell string) float64 {
		low, high := train.Columns["kl_split_"+cell+"_lowent"], train.Columns["kl_split_"+cell+"_highent"]
		var values []float64
		for i, iteration := range train.Iterations {
			if low != nil && high != nil && iteration > peak.Iteration && iteration <= end.Iteration {
				values = append(values, low[i]+high[i])
			}
		}
		return stats.Mean(values).Mean
	}
	return share("negadv_lowratio") - max(share("negadv_highratio"), share("posadv_lowratio"), share("posadv_highratio"))
}
