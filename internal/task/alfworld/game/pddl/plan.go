package pddl

import "slices"

// A node is a step of a search for the values of variables. A search succeeds when it reaches a nil node.
type node struct {
	kind nodeKind
	next *node

	atom             // match, same
	binds    []int   // match: for each argument, the type of the variable that it binds, or known
	complete bool    // match: every argument is known
	variable         // each
	branches []*node // choice: each leads on to what follows the choice; test: the one search to try
	negated  bool    // test
}

type nodeKind int

const (
	match  nodeKind = iota // try each fact that fits
	same                   // compare two values
	each                   // try each entity of a type
	choice                 // try each branch
	test                   // go on if a search of its own succeeds
	emit                   // record the values, and look for more
)

const known = -1

// plan compiles a formula, given the variables that are bound already, into a search that goes on to next.
func (d *Domain) plan(f formula, bound uint64, next *node) *node {
	p := planner{domain: d}
	return p.conjunction(p.flatten(nil, f), p.pending, bound, next)
}

type planner struct {
	domain  *Domain
	types   [maxVariables]int
	pending uint64 // the variables that flatten has met
}

// flatten appends the conjuncts of f. The variables of an exists join those of the conjunction around it.
func (p *planner) flatten(parts []formula, f formula) []formula {
	if f.op != and && f.op != exists {
		return append(parts, f)
	}
	for _, v := range f.variables {
		p.types[v.slot] = v.typ
		p.pending |= v.slot.bit()
	}
	for _, part := range f.parts {
		parts = p.flatten(parts, part)
	}
	return parts
}

// nested plans a part of an or or a not, which must bind the wanted variables besides its own.
func (p *planner) nested(f formula, wanted, bound uint64, next *node) *node {
	p.pending = wanted
	parts := p.flatten(nil, f)
	return p.conjunction(parts, p.pending, bound, next)
}

// conjunction takes the most selective part first. Wanted variables that no part binds range over their types.
func (p *planner) conjunction(parts []formula, wanted, bound uint64, next *node) *node {
	if len(parts) == 0 {
		return p.enumerate(wanted&^bound, next)
	}
	best := 0
	for i, f := range parts {
		if p.cost(f, bound) < p.cost(parts[best], bound) {
			best = i
		}
	}
	f := parts[best]
	unbound := f.free &^ bound
	next = p.conjunction(slices.Delete(parts, best, best+1), wanted, bound|f.free, next)
	switch {
	case f.op == holds:
		return p.match(f.atom, bound, next)
	case f.op == equal:
		return p.enumerate(unbound, &node{kind: same, atom: f.atom, next: next})
	case f.op == not:
		inner := p.nested(f.parts[0], 0, bound|unbound, nil)
		return p.enumerate(unbound, &node{kind: test, negated: true, branches: []*node{inner}, next: next})
	case unbound == 0:
		return &node{kind: test, branches: []*node{p.choice(f, bound, nil)}, next: next}
	default:
		return p.choice(f, bound, next)
	}
}

// cost ranks the ways to go on: a plain check, a join, a scan, and last a trial of every entity. Facts that change,
// such as where the agent is and what it holds, tend to be fewer than fixed ones.
func (p *planner) cost(f formula, bound uint64) int {
	switch {
	case f.free&^bound == 0:
		return 0
	case f.op == or:
		return 5
	case f.op != holds:
		return 6
	}
	cost := 1
	if !p.domain.predicates[f.predicate].fluent {
		cost++
	}
	if f.free&bound == 0 {
		cost += 2
	}
	return cost
}

func (p *planner) match(a atom, bound uint64, next *node) *node {
	n := &node{kind: match, atom: a, complete: true, next: next}
	for _, t := range a.args {
		binds := known
		if t.bit()&^bound != 0 {
			binds, n.complete = p.types[t], false
			bound |= t.bit()
		}
		n.binds = append(n.binds, binds)
	}
	return n
}

func (p *planner) choice(f formula, bound uint64, next *node) *node {
	n := &node{kind: choice}
	for _, part := range f.parts {
		n.branches = append(n.branches, p.nested(part, f.free, bound, next))
	}
	return n
}

func (p *planner) enumerate(variables uint64, next *node) *node {
	for slot := range term(maxVariables) {
		if variables&slot.bit() != 0 {
			next = &node{kind: each, variable: variable{slot: slot, typ: p.types[slot]}, next: next}
		}
	}
	return next
}
