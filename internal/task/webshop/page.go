package webshop

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"arlarena/env"
)

const (
	separator = " [SEP] "
	pageSize  = 10
)

// The buttons, as they are clicked.
const (
	backButton = "back to search"
	prevButton = "< prev"
	nextButton = "next >"
	buyButton  = "buy now"
)

type screen int

const (
	startScreen screen = iota
	resultsScreen
	itemScreen
	descriptionScreen
	featuresScreen
	reviewsScreen
	doneScreen
)

var detailButtons = map[string]screen{"description": descriptionScreen, "features": featuresScreen, "reviews": reviewsScreen}

var itemButtons = []string{backButton, prevButton, "description", "features", "reviews", buyButton}

// fields are the pieces of text on a page.
type fields []string

// add treats a text as the reference's HTML parser does: nothing, and white space that holds a line break, vanish.
func (f *fields) add(texts ...string) {
	for _, text := range texts {
		if text != "" && (strings.Trim(text, " \t\n\f\r") != "" || !strings.Contains(text, "\n")) {
			*f = append(*f, trim(text))
		}
	}
}

// page returns the fields that follow the goal, and what can be clicked.
func (e *episode) page() (f fields, clickables []string) {
	switch e.screen {
	case startScreen:
		return fields{"Search"}, []string{"search"}
	case resultsScreen:
		return e.resultsPage()
	case itemScreen:
		return itemPage(e.item)
	case doneScreen:
		return fields{"Bought: " + e.item.asin, "Score: " + strconv.FormatFloat(e.score, 'g', 4, 64)}, nil
	}
	f = fields{"Back to Search", "< Prev"}
	switch e.screen {
	case descriptionScreen:
		f.add(e.item.description)
	case featuresScreen:
		for _, bullet := range e.item.bullets {
			f.add(" " + bullet)
		}
	}
	return f, []string{backButton, prevButton}
}

func (e *episode) resultsPage() (f fields, clickables []string) {
	f = fields{"Back to Search", fmt.Sprintf("Page %d (Total results: %d)", e.pageNumber, len(e.results))}
	clickables = []string{backButton}
	if e.pageNumber > 1 {
		f, clickables = append(f, "< Prev"), append(clickables, prevButton)
	}
	f, clickables = append(f, "Next >"), append(clickables, nextButton)
	for _, p := range e.listed {
		f.add(p.asin, p.name, p.priceLabel)
		clickables = append(clickables, lower(p.asin))
	}
	return f, clickables
}

func itemPage(p *product) (f fields, clickables []string) {
	f, clickables = fields{"Back to Search", "< Prev"}, slices.Clone(itemButtons)
	listed := map[string]bool{}
	for _, o := range p.options {
		f.add(o.name)
		f.add(o.values...)
		for _, value := range o.values {
			if !listed[value] && !slices.Contains(itemButtons, value) {
				listed[value], clickables = true, append(clickables, value)
			}
		}
	}
	f.add(p.name, "Price: "+p.priceLabel, "Rating: N.A.", "Description", "Features", "Reviews", "Buy Now")
	return f, clickables
}

// show brings the observation up to date. Its anchor is the page as prompts have it.
func (e *episode) show() {
	f, clickables := e.page()
	head, actions := fields{"Instruction:"}, make([]string, 0, len(clickables)+1)
	if e.screen == startScreen {
		head, actions = fields{"WebShop", "Instruction:"}, append(actions, "search[<your query>]")
	}
	head.add(e.goal.text)
	for _, name := range clickables {
		actions = append(actions, click(name))
	}
	e.clickables, e.seen = clickables, env.Observation{Text: strings.Join(append(head, f...), separator), Actions: actions}
	e.seen.State = e.state()
	switch {
	case e.source.compact:
		e.seen.Anchor = e.compactPage(f)
	case e.source.plain:
		e.seen.Anchor = strings.Join(f, separator)
	default:
		e.seen.Anchor = "'" + strings.Join(f, "'"+separator+"'") + "'"
	}
}

// state is a hash of the whole page, and of what it does not show: which of its results have been opened, or which
// product it is about, with the options chosen.
func (e *episode) state() string {
	b := append(append(make([]byte, 0, 2048), e.seen.Text...), 0, byte(e.screen))
	switch e.screen {
	case startScreen, doneScreen:
	case resultsScreen:
		for i, p := range e.listed {
			if slices.Contains(e.opened, p.asin) {
				b = append(b, byte(i))
			}
		}
	default:
		b = append(b, e.item.asin...)
		for _, o := range e.item.options { // in the product's order, not that of the clicks
			b = append(b, 0)
			if at := slices.IndexFunc(e.chosen, func(c choice) bool { return c.name == o.name }); at >= 0 {
				b = append(b, e.chosen[at].value...)
			}
		}
	}
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:8])
}

func click(name string) string { return "click[" + name + "]" }
