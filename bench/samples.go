package main

import (
	"fmt"
	"slices"
)

// samples holds repeated measurements of one thing.
type samples []float64

// quantile interpolates between the two nearest samples.
func (s samples) quantile(q float64) float64 {
	sorted := slices.Sorted(slices.Values(s))
	at := q * float64(len(s)-1)
	low := int(at)
	return sorted[low] + (at-float64(low))*(sorted[min(low+1, len(s)-1)]-sorted[low])
}

func (s samples) median() float64 { return s.quantile(0.5) }

// milliseconds formats seconds as their median, give or take half the interquartile range.
func (s samples) milliseconds() string {
	return fmt.Sprintf("%.2f ±%2.0f%%", 1e3*s.median(), 50*(s.quantile(0.75)-s.quantile(0.25))/s.median())
}
