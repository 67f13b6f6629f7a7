package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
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

// seconds formats a few samples as their median and their range.
func (s samples) seconds() string {
	if len(s) == 1 {
		return fmt.Sprintf("%.2f s (once)", s[0])
	}
	return fmt.Sprintf("%.2f s (%.2f to %.2f)", s.median(), slices.Min(s), slices.Max(s))
}

// A contest holds both sides' seconds, a sample a round.
type contest struct{ ours, theirs samples }

func (c *contest) add(ours, theirs float64) {
	c.ours, c.theirs = append(c.ours, ours), append(c.theirs, theirs)
}

func (c contest) ratio() float64 { return c.theirs.median() / c.ours.median() }

func (c contest) row(name string) []string {
	return []string{name, c.ours.seconds(), c.theirs.seconds(), fmt.Sprintf("%.2f×", c.ratio())}
}

func printTable(rows ...[]string) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Println()
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	fmt.Println()
}

// agree fails unless both sides came to the same number, which shows that they did the same work.
func agree(what string, ours, theirs, tolerance float64) error {
	if math.Abs(ours-theirs) <= tolerance*math.Abs(theirs) {
		return nil
	}
	return fmt.Errorf("the two sides did different work: our %s is %g and the peer's %g", what, ours, theirs)
}
