// Package stats computes the 95% intervals of a report.
package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Estimate is a mean of N values and its two-sided 95% interval. Whatever too few values leave unknown is NaN.
type Estimate struct {
	N               int
	Mean, Low, High float64
	P               float64 // two-sided, against a mean of 0; only from [Mean] and [Paired]
}

// Mean gives Student's t interval. Equal values give an interval of no width.
func Mean(values []float64) Estimate {
	nan := math.NaN()
	e := Estimate{N: len(values), Mean: nan, Low: nan, High: nan, P: nan}
	if e.N == 0 {
		return e
	}
	// Summing about the first value keeps the mean of equal values exact.
	n, sum, squares := float64(e.N), 0.0, 0.0
	for _, x := range values {
		sum += x - values[0]
	}
	if e.Mean = values[0] + sum/n; e.N == 1 {
		return e
	}
	for _, x := range values {
		squares += (x - e.Mean) * (x - e.Mean)
	}
	freedom := n - 1
	standardError := math.Sqrt(squares / freedom / n)
	half := critical(freedom) * standardError
	e.Low, e.High = e.Mean-half, e.Mean+half
	if t := e.Mean / standardError; !math.IsNaN(t) {
		e.P = mathext.RegIncBeta(freedom/2, 0.5, freedom/(freedom+t*t))
	}
	return e
}

// critical is the 97.5% point of Student's t, whose t² / (freedom + t²) has a beta distribution.
func critical(freedom float64) float64 {
	x := mathext.InvRegIncBeta(0.5, freedom/2, 0.95)
	return math.Sqrt(freedom * x / (1 - x))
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

// Within cuts the interval to the range that the true value must lie in, which leaves its coverage as it was.
func (e Estimate) Within(least, most float64) Estimate {
	e.Low, e.High = max(e.Low, least), min(e.High, most)
	return e
}

// Height is the area under the straight lines between the points, divided by their span in x.
func Height(x, y []float64) float64 {
	last := len(x) - 1
	if last == 0 {
		return y[0]
	}
	area := 0.0
	for i := range last {
		area += (x[i+1] - x[i]) * (y[i] + y[i+1]) / 2
	}
	return area / (x[last] - x[0])
}
