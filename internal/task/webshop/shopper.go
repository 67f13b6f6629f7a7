package webshop

import (
	"slices"
	"strings"
)

const (
	// stress is how often the query repeats the options, since many products share a request's other words.
	stress = 4
	// maxVisits bounds the products that are opened, since each return shows the results again.
	maxVisits = 3
)

// shop is the plain prompt's expert. It opens the results in order, and buys the first that lists every option asked for.
// A page shows the reason for each step, because a pupil who is shown choices that it cannot work out learns to guess.
// The score only decides whether to demonstrate at all: where this way would lose, the action is empty.
func (e *episode) shop() (action string) {
	switch e.screen {
	case doneScreen:
		return ""
	case startScreen:
	case resultsScreen:
		if at := e.settleOn(e.results); at >= 0 && e.pageNumber == 1 {
			unseen := func(doc int32) bool { return !slices.Contains(e.opened, e.source.ASINs[doc]) }
			if earlier := slices.IndexFunc(e.results[:at], unseen); earlier >= 0 {
				at = earlier
			}
			return click(e.source.ASINs[e.results[at]]) // as the page spells it, so that its tokens can be copied
		}
	default:
		plan, listed := e.asAsked(e.item)
		wins := listed && e.goal.score(e.item, e.price, plan, e.source.colours) == 1
		switch {
		case wins && e.screen != itemScreen, !listed && e.settleOn(e.results) >= 0:
			return click(prevButton)
		case wins:
			if c, ok := e.firstUnchosen(plan); ok {
				return click(c.value)
			}
			return click(buyButton)
		}
	}
	if query := e.stressedQuery(); e.settleOn(e.source.search(query, nil)) >= 0 {
		return "search[" + query + "]"
	}
	return ""
}

func (e *episode) stressedQuery() string {
	request, options := e.goal.searchWords()
	return asQuery(request+strings.Repeat(options, stress), stress*maxArgument)
}

// settleOn returns the place of the result that shop would buy, or -1 if there is none or it would lose.
func (e *episode) settleOn(results []int32) int {
	for at, doc := range results[:min(len(results), maxVisits)] {
		p, err := e.source.product(doc)
		if err != nil {
			e.err = err
			break
		}
		if plan, listed := e.asAsked(p); listed {
			if e.goal.score(p, e.source.prices[doc], plan, e.source.colours) == 1 {
				return at
			}
			break
		}
	}
	return -1
}

// asAsked returns the choices that clicking the goal's very values makes, if the product lists them all.
func (e *episode) asAsked(p *product) (plan []choice, listed bool) {
	for _, wanted := range e.goal.options {
		if !canClick(wanted.value) || !slices.ContainsFunc(p.options, func(o option) bool { return slices.Contains(o.values, wanted.value) }) {
			return nil, false
		}
		plan = choose(plan, p, wanted.value)
	}
	return plan, true
}
