// Package grader finds the final answer in a model's text and decides whether it is the gold answer.
package grader

import (
	"math/big"
	"regexp"
	"strings"
)

var (
	noise = strings.NewReplacer(`\left`, "", `\right`, "", `\!`, "", `\$`, "", "$", "", `\%`, "", "%", "", `^\circ`, "",
		`^{\circ}`, "", "dfrac", "frac", "tfrac", "frac", "{,}", ",", " ", "", "\n", "")
	thousands = regexp.MustCompile(`^-?\d{1,3}(,\d{3})+(\.\d+)?$`)
	decimal   = regexp.MustCompile(`^[-+]?\d{0,100}\.?\d{1,100}$`)
	fraction  = regexp.MustCompile(`^(-?)\\frac\{([^{}]+)\}\{([^{}]+)\}$`)
)

// Equivalent reports whether answer states the same thing as gold. An empty answer is never right.
func Equivalent(gold, answer string) bool {
	gold, answer = clean(gold), clean(answer)
	if gold == answer {
		return gold != ""
	}
	g, a := rational(gold), rational(answer)
	return g != nil && a != nil && g.Cmp(a) == 0
}

func clean(text string) string {
	text = strings.TrimSuffix(noise.Replace(text), ".")
	if thousands.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	return fraction.ReplaceAllString(text, "$1$2/$3")
}

func rational(text string) *big.Rat {
	top, bottom, divided := strings.Cut(text, "/")
	if !divided {
		bottom = "1"
	}
	if !decimal.MatchString(top) || !decimal.MatchString(bottom) {
		return nil
	}
	a, _ := new(big.Rat).SetString(top)
	b, _ := new(big.Rat).SetString(bottom)
	if b.Sign() == 0 {
		return nil
	}
	return a.Quo(a, b)
}
