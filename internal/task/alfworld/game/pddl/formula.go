package pddl

import (
	"slices"
	"strings"
)

// These bound one action or goal.
const (
	maxVariables = 64 // a set of variables is one word
	maxParts     = 500
	maxConstants = 1000
)

// A term is the slot of a variable or, from maxVariables up, a constant.
type term int

type variable struct {
	name string
	slot term
	typ  int
}

type atom struct {
	predicate int
	args      []term
}

type literal struct {
	atom
	negated bool
}

type effect struct {
	literal
	when *formula
	test *node // the plan of when
}

type operator int

const (
	and operator = iota
	or
	not
	exists
	holds // an atom
	equal
)

type formula struct {
	op operator
	atom
	parts     []formula
	variables []variable // of an exists
	free      uint64     // the variables that it takes from outside
}

// literals appends the literals of a conjunction.
func (f formula) literals(all []literal) []literal {
	switch {
	case f.op == holds:
		return append(all, literal{atom: f.atom})
	case f.op == not && f.parts[0].op == holds:
		return append(all, literal{f.parts[0].atom, true})
	case f.op == and:
		for _, part := range f.parts {
			all = part.literals(all)
		}
	}
	return all
}

// A reader turns the expressions of one action or goal into formulas.
type reader struct {
	domain    *Domain
	constants *[]string
	typeNamed func(string, expr) (int, error)
	scope     []variable
	slots     term
	parts     int
}

// declare brings variables into scope, each with a slot of its own.
func (r *reader) declare(list expr) ([]variable, error) {
	if !list.isList() {
		return nil, list.errorf("want a list of variables")
	}
	outer := len(r.scope)
	err := eachTyped(list.items, func(name expr, typeName string) error {
		if !strings.HasPrefix(name.word, "?") {
			return name.errorf("%.80s is not a variable, which starts with ?", name.word)
		}
		if r.slots == maxVariables {
			return name.errorf("more variables than the limit of %d", maxVariables)
		}
		typ, err := r.typeNamed(typeName, name)
		r.scope = append(r.scope, variable{name.word, r.slots, typ})
		r.slots++
		return err
	})
	return slices.Clone(r.scope[outer:]), err
}

func (r *reader) count(e expr) error {
	if !e.isList() {
		return e.errorf("want a list, not %.80s", e.word)
	}
	if r.parts++; r.parts > maxParts {
		return e.errorf("an action or goal has more parts than the limit of %d", maxParts)
	}
	return nil
}

func (r *reader) condition(e expr) (f formula, err error) {
	if err := r.count(e); err != nil || len(e.items) == 0 {
		return f, err
	}
	parts := e.items[1:]
	switch e.head() {
	case "and":
	case "or":
		f.op = or
	case "not":
		f.op = not
		_, err = e.arguments(1)
	case "exists":
		if _, err = e.arguments(2); err != nil {
			return f, err
		}
		outer := len(r.scope)
		defer func() { r.scope = r.scope[:outer] }()
		f.op = exists
		f.variables, err = r.declare(parts[0])
		parts = parts[1:]
	case "=":
		f.op, parts = equal, nil
		f.args, err = r.terms(e, 2)
	default:
		f.op, parts = holds, nil
		f.atom, err = r.atom(e)
	}
	if err != nil {
		return f, err
	}
	for _, item := range parts {
		part, err := r.condition(item)
		if err != nil {
			return f, err
		}
		f.parts, f.free = append(f.parts, part), f.free|part.free
	}
	for _, t := range f.args {
		f.free |= t.bit()
	}
	for _, v := range f.variables {
		f.free &^= v.slot.bit()
	}
	return f, nil
}

// bit is 0 for a constant.
func (t term) bit() uint64 { return 1 << t }

func (r *reader) effects(e expr, when *formula) (all []effect, err error) {
	if err := r.count(e); err != nil || len(e.items) == 0 || e.head() == "increase" {
		return nil, err
	}
	switch e.head() {
	case "and":
		for _, item := range e.items[1:] {
			more, err := r.effects(item, when)
			if err != nil {
				return nil, err
			}
			all = append(all, more...)
		}
		return all, nil
	case "when":
		args, err := e.arguments(2)
		if err != nil {
			return nil, err
		}
		condition, err := r.condition(args[0])
		if err != nil {
			return nil, err
		}
		if when != nil {
			condition = formula{op: and, parts: []formula{*when, condition}}
		}
		return r.effects(args[1], &condition)
	}
	change := effect{literal: literal{negated: e.head() == "not"}, when: when}
	if change.negated {
		args, err := e.arguments(1)
		if err != nil {
			return nil, err
		}
		e = args[0]
	}
	if change.atom, err = r.atom(e); err != nil {
		return nil, err
	}
	r.domain.predicates[change.predicate].fluent = true
	return []effect{change}, nil
}

func (r *reader) atom(e expr) (a atom, err error) {
	if a.predicate, err = r.domain.predicateOf(e); err == nil {
		a.args, err = r.terms(e, r.domain.predicates[a.predicate].arity)
	}
	return a, err
}

func (d *Domain) predicateOf(e expr) (int, error) {
	p, ok := d.byName[e.head()]
	switch name := e.head(); {
	case ok:
		return p, nil
	case name == "":
		return 0, e.errorf("want a fact, such as (predicate a b)")
	case name == "forall" || name == "imply":
		return 0, e.errorf("%s is not supported", name)
	default:
		return 0, e.errorf("the domain declares no predicate %.80s", name)
	}
}

func (r *reader) terms(e expr, n int) ([]term, error) {
	args, err := e.arguments(n)
	if err != nil {
		return nil, err
	}
	terms := make([]term, n)
	for i, arg := range args {
		if terms[i], err = r.term(arg); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

func (r *reader) term(e expr) (term, error) {
	if e.isList() {
		return 0, e.errorf("want a name or a variable, not a list")
	}
	if e.word[0] == '?' {
		for _, v := range slices.Backward(r.scope) {
			if v.name == e.word {
				return v.slot, nil
			}
		}
		return 0, e.errorf("the variable %.80s is not declared", e.word)
	}
	at := slices.Index(*r.constants, e.word)
	if at < 0 {
		if at = len(*r.constants); at == maxConstants {
			return 0, e.errorf("more constants than the limit of %d", maxConstants)
		}
		*r.constants = append(*r.constants, e.word)
	}
	return term(maxVariables + at), nil
}
