package pddl

import (
	"fmt"
	"slices"
)

// A step of an official game takes about a thousand trials, and has fewer than a hundred moves.
const (
	maxTrials = 5_000_000
	maxMoves  = 20_000
)

// A search runs plans on one state.
type search struct {
	State
	values [maxVariables]Entity
	trials int
	action int // the one whose moves are being listed
	moves  []Move
}

func (s State) search() search { return search{State: s} }

func (q *search) err() error {
	switch {
	case len(q.moves) > maxMoves:
		return fmt.Errorf("more actions are applicable than the limit of %d", maxMoves)
	case q.trials > maxTrials:
		return fmt.Errorf("a condition needs more trials than the limit of %d", maxTrials)
	}
	return nil
}

func (q *search) value(t term) Entity {
	if t < maxVariables {
		return q.values[t]
	}
	return q.problem.constants[t-maxVariables]
}

func (q *search) fact(args []term) (f Fact) {
	for i, t := range args {
		f[i] = q.value(t)
	}
	return f
}

// run reports whether the search is over: it has succeeded, or has passed a limit.
func (q *search) run(n *node) bool {
	if q.trials++; n == nil || q.trials > maxTrials {
		return true
	}
	switch n.kind {
	case match:
		return q.match(n)
	case same:
		return q.value(n.args[0]) == q.value(n.args[1]) && q.run(n.next)
	case test:
		return q.run(n.branches[0]) != n.negated && q.run(n.next)
	case choice:
		return slices.ContainsFunc(n.branches, q.run)
	case each:
		q.trials += len(q.problem.types)
		for e, types := range q.problem.types {
			if q.values[n.slot] = Entity(e); types>>n.typ&1 == 1 && q.run(n.next) {
				return true
			}
		}
	case emit:
		if a := &q.problem.domain.Actions[q.action]; !a.mayIdle || !q.idle(a) {
			m := Move{Action: q.action}
			copy(m.Args[:], q.values[:len(a.Parameters)])
			q.moves = append(q.moves, m)
		}
		return len(q.moves) > maxMoves
	}
	return false
}

func (q *search) match(n *node) bool {
	facts := q.Facts[n.predicate]
	if n.complete {
		_, found := find(facts, q.fact(n.args))
		return found && q.run(n.next)
	}
	if n.binds[0] == known {
		first := q.value(n.args[0])
		from, _ := find(facts, Fact{first})
		to := from
		for to < len(facts) && facts[to][0] == first {
			to++
		}
		facts = facts[from:to]
	}
	q.trials += len(facts)
	for i := range facts {
		if q.fits(n, &facts[i]) && q.run(n.next) {
			return true
		}
	}
	return false
}

// fits binds the node's free variables to a fact's arguments, and checks the others.
func (q *search) fits(n *node, f *Fact) bool {
	for i, t := range n.args {
		switch typ := n.binds[i]; {
		case typ == known && q.value(t) != f[i]:
			return false
		case typ == known:
		case q.problem.types[f[i]]>>typ&1 == 0:
			return false
		default:
			q.values[t] = f[i]
		}
	}
	return true
}

// idle reports whether the precondition guarantees every effect. A delete does not count if the fact is added too.
func (q *search) idle(a *Action) bool {
	q.trials += len(a.effects) * (len(a.effects) + len(a.required))
	for i := range a.effects {
		e := &a.effects[i]
		f := q.fact(e.args)
		needless := false
		for j := range a.required {
			l := &a.required[j]
			needless = needless || l.negated == e.negated && l.predicate == e.predicate && q.fact(l.args) == f
		}
		for j := range a.effects {
			add := &a.effects[j]
			needless = needless || e.negated && !add.negated && add.predicate == e.predicate && q.fact(add.args) == f
		}
		if !needless {
			return false
		}
	}
	return true
}
