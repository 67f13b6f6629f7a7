package webshop

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"arlarena/internal/bm25"
)

// builtInColours stand in for colors.txt. A value becomes the first of them that it contains.
var builtInColours = strings.Fields(`amber aqua beige black blue bronze brown burgundy charcoal coffee copper coral
	cream crimson cyan emerald gold gray green grey indigo ivory khaki lavender lime magenta maroon mint mustard navy
	ochre olive orange peach pink purple red rose scarlet silver tan teal turquoise violet white wine yellow`)

// guessNouns stands in for a part-of-speech tagger. Product names are nearly all nouns.
func guessNouns(name string) []string {
	return slices.DeleteFunc(alphanumericRuns(lower(name)), func(word string) bool {
		return bm25.IsStopWord(word) || strings.TrimFunc(word, unicode.IsDigit) == ""
	})
}

// score is the official reward for a purchase, from 0 to 1.
func (g *goal) score(bought *product, price float64, chosen []choice, colours []string) float64 {
	hits := g.attributeHits(bought)
	for _, wanted := range g.options {
		if slices.ContainsFunc(chosen, func(c choice) bool { return g.accepts(wanted, c.value, colours) }) {
			hits++
		}
	}
	if price <= g.priceCap {
		hits++
	}
	return float64(hits) / float64(len(g.attributes)+len(g.options)+1) * typeScore(g.product, bought)
}

func (g *goal) attributeHits(p *product) (hits int) {
	for _, wanted := range g.attributes {
		mentions := func(text string) bool { return strings.Contains(lower(text), wanted) }
		if slices.ContainsFunc(p.attributes, func(a string) bool { return matches(a, wanted) }) ||
			mentions(p.name) || mentions(strings.Join(p.bullets, " ")) || mentions(p.description) {
			hits++
		}
	}
	return hits
}

// accepts reports whether a chosen value meets one of the goal's options.
//
// The reference passes a synthetic option as a (name, value) pair to code written for a string. So the pair has a
// colour only if one of the two is exactly that colour, and is otherwise compared as Python prints it.
func (g *goal) accepts(wanted choice, value string, colours []string) bool {
	if g.human {
		return matches(asColour(value, colours), asColour(wanted.value, colours))
	}
	text := escaped(wanted.name) + " " + escaped(wanted.value)
	if at := slices.IndexFunc(colours, func(c string) bool { return c == wanted.name || c == wanted.value }); at >= 0 {
		text = colours[at]
	}
	return matches(asColour(value, colours), text)
}

func asColour(value string, colours []string) string {
	if at := slices.IndexFunc(colours, func(c string) bool { return strings.Contains(value, c) }); at >= 0 {
		return colours[at]
	}
	return value
}

// escaped spells out invisible characters as Python's repr does, which gives the comparison extra letters.
func escaped(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch short := strings.IndexRune("\t\n\r", r); {
		case unicode.IsPrint(r):
			b.WriteRune(r)
		case short >= 0:
			b.WriteString(`\` + "tnr"[short:short+1])
		case r <= 0xff:
			fmt.Fprintf(&b, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
	}
	return b.String()
}

// typeScore judges whether the purchase is the kind of thing that was wanted.
func typeScore(wanted, bought *product) float64 {
	title := 0.2
	if len(wanted.nouns) > 0 {
		title = float64(shared(wanted.nouns, bought.nouns)) / float64(len(wanted.nouns))
	}
	switch {
	case title == 0:
		return 0
	case title < 0.1:
		return 0.1
	case title > 0.2, wanted.query == bought.query, shared(pathParts(wanted.path), pathParts(bought.path)) >= 2:
		return 1
	}
	return 0.5
}

func pathParts(path string) []string {
	parts := strings.Split(path, "›")
	for i := range parts {
		parts[i] = trim(parts[i])
	}
	return parts
}

// shared counts the distinct texts that are in both lists.
func shared(a, b []string) (n int) {
	b = slices.Sorted(slices.Values(b))
	for _, text := range slices.Compact(slices.Sorted(slices.Values(a))) {
		if has(b, text) {
			n++
		}
	}
	return n
}
