// Package grader finds the final answer in a model's text and decides whether it is the gold answer.
//
// Both sides take the same road: lex, tidy, parse, compare. There is no algebra: two expressions are the same if they
// have the same value at a few fixed points, in exact fractions where that is possible. Every function is pure, and its
// work is bounded by counting.
package grader

import "strings"

const (
	maxBytes = 4096    // a longer answer can only equal the same text
	maxDepth = 64      // of brackets, signs and powers
	maxWork  = 100_000 // steps in one comparison; a step is about one operation on small fractions
)

// Equivalent reports whether answer states the same thing as gold. An empty answer is never right.
func Equivalent(gold, answer string) bool {
	return newJudge().equivalent(gold, answer)
}

func (j *judge) equivalent(gold, answer string) bool {
	gold, answer = strings.TrimSpace(gold), strings.TrimSpace(answer)
	if gold == answer {
		return gold != ""
	}
	if len(gold) > maxBytes || len(answer) > maxBytes {
		return false
	}
	g, a := read(gold, false), read(answer, false)
	// 100,200 is one number, unless the other side shows that a list is meant.
	if g.tree.list() && !a.tree.list() {
		a = read(answer, true)
	} else if a.tree.list() && !g.tree.list() {
		g = read(gold, true)
	}
	switch {
	case g.qualifier != a.qualifier && g.qualifier != "" && a.qualifier != "":
		return false
	case sameSpelling(g.tokens, a.tokens):
		return true
	}
	return g.tree != nil && a.tree != nil && j.same(g.tree, a.tree) && j.work <= maxWork
}

// reading is one side of a comparison.
type reading struct {
	tokens    []token
	tree      *node  // nil if the text is not mathematics that we know
	qualifier string // a base, or am or pm: either side may leave it out, but they must not contradict each other
}

func read(text string, list bool) reading {
	tokens, qualifier := tidy(lex(text, list))
	return reading{tokens, parse(tokens), qualifier}
}

// sameSpelling compares two sides as text. Case matters in variables, and not in words.
func sameSpelling(a, b []token) bool {
	textA, proseA := spell(a)
	textB, proseB := spell(b)
	return textA != "" && (textA == textB || (proseA || proseB) && strings.EqualFold(textA, textB))
}

func spell(tokens []token) (text string, prose bool) {
	var b strings.Builder
	onlyLetters := len(tokens) > 1
	for i, t := range tokens {
		if i > 0 && (t.kind == digits && tokens[i-1].kind == digits || isCommand(tokens[i-1].text)) {
			b.WriteByte(' ') // 1 1/2 is not 11/2
		}
		b.WriteString(t.text)
		prose = prose || t.kind == word || t.kind == letters && t.upright
		onlyLetters = onlyLetters && t.kind == letters
	}
	return b.String(), prose || onlyLetters
}
