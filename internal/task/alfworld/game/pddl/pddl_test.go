package pddl

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const testDomain = `; Upper case and comments (even this one) do not matter.
(define (domain test)
  (:types room thing - object lamp - thing)
  (:predicates (at ?r - room) (on ?l - lamp) (seen ?x) (in ?x - thing ?r - room))
  (:action Go :parameters (?from ?to - room) :precondition (at ?from) :effect (and (not (at ?from)) (at ?to) (increase (cost) 1)))
  (:action flip :parameters (?l - lamp)
    :precondition (exists (?r - room) (and (at ?r) (in ?l ?r)))
    :effect (and (when (on ?l) (not (on ?l))) (when (not (on ?l)) (on ?l))))
  (:action see :parameters (?x - thing) :precondition (in ?x Hall) :effect (seen ?x))
  (:action never :parameters (?r - room,) :precondition () :effect (seen ?r)))`

const testProblem = `(define (problem p) (:domain test)
  (:objects hall den - room bulb - lamp cup unused - thing)
  (:init (at hall) (in bulb den) (in cup hall) (in cup hall) (in bulb hall) (= (cost) 0))
  (:goal (and (on bulb) (at den))))`

func load(domain, problem string) (*Problem, error) {
	d, err := ParseDomain(domain)
	if err != nil {
		return nil, err
	}
	return d.ParseProblem(problem)
}

// offered returns each applicable move under a name such as "go hall den".
func offered(s State) (map[string]Move, error) {
	moves, err := s.Moves(nil)
	named := map[string]Move{}
	for _, m := range moves {
		a := s.problem.domain.Actions[m.Action]
		name := a.Name
		for i := range a.Parameters {
			name += " " + s.problem.IDs[m.Args[i]]
		}
		named[name] = m
	}
	return named, err
}

func TestPlay(t *testing.T) {
	p, err := load(testDomain, testProblem)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"bulb", "cup", "den", "hall"}; !slices.Equal(p.IDs, want) {
		t.Errorf("entities %q, want %q", p.IDs, want)
	}
	s := p.Start()
	before := s.Clone()
	marker, _, _ := p.domain.Relation("not_on")
	for _, step := range []struct {
		move         string
		won, negated bool
	}{{"go hall den", false, false}, {"flip bulb", true, false}, {"flip bulb", false, true}, {"flip bulb", true, false}} {
		moves, _ := offered(s)
		m, ok := moves[step.move]
		if !ok || s.Apply(m) != nil {
			t.Fatalf("cannot play %q among %v", step.move, moves)
		}
		if won, _ := s.Won(); won != step.won || (len(s.Facts[marker]) == 1) != step.negated {
			t.Errorf("after %+v: won %v, marker %v", step, won, s.Facts[marker])
		}
	}
	for _, untouched := range []State{before, p.Start()} {
		moves, _ := offered(untouched)
		// Going nowhere is dropped, a lamp is a thing, and nothing has the type "room,".
		for _, name := range []string{"go hall den", "flip bulb", "see bulb", "see cup"} {
			if _, ok := moves[name]; !ok || len(moves) != 4 {
				t.Errorf("moves %v, want four with %q", moves, name)
			}
		}
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"(:types", "(:types (", "line 2: this ( is never closed"},
		{"(seen ?r)))", "(seen ?r))))", "line 10: this ) closes nothing"},
		{"(:types", strings.Repeat("(", 1<<20), "line 3: lists are nested deeper than the limit of 64"},
		{"(domain test)\n", "(problem test)\n", "want (define (domain NAME) ...)"},
		{"lamp - thing)", "lamp -)", "line 3: want the name of a type after -"},
		{"(at ?to)", "(near ?to)", "line 5: the domain declares no predicate near"},
		{"(at ?to)", "(at ?to ?to)", "line 5: at has 2 arguments and takes 1"},
		{"(at ?to)", "(at ?there)", "line 5: the variable ?there is not declared"},
		{"(at ?to)", "(forall (?r) (at ?r))", "line 5: forall is not supported"},
		{"(in ?x Hall)", "(and" + strings.Repeat(" (seen ?x)", 600) + ")", "line 9: an action or goal has more parts than the limit"},
		{":effect (seen ?x)", ":efect (seen ?x)", "line 9: want :parameters, :precondition or :effect"},
		{"(in bulb den)", "(in bulb attic)", `line 3: "attic" is not among the :objects`},
		{"bulb - lamp", "bulb - light", "line 2: the domain declares no type light"},
		{"(:goal", "(:gaol", "needs an (:init ...) and a (:goal ...)"},
	} {
		_, err := load(strings.Replace(testDomain, c.old, c.replacement, 1), strings.Replace(testProblem, c.old, c.replacement, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %.40q: got %v, want %q", c.replacement, err, c.want)
		}
	}
}

func TestSearchesMeetLimits(t *testing.T) {
	var objects, facts string
	for i := range 40 {
		objects, facts = objects+fmt.Sprint(" o", i), facts+fmt.Sprintf("(p o%d)", i)
	}
	for precondition, want := range map[string]string{"()": "more actions are applicable", "(not (= ?h ?h))": "more trials"} {
		p, err := load(
			"(define (domain d) (:predicates (p ?x) (q)) (:action a :parameters (?a ?b ?c ?d ?e ?f ?g ?h) :effect (q) :precondition (and (p ?a) (p ?b) (p ?c) (p ?d) (p ?e) "+precondition+")))",
			"(define (problem p) (:objects"+objects+") (:init "+facts+") (:goal (q)))")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := p.Start().Moves(nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", precondition, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(testDomain, testProblem)
	f.Add("(define (domain d) (:constants c) (:predicates (p)) (:action a :precondition (or) :effect (p)))", "(define (problem p) (:init) (:goal ()))")
	f.Fuzz(func(t *testing.T, domain, problem string) {
		p, err := load(domain, problem)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "line ") {
				t.Fatalf("the error names no line: %v", err)
			}
			return
		}
		s := p.Start()
		moves, _ := s.Moves(nil)
		for _, m := range moves[:min(len(moves), 5)] {
			_ = s.Apply(m)
			_, _ = s.Won()
		}
		for _, facts := range s.Facts {
			for i := 1; i < len(facts); i++ {
				if order(facts[i-1]) >= order(facts[i]) {
					t.Fatalf("facts out of order: %v", facts)
				}
			}
		}
	})
}
