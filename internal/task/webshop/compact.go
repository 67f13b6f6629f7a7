package webshop

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The compact style is for the tiny model, where every token counts. A page has no buttons. Results are numbered, and
// clicked by their number. An item page ends with the agent's own choices so far, which saves showing a history.
const (
	compactRows = 3
	compactName = 48 // bytes of a product's name
)

func (e *episode) compactPage(official fields) string {
	var lines []string
	label := func(p *product) string { return firstWords(p.name, compactName) + " " + p.priceLabel }
	switch e.screen {
	case startScreen:
		return "search"
	case resultsScreen:
		for i, p := range e.listed[:min(compactRows, len(e.listed))] {
			lines = append(lines, strconv.Itoa(i+1)+". "+label(p))
		}
		return cmp.Or(strings.Join(lines, "\n"), "no results")
	case itemScreen:
		lines = append(lines, label(e.item))
		var values []string
		for _, o := range e.item.options {
			lines = append(lines, o.name+": "+strings.Join(o.values, "|"))
		}
		for _, c := range e.chosen {
			values = append(values, c.value)
		}
		return strings.Join(append(lines, "chosen: "+strings.Join(values, "|")), "\n")
	}
	return strings.Join(official, "\n")
}

// byNumber turns a click on a row's number into a click on its product.
func (e *episode) byNumber(action string) string {
	if e.screen == resultsScreen {
		for i, p := range e.listed[:min(compactRows, len(e.listed))] {
			if action == click(strconv.Itoa(i+1)) {
				return click(lower(p.asin))
			}
		}
	}
	return action
}

// frameWords are the tokens of the tiny model that do not depend on the catalogue.
func frameWords() []string {
	words := []string{
		"<think></think><action>search[", "<think></think><action>click[", "]</action>", "<think>", "</think>", "<action>",
		backButton, prevButton, nextButton, buyButton, "\nsearch", "\nno results", "\nchosen: ", "\ncolor: ", "\nsize: ",
		"Find me ", " with color: ", " with size: ", ", and size: ", ", and price lower than ",
	}
	for row := 1; row <= compactRows; row++ {
		words = append(words, "\n"+strconv.Itoa(row)+". ")
	}
	return words
}

// commonWords adds the commonest words of names, instructions and options, from the first products of a catalogue.
func (c *catalogue) commonWords() ([]string, error) {
	const sampled, kept = 1000, 2000
	counts := map[string]int{}
	for doc := range int32(min(sampled, len(c.ASINs))) {
		p, err := c.product(doc)
		if err != nil {
			return nil, err
		}
		texts := []string{p.name}
		for _, i := range slices.Concat(p.synthetic, p.human) {
			texts = append(texts, i.text)
		}
		for _, o := range p.options {
			texts = append(texts, o.values...)
		}
		for _, word := range alphanumericRuns(strings.Join(texts, " ")) {
			counts[word]++
		}
	}
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	return append(frameWords(), words[:min(kept, len(words))]...), nil
}
