package pddl

import "strings"

const (
	rootType      = "object"
	maxTypes      = 64 // a set of types is one word
	maxPredicates = 1000
	maxActions    = 1000
	maxParameters = 8
)

// Domain holds the compiled rules that many problems share. It is never changed after [ParseDomain].
type Domain struct {
	Actions []Action

	types      map[string]int
	isA        []uint64 // for each type, itself and its ancestors
	predicates []predicate
	byName     map[string]int
	declared   []expr   // the :constants section
	constants  []string // every name that an action mentions
}

type predicate struct {
	name   string
	arity  int
	fluent bool // some action changes it
}

// Action is one of a domain's actions.
type Action struct {
	Name       string
	Parameters []string // without the question mark

	condition formula
	plan      *node
	effects   []effect
	required  []literal // what the precondition says outright
	mayIdle   bool      // for some arguments, the precondition may guarantee every effect
}

// ParseDomain compiles a domain. Its errors start with the line.
func ParseDomain(text string) (*Domain, error) {
	sections, err := parseDefinition(text, "domain")
	if err != nil {
		return nil, err
	}
	d := &Domain{types: map[string]int{rootType: 0}, isA: []uint64{1}, byName: map[string]int{}}
	for _, s := range sections {
		switch s.head() {
		case ":types":
			err = d.declareTypes(s.items[1:])
		case ":constants":
			d.declared = s.items[1:]
		case ":predicates":
			err = d.declarePredicates(s.items[1:])
		case ":action":
			err = d.addAction(s)
		case ":derived", ":durative-action":
			err = s.errorf("%s is not supported", s.head())
		}
		if err != nil {
			return nil, err
		}
	}
	// Planning comes last, since it needs to know which predicates change.
	for i := range d.Actions {
		d.compile(&d.Actions[i])
	}
	return d, nil
}

// Relation returns the index in [State.Facts] of a predicate, or of its marker "not_NAME". A marker holds the facts
// that an action has deleted and none has added since.
func (d *Domain) Relation(name string) (index, arity int, ok bool) {
	if p, ok := d.byName[name]; ok {
		return p, d.predicates[p].arity, true
	}
	name, marker := strings.CutPrefix(name, "not_")
	if p, ok := d.byName[name]; ok && marker {
		return len(d.predicates) + p, d.predicates[p].arity, true
	}
	return 0, 0, false
}

// typeNamed accepts any name: the official domain has a parameter of the type "location,", which nothing belongs to.
func (d *Domain) typeNamed(name string, at expr) (int, error) {
	t, ok := d.types[name]
	if !ok {
		if t = len(d.isA); t == maxTypes {
			return 0, at.errorf("more types than the limit of %d", maxTypes)
		}
		d.types[name], d.isA = t, append(d.isA, 1<<t|1)
	}
	return t, nil
}

func (d *Domain) declareTypes(items []expr) error {
	return eachTyped(items, func(name expr, parentName string) error {
		parent, err := d.typeNamed(parentName, name)
		if err != nil {
			return err
		}
		child, err := d.typeNamed(name.word, name)
		for t := range d.isA {
			if d.isA[t]>>child&1 == 1 {
				d.isA[t] |= d.isA[parent]
			}
		}
		return err
	})
}

func (d *Domain) declarePredicates(items []expr) error {
	for _, e := range items {
		if e.head() == "" {
			return e.errorf("want a predicate, such as (name ?x - type)")
		}
		p := predicate{name: e.head()}
		if err := eachTyped(e.items[1:], func(expr, string) error { p.arity++; return nil }); err != nil {
			return err
		}
		switch _, twice := d.byName[p.name]; {
		case twice:
			return e.errorf("the predicate %.80s is declared twice", p.name)
		case p.arity > len(Fact{}):
			return e.errorf("%.80s has more arguments than the limit of %d", p.name, len(Fact{}))
		case len(d.predicates) == maxPredicates:
			return e.errorf("more predicates than the limit of %d", maxPredicates)
		}
		d.byName[p.name], d.predicates = len(d.predicates), append(d.predicates, p)
	}
	return nil
}

func (d *Domain) addAction(e expr) (err error) {
	if len(e.items)%2 != 0 || e.items[1].isList() {
		return e.errorf("want (:action NAME :parameters (...) :precondition (...) :effect (...))")
	}
	if len(d.Actions) == maxActions {
		return e.errorf("more actions than the limit of %d", maxActions)
	}
	a := Action{Name: e.items[1].word}
	r := reader{domain: d, constants: &d.constants, typeNamed: d.typeNamed}
	parts := map[string]expr{}
	for i := 2; i < len(e.items); i += 2 {
		switch key, value := e.items[i], e.items[i+1]; {
		case key.word != ":parameters" && key.word != ":precondition" && key.word != ":effect":
			return key.errorf("want :parameters, :precondition or :effect")
		case !value.isList():
			return value.errorf("want a list after %s", key.word)
		default:
			parts[key.word] = value
		}
	}
	parameters, err := r.declare(parts[":parameters"])
	if err != nil {
		return err
	}
	if len(parameters) > maxParameters {
		return e.errorf("%.80s has more parameters than the limit of %d", a.Name, maxParameters)
	}
	for _, v := range parameters {
		a.Parameters = append(a.Parameters, v.name[1:])
	}
	precondition, err := r.condition(parts[":precondition"])
	if err != nil {
		return err
	}
	a.condition = formula{op: exists, variables: parameters, parts: []formula{precondition}}
	a.effects, err = r.effects(parts[":effect"], nil)
	d.Actions = append(d.Actions, a)
	return err
}

func (d *Domain) compile(a *Action) {
	a.plan = d.plan(a.condition, 0, &node{kind: emit})
	a.required = a.condition.parts[0].literals(nil)
	a.mayIdle = true
	for i := range a.effects {
		e := &a.effects[i]
		if e.when != nil {
			e.test = d.plan(*e.when, 1<<len(a.Parameters)-1, nil)
		}
		mentioned := false
		for _, l := range a.required {
			mentioned = mentioned || l.predicate == e.predicate
		}
		a.mayIdle = a.mayIdle && mentioned && e.when == nil
	}
}
