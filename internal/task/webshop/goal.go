package webshop

import (
	"fmt"
	"slices"
	"strings"

	"arlarena/internal/seed"
)

const noCap = 1_000_000

// goal is what an episode asks for.
type goal struct {
	text       string
	request    string // the instruction alone, without options or price
	attributes []string
	options    []choice // those of a human goal have no names
	human      bool
	priceCap   float64
	product    *product
}

type choice struct{ name, value string }

// combinations counts the ways to choose a value for each option, up to just past maxGoals.
func (p *product) combinations() int {
	n := int64(1)
	for _, o := range p.options {
		n = min(n*int64(len(o.values)), maxGoals+1)
	}
	return int(n)
}

// syntheticGoal is the goal of the n-th combination, with names sorted and the last varying fastest.
func (p *product) syntheticGoal(n int) goal {
	sorted := slices.SortedFunc(slices.Values(p.options), func(a, b option) int { return strings.Compare(a.name, b.name) })
	from := p.synthetic[0]
	g := goal{text: from.text, request: from.text, attributes: from.attributes, options: make([]choice, len(sorted)), product: p}
	for i, o := range slices.Backward(sorted) {
		g.options[i] = choice{o.name, o.values[n%len(o.values)]}
		n /= len(o.values)
	}
	joint := " with "
	for _, c := range g.options {
		g.text += joint + c.name + ": " + c.value
		joint = ", and "
	}
	return g
}

func (p *product) humanGoal(n int) goal {
	from := p.human[n]
	g := goal{text: from.text, request: from.text, attributes: from.attributes, human: true, product: p}
	for _, value := range from.options {
		g.options = append(g.options, choice{value: value})
	}
	return g
}

func (g *goal) capPrice(limit float64) {
	if g.priceCap = limit; limit != noCap {
		g.text += fmt.Sprintf(", and price lower than %.2f dollars", limit)
	}
}

// drawPrice is the price that is scored: for a range, Python's random.uniform.
func drawPrice(t *seed.Twister, prices []float64) float64 {
	if len(prices) == 1 {
		return prices[0]
	}
	return prices[0] + float64((prices[1]-prices[0])*t.Float()) // the conversion forbids a fused multiply-add
}

// drawCap takes the larger of two of the next four multiples of ten below 1,000, drawing as Python's random.sample does.
func drawCap(t *seed.Twister, price float64) float64 {
	pool := make([]float64, 0, 4)
	for limit := 10.0; limit < 1000 && len(pool) < cap(pool); limit += 10 {
		if limit > price {
			pool = append(pool, limit)
		}
	}
	if len(pool) < 2 {
		return noCap
	}
	at := t.Below(len(pool))
	first := pool[at]
	pool[at] = pool[len(pool)-1]
	return max(first, pool[t.Below(len(pool)-1)])
}
