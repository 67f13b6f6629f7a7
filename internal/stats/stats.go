package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// tail is the chance that an interval leaves on each side.
const tail = 0.025

// Estimate is a mean of N values and its two-sided 95% interval. Whatever the values leave unknown is NaN.
type Estimate struct {
	N               int
	Mean, Low, High float64
	P               float64 // of Student's two-sided test against a mean of 0
}

// Mean gives Student's t interval. Values that are all equal say nothing of their spread, and get none.
func Mean(values []float64) Estimate {
	nan := math.NaN()
	e := Estimate{N: len(values), Mean: nan, Low: nan, High: nan, P: nan}
	if e.N == 0 {
		return e
	}
	const rounding = 1e-13 // 0.7 − 0.5 and 0.8 − 0.6 are the same difference
	if e.Mean = values[0]; slices.Max(values)-slices.Min(values) <= rounding*max(1, math.Abs(e.Mean)) {
		return e
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	if e.Mean = mean; math.IsNaN(deviation) {
		return e
	}
	t, standardError := distuv.StudentsT{Sigma: 1, Nu: float64(e.N - 1)}, stat.StdErr(deviation, float64(e.N))
	half := t.Quantile(1-tail) * standardError
	e.Low, e.High, e.P = mean-half, mean+half, 2*t.CDF(-math.Abs(mean/standardError))
	return e
}

// Paired is [Mean] of a[i] − b[i].
func Paired(a, b []float64) Estimate {
	differences := make([]float64, len(a))
	for i := range a {
		differences[i] = a[i] - b[i]
	}
	return Mean(differences)
}

// Share gives Wilson's interval for a share of n trials.
func Share(share float64, n int) Estimate {
	if n == 0 {
		return Mean(nil)
	}
	const z = 1.959963984540054
	k := z * z / float64(n)
	centre, half := share+k/2, math.Sqrt(k*share*(1-share)+k*k/4)
	e := Estimate{N: n, Mean: share, Low: min(share, (centre-half)/(1+k)), High: max(share, (centre+half)/(1+k)), P: math.NaN()}
	return e.Within(0, 1)
}

// unseen is the most that the chance of an outcome can be, if n draws never showed it: Clopper and Pearson's bound.
func unseen(n int) float64 { return 1 - math.Pow(tail, 1/float64(n)) }

// Within uses the range that every value lies in. It cuts the interval to that range, which leaves its coverage as it
// was, and gives several equal values the interval in which the draws not seen lie at either end.
func (e Estimate) Within(least, most float64) Estimate {
	if e.N > 1 && math.IsNaN(e.Low) && !math.IsInf(most-least, 0) {
		q := unseen(e.N)
		e.Low, e.High = e.Mean-q*(e.Mean-least), e.Mean+q*(most-e.Mean)
	}
	e.Low, e.High = max(e.Low, least), min(e.High, most)
	return e
}

// Height is the area under the straight lines between the points, divided by their span in x, which must rise.
func Height(x, y []float64) float64 {
	if len(x) == 1 {
		return y[0]
	}
	return integrate.Trapezoidal(x, y) / (x[len(x)-1] - x[0])
}

// Holm adjusts the p-values of several tests, so that the chance of any false finding among them stays within the level.
// A NaN stays, and is not counted.
func Holm(p []float64) []float64 {
	adjusted := slices.Clone(p)
	var order []int
	for i, x := range p {
		if !math.IsNaN(x) {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	highest := 0.0
	for rank, i := range order {
		highest = max(highest, min(1, float64(len(order)-rank)*p[i]))
		adjusted[i] = highest
	}
	return adjusted
}
