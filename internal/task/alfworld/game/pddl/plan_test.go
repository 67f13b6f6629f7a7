package pddl

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A claim is a condition as text, and its meaning spelt out with no planning.
type claim struct {
	text  string
	holds func(values map[string]string) bool
}

var ofType = map[string][]string{"object": {"a", "b", "c"}, "red": {"a", "b"}, "blue": {"c"}, "none": nil}

func drawType(t *rapid.T) string {
	return rapid.SampledFrom([]string{"object", "object", "red", "blue", "none"}).Draw(t, "type")
}

func drawClaim(t *rapid.T, facts map[string]bool, scope []string, depth int) claim {
	part := func(scope []string) claim { return drawClaim(t, facts, scope, depth-1) }
	x, y := rapid.SampledFrom(scope).Draw(t, "x"), rapid.SampledFrom(scope).Draw(t, "y")
	switch rapid.IntRange(0, 2+4*min(depth, 1)).Draw(t, "form") {
	case 0:
		return claim{"(p " + x + ")", func(v map[string]string) bool { return facts["(p "+v[x]+")"] }}
	case 1:
		return claim{"(q " + x + " " + y + ")", func(v map[string]string) bool { return facts["(q "+v[x]+" "+v[y]+")"] }}
	case 2:
		return claim{"(= " + x + " " + y + ")", func(v map[string]string) bool { return v[x] == v[y] }}
	case 3:
		a := part(scope)
		return claim{"(not " + a.text + ")", func(v map[string]string) bool { return !a.holds(v) }}
	case 4:
		a, b := part(scope), part(scope)
		return claim{"(and " + a.text + b.text + ")", func(v map[string]string) bool { return a.holds(v) && b.holds(v) }}
	case 5:
		a, b := part(scope), part(scope)
		return claim{"(or " + a.text + b.text + ")", func(v map[string]string) bool { return a.holds(v) || b.holds(v) }}
	}
	name, typ := rapid.SampledFrom([]string{"?x", "?z", "?w"}).Draw(t, "name"), drawType(t)
	a := part(append(slices.Clone(scope), name))
	return claim{fmt.Sprintf("(exists (%s - %s) %s)", name, typ, a.text), func(v map[string]string) bool {
		inner := maps.Clone(v)
		return slices.ContainsFunc(ofType[typ], func(e string) bool { inner[name] = e; return a.holds(inner) })
	}}
}

func TestPlansAgreeWithTryingEverything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		facts := map[string]bool{"(known a)": true, "(known b)": true, "(known c)": true}
		for _, f := range []string{"p a", "p b", "p c", "q a a", "q a b", "q a c", "q b a", "q b b", "q b c", "q c a", "q c b", "q c c"} {
			if rapid.Bool().Draw(t, f) {
				facts["("+f+")"] = true
			}
		}
		c, xType, yType := drawClaim(t, facts, []string{"?x", "?y", "b"}, 4), drawType(t), drawType(t)
		p, err := load(
			fmt.Sprintf(`(define (domain d) (:types red blue none) (:predicates (known ?x) (p ?x) (q ?x ?y) (done))
					(:action act :parameters (?x - %s ?y - %s) :precondition %s :effect (and (done) (p ?x))))`, xType, yType, c.text),
			"(define (problem p) (:objects a b - red c - blue) (:init "+strings.Join(slices.Sorted(maps.Keys(facts)), "")+") (:goal (done)))")
		if err != nil {
			t.Fatal(err)
		}
		var want []string
		for _, x := range ofType[xType] {
			for _, y := range ofType[yType] {
				if c.holds(map[string]string{"?x": x, "?y": y, "b": "b"}) {
					want = append(want, "act "+x+" "+y)
				}
			}
		}
		moves, err := offered(p.Start())
		if got := slices.Sorted(maps.Keys(moves)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s: got %q and %v, want %q", c.text, got, err, want)
		}
	})
}
