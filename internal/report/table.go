package report

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"arlarena/internal/stats"
)

// table is the form that all of a report's figures take, before they become a page, Markdown, LaTeX or text.
type table struct {
	Title, Caption string
	Verdict        cell // of a finding
	Header         []string
	Left           int // how many columns hold words; the rest hold figures
	Rows           [][]cell
	Panels         []*panel
}

type cell struct {
	Text     string
	Interval string
	Class    string // for the page
	Strong   bool
	Bar      *bar
}

// bar draws an interval, in percent of the width of its track.
type bar struct{ Left, Width, Dot float64 }

func (t *table) add(cells ...cell) { t.Rows = append(t.Rows, cells) }

func (c cell) String() string { return strings.TrimSpace(c.Text + " " + c.Interval) }

func plain(text string) cell { return cell{Text: text} }

const unknown = "–"

// unit spells a figure.
type unit func(float64) string

func spell(format string, x float64) string {
	if math.IsNaN(x) {
		return unknown
	}
	if x == 0 {
		x = 0 // not −0
	}
	return strings.Replace(fmt.Sprintf(format, x), "-", "−", 1)
}

func percent(x float64) string { return spell("%.1f", 100*x) }
func decimal(x float64) string { return spell("%.2f", x) }
func figures(x float64) string { return spell("%.3g", x) }

func count(x float64) string {
	for _, suffix := range []string{"", "k", "M", "G"} {
		if math.Abs(x) < 999.5 || math.IsNaN(x) {
			return figures(x) + suffix
		}
		x /= 1000
	}
	return figures(x) + "T"
}

func (in unit) signed() unit {
	return func(x float64) string {
		if x > 0 {
			return "+" + in(x)
		}
		return in(x)
	}
}

func interval(e stats.Estimate, in unit) cell {
	c := plain(in(e.Mean))
	if !math.IsNaN(e.Low) {
		c.Interval = "[" + in(e.Low) + ", " + in(e.High) + "]"
	}
	return c
}

// difference stands out if its interval leaves out zero.
func difference(e stats.Estimate, in unit) cell {
	c := interval(e, in.signed())
	if e.Low > 0 {
		c.Strong, c.Class = true, "up"
	} else if e.High < 0 {
		c.Strong, c.Class = true, "down"
	}
	return c
}

// oneLine keeps text from a file from breaking the format that it is put into.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}
