package pddl

import "slices"

// State is a problem's world at one moment.
type State struct {
	// Facts holds each relation's facts in order, first argument first; see [Domain.Relation]. Only Apply changes it.
	Facts   [][]Fact
	problem *Problem
}

// Move is an action with a value for each parameter.
type Move struct {
	Action int // an index into [Domain.Actions]
	Args   [maxParameters]Entity
}

// Start returns the initial state.
func (p *Problem) Start() State { return p.copyOf(p.facts) }

// Clone returns a state that changes independently.
func (s State) Clone() State { return s.problem.copyOf(s.Facts) }

// copyOf shares the relations that never change, and gives the others a little room to grow.
func (p *Problem) copyOf(facts [][]Fact) State {
	const spare = 2
	predicates := p.domain.predicates
	s := State{Facts: make([][]Fact, 2*len(predicates)), problem: p}
	copy(s.Facts, facts)
	size := 0
	for i, relation := range s.Facts {
		if predicates[i%len(predicates)].fluent {
			size += len(relation) + spare
		}
	}
	room := make([]Fact, size)
	for i, relation := range s.Facts {
		if n := len(relation) + spare; predicates[i%len(predicates)].fluent {
			s.Facts[i], room = append(room[:0:n], relation...), room[n:]
		}
	}
	return s
}

// Moves appends the applicable moves, some perhaps more than once. As in the official planner, a move is left out if
// its precondition guarantees all that it would do.
func (s State) Moves(moves []Move) ([]Move, error) {
	q := s.search()
	q.moves = moves
	for q.action = range s.problem.domain.Actions {
		q.run(s.problem.domain.Actions[q.action].plan)
	}
	return q.moves, q.err()
}

// Won tests the goal.
func (s State) Won() (bool, error) {
	q := s.search()
	return q.run(s.problem.goal), q.err()
}

// Apply plays a move. It tests every when in the old state, then deletes, then adds.
func (s State) Apply(m Move) error {
	q := s.search()
	copy(q.values[:], m.Args[:])
	effects := s.problem.domain.Actions[m.Action].effects
	active := make([]*effect, 0, 16)
	for i := range effects {
		if q.run(effects[i].test) {
			active = append(active, &effects[i])
		}
	}
	markers := len(s.problem.domain.predicates)
	for _, deleting := range [...]bool{true, false} {
		for _, e := range active {
			if e.negated == deleting {
				f := q.fact(e.args)
				s.set(e.predicate, f, !deleting)
				s.set(markers+e.predicate, f, deleting)
			}
		}
	}
	return q.err()
}

func (s State) set(relation int, f Fact, value bool) {
	facts := s.Facts[relation]
	switch at, found := find(facts, f); {
	case value && !found:
		s.Facts[relation] = slices.Insert(facts, at, f)
	case found && !value:
		s.Facts[relation] = slices.Delete(facts, at, at+1)
	}
}

func order(f Fact) uint64 {
	return uint64(f[0])<<48 | uint64(f[1])<<32 | uint64(f[2])<<16 | uint64(f[3])
}

// find is a binary search, written out because a step spends much of its time here.
func find(facts []Fact, f Fact) (at int, found bool) {
	key, end := order(f), len(facts)
	for at < end {
		if middle := (at + end) / 2; order(facts[middle]) < key {
			at = middle + 1
		} else {
			end = middle
		}
	}
	return at, at < len(facts) && facts[at] == f
}
