package webshop

import (
	"slices"
	"strconv"
	"strings"
)

// maxArgument bounds what the expert types or clicks, in bytes, so that its replies fit even a byte-level model.
const maxArgument = 100

// Demonstrate works from the present page, so it can take over from any state. It knows the score, and opens the first
// result that can earn all of it. The plain prompt has its own expert, shop.
func (e *episode) Demonstrate() (string, bool) {
	if e.source.plain {
		action := e.shop()
		return action, action != "" && e.err == nil
	}
	thought, action := e.bestAction()
	if e.source.compact {
		thought = ""
	}
	return "<think>" + thought + "</think><action>" + action + "</action>", action != "" && e.err == nil
}

func (e *episode) bestAction() (thought, action string) {
	switch e.screen {
	case doneScreen:
		return "", ""
	case startScreen:
	case resultsScreen:
		switch at := e.firstWinner(e.results); {
		case at < 0:
		case at/pageSize+1 > e.pageNumber:
			return "Nothing on this page fits, so I look at the next.", click(nextButton)
		case at/pageSize+1 < e.pageNumber:
			return "An earlier page had a better fit.", click(prevButton)
		case e.source.compact:
			return "", click(strconv.Itoa(at%pageSize + 1))
		default:
			asin := e.source.ASINs[e.results[at]]
			return asin + " looks right and is within the budget, so I open it.", click(lower(asin))
		}
	default:
		if thought, action = e.finishItem(); action != "" {
			return thought, action
		}
	}
	if query := e.bestQuery(); query != "" {
		return "I search for the product first, and choose its options later.", "search[" + query + "]"
	}
	return "", ""
}

func (e *episode) finishItem() (thought, action string) {
	plan, ok := e.plan(e.item, e.price)
	switch {
	case !ok:
		return "", ""
	case e.screen != itemScreen:
		return "This product fits, so I return to its page.", click(prevButton)
	}
	if c, ok := e.firstUnchosen(plan); ok {
		return "The request asks for " + c.value + ", which I have not chosen yet.", click(c.value)
	}
	return "The product, its options and its price all fit.", click(buyButton)
}

func (e *episode) firstUnchosen(plan []choice) (choice, bool) {
	for _, c := range plan {
		if !slices.Contains(e.chosen, c) {
			return c, true
		}
	}
	return choice{}, false
}

// bestQuery prefers the words of the request, and falls back on the name of the product that it was written for.
func (e *episode) bestQuery() (best string) {
	request, options := e.goal.searchWords()
	bestPage := maxResults
	for _, query := range []string{request, request + options, e.goal.product.name} {
		query = asQuery(query, maxArgument)
		if at := e.firstWinner(e.source.search(query, nil)); at >= 0 && at/pageSize < bestPage {
			if best, bestPage = query, at/pageSize; bestPage == 0 {
				break
			}
		}
	}
	return best
}

// searchWords are what queries are made of. Each option's value follows a space.
func (g *goal) searchWords() (request, options string) {
	for _, c := range g.options {
		options += " " + c.value
	}
	return strings.TrimPrefix(lower(g.request), "find me "), options
}

func asQuery(text string, limit int) string {
	return firstWords(lower(strings.NewReplacer("[", " ", "]", " ", "<", " ").Replace(text)), limit)
}

// firstWinner returns the place of the first result that prompts show and that has a plan, or -1.
func (e *episode) firstWinner(results []int32) int {
	for at, doc := range results[:min(len(results), maxResults)] {
		if e.source.compact && at%pageSize >= compactRows {
			continue
		}
		p, err := e.source.product(doc)
		if err != nil {
			e.err = err
			break
		}
		if _, ok := e.plan(p, e.source.prices[doc]); ok {
			return at
		}
	}
	return -1
}

// plan returns choices with which a product earns the full score. It tries the very values that the goal names, and then
// others that the score accepts.
func (e *episode) plan(p *product, price float64) ([]choice, bool) {
	g, colours := &e.goal, e.source.colours
	if price > g.priceCap || typeScore(g.product, p) < 1 || g.attributeHits(p) < len(g.attributes) {
		return nil, false
	}
	var chosen []choice
	for _, exact := range []bool{true, false} {
		for _, wanted := range g.options {
			if !exact && slices.ContainsFunc(chosen, func(c choice) bool { return g.accepts(wanted, c.value, colours) }) {
				continue
			}
			chosen = chooseFirst(chosen, p, func(value string) bool {
				return (value == wanted.value) == exact && canClick(value) && g.accepts(wanted, value, colours)
			})
		}
	}
	return chosen, g.score(p, price, chosen, colours) == 1
}

// chooseFirst adds the first value that fits and displaces no earlier choice.
func chooseFirst(chosen []choice, p *product, fits func(value string) bool) []choice {
	for _, o := range p.options {
		for _, value := range o.values {
			if !fits(value) {
				continue
			}
			if after := choose(chosen, p, value); len(after) > len(chosen) {
				return after
			}
		}
	}
	return chosen
}

// canClick rules out values that an action cannot spell, that could pass for a tag, or that are taken for a button.
func canClick(value string) bool {
	verb, argument := parseAction(click(value))
	return verb == "click" && argument == value && len(value) <= maxArgument &&
		!strings.Contains(value, "<") && value != "search" && !slices.Contains(itemButtons, value)
}
