package pddl

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
)

const maxEntities = 1<<16 - 2

// Entity is an index into [Problem.IDs].
type Entity = uint16

// Fact holds the arguments of a predicate, and then zeros.
type Fact = [4]Entity

// Problem is a world at its start, and a goal. It is never changed after [Domain.ParseProblem].
type Problem struct {
	// IDs are the entities in bytewise order: the names that a fact, the goal or the domain mentions. A name that is
	// only declared is left out.
	IDs []string
	// Initial says which of them occur in a fact of :init.
	Initial []bool

	domain    *Domain
	types     []uint64 // for each entity, the types that it belongs to
	constants []Entity // the domain's, then the goal's
	facts     [][]Fact
	goal      *node
}

// An object is a declared name.
type object struct {
	types   uint64
	entity  Entity
	initial bool
	used    bool
}

type problemReader struct {
	*Domain
	objects map[string]*object
}

// ParseProblem reads a problem. Its errors start with the line, where there is one.
func (d *Domain) ParseProblem(text string) (*Problem, error) {
	all, err := parseDefinition(text, "problem")
	if err != nil {
		return nil, err
	}
	sections := map[string]expr{":objects": {items: []expr{{}}}}
	for _, s := range all {
		sections[s.head()] = s
	}
	start, goal := sections[":init"], sections[":goal"]
	if start.items == nil || len(goal.items) != 2 {
		return nil, errors.New("line 1: a problem needs an (:init ...) and a (:goal ...) with one condition")
	}
	r := problemReader{d, map[string]*object{}}
	if err := cmp.Or(eachTyped(d.declared, r.declare), eachTyped(sections[":objects"].items[1:], r.declare)); err != nil {
		return nil, err
	}
	constants := slices.Clone(d.constants)
	condition, err := (&reader{domain: d, constants: &constants, typeNamed: r.declaredType}).condition(goal.items[1])
	if err != nil {
		return nil, err
	}
	facts, err := r.readFacts(start.items[1:])
	if err != nil {
		return nil, err
	}
	p := &Problem{domain: d, goal: d.plan(condition, 0, nil)}
	r.number(p, constants)
	if len(p.IDs) > maxEntities {
		return nil, start.errorf("more objects than the limit of %d", maxEntities)
	}
	p.facts = r.index(facts)
	return p, nil
}

func (r problemReader) declaredType(name string, at expr) (int, error) {
	t, ok := r.types[name]
	if !ok {
		return 0, at.errorf("the domain declares no type %.80s", name)
	}
	return t, nil
}

func (r problemReader) declare(name expr, typeName string) error {
	t, err := r.declaredType(typeName, name)
	r.objects[name.word] = &object{types: r.isA[t]}
	return err
}

type readFact struct {
	predicate int
	args      [len(Fact{})]*object
}

func (r problemReader) readFacts(items []expr) ([]readFact, error) {
	facts := make([]readFact, 0, len(items))
	for _, e := range items {
		if e.head() == "=" { // the value of a function, such as a cost
			continue
		}
		p, err := r.predicateOf(e)
		if err != nil {
			return nil, err
		}
		args, err := e.arguments(r.predicates[p].arity)
		if err != nil {
			return nil, err
		}
		f := readFact{predicate: p}
		for i, arg := range args {
			if f.args[i] = r.objects[arg.word]; f.args[i] == nil {
				return nil, arg.errorf("%.200q is not among the :objects", arg.word)
			}
			f.args[i].initial, f.args[i].used = true, true
		}
		facts = append(facts, f)
	}
	return facts, nil
}

// number gives each name in use its entity. A constant need not be declared.
func (r problemReader) number(p *Problem, constants []string) {
	for _, name := range constants {
		if r.objects[name] == nil {
			r.objects[name] = &object{}
		}
		r.objects[name].used = true
	}
	maps.DeleteFunc(r.objects, func(_ string, o *object) bool { return !o.used })
	p.IDs = slices.Sorted(maps.Keys(r.objects))
	p.Initial, p.types = make([]bool, len(p.IDs)), make([]uint64, len(p.IDs))
	for i, id := range p.IDs {
		o := r.objects[id]
		o.entity, p.Initial[i], p.types[i] = Entity(i), o.initial, o.types
		p.IDs[i] = strings.Clone(id) // or it would keep the whole text alive
	}
	for _, name := range constants {
		p.constants = append(p.constants, r.objects[name].entity)
	}
}

func (r problemReader) index(facts []readFact) [][]Fact {
	relations := make([][]Fact, len(r.predicates))
	for _, f := range facts {
		var fact Fact
		for i, o := range f.args[:r.predicates[f.predicate].arity] {
			fact[i] = o.entity
		}
		relations[f.predicate] = append(relations[f.predicate], fact)
	}
	for i, facts := range relations {
		slices.SortFunc(facts, func(a, b Fact) int { return cmp.Compare(order(a), order(b)) })
		relations[i] = slices.Clone(slices.Compact(facts))
	}
	return relations
}
