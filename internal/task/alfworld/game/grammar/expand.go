package grammar

import (
	"fmt"
	"slices"
)

// These bound all the texts of one [Writer]. A step of an official game takes a few thousand trials and bytes.
const (
	maxNesting   = 32
	maxBytes     = 1 << 20
	maxTrials    = 5_000_000
	maxSolutions = 100_000
)

// Scene is the world that texts describe. An entity is an index into Names and IDs.
type Scene struct {
	Facts      [][][4]uint16 // for each relation, the arguments of its facts, in the order in which they are listed
	Names, IDs []string
	Filler     string // see [Hole]
}

// bindings holds each variable's entity plus one, so that 0 is free.
type bindings [maxVariables]uint16

// Writer expands texts into a buffer. It keeps its memory from one [Writer.Reset] to the next.
type Writer struct {
	Bytes []byte
	// Err is the first error since Reset. After it, Bytes mean nothing.
	Err error

	grammar   *Grammar
	scene     Scene
	bound     bindings
	solutions []bindings // a stack: those of each list that is being written
	nesting   int
	trials    int
}

// Reset empties the writer and points it at a scene.
func (w *Writer) Reset(g *Grammar, s Scene) {
	*w = Writer{Bytes: w.Bytes[:0], solutions: w.solutions[:0], grammar: g, scene: s}
}

// Write appends a text, given an entity for each of its parameters.
func (w *Writer) Write(t *Text, args []uint16) {
	w.bound = bindings{}
	for i, slot := range t.parameters {
		w.bound[slot] = args[i] + 1
	}
	w.write(t.pieces)
}

func (w *Writer) fail(format string, args ...any) {
	if w.Err == nil {
		w.Err = fmt.Errorf(format, args...)
	}
}

// spend counts work, and reports whether to go on.
func (w *Writer) spend(trials int) bool {
	if w.trials += trials; w.trials > maxTrials || len(w.Bytes) > maxBytes || len(w.solutions) > maxSolutions {
		w.fail("the text of one step passes a limit of %d bytes, %d list items or %d trials", maxBytes, maxSolutions, maxTrials)
	}
	return w.Err == nil
}

func (w *Writer) write(pieces []piece) {
	for i := 0; i < len(pieces) && w.spend(1); i++ {
		switch p := &pieces[i]; p.kind {
		case literal:
			w.Bytes = append(w.Bytes, p.text...)
		case filler:
			w.Bytes = append(w.Bytes, w.scene.Filler...)
		case entityName:
			w.entity(p, w.scene.Names)
		case entityID:
			w.entity(p, w.scene.IDs)
		case call:
			w.call(p.rule)
		case firstOf:
			for j, start := 0, len(w.Bytes); j < len(p.items) && len(w.Bytes) == start && w.Err == nil; j++ {
				w.write(p.items[j])
			}
		case repeat, list:
			w.list(p)
		}
	}
}

func (w *Writer) entity(p *piece, texts []string) {
	if w.bound[p.slot] == 0 {
		w.fail("the variable %.80s has no value where a text names it", p.text)
		return
	}
	w.Bytes = append(w.Bytes, texts[w.bound[p.slot]-1]...)
}

func (w *Writer) call(r *rule) {
	if w.nesting == maxNesting {
		w.fail("rule %.80q: rules are nested deeper than the limit of %d", r.name, maxNesting)
		return
	}
	for i := range r.alternatives {
		if a := &r.alternatives[i]; w.solve(a.condition, false) {
			w.nesting++
			w.write(a.pieces)
			w.nesting--
			return
		}
	}
	w.fail("rule %.80q: no alternative applies", r.name)
}

func (w *Writer) list(p *piece) {
	outer, first := w.bound, len(w.solutions)
	w.solve(p.query, true)
	end := len(w.solutions)
	if p.kind == list && first == end {
		w.call(w.grammar.empty)
	}
	for i := first; i < end; i++ {
		switch {
		case p.kind != list || i == first:
		case i < end-1:
			w.call(w.grammar.separator)
		default:
			w.call(w.grammar.lastSeparator)
		}
		w.bound = w.solutions[i]
		w.write(p.items[0])
		w.bound = outer
	}
	w.solutions = w.solutions[:first]
}

// solve stops at a query's first solution and reports it, or else pushes them all. It leaves the bindings as they were.
func (w *Writer) solve(query []atom, all bool) (found bool) {
	if len(query) == 0 {
		if all {
			w.solutions = append(w.solutions, w.bound)
		}
		return !all
	}
	slots, facts := query[0].slots, w.scene.Facts[query[0].relation]
	if !w.spend(1 + len(facts)) {
		return false
	}
	// Most facts differ in an argument that is bound, which this finds quickly.
	key := slices.IndexFunc(slots, func(slot int) bool { return w.bound[slot] != 0 })
	outer := w.bound
	for i := 0; i < len(facts) && !found; i++ {
		if key < 0 || facts[i][key]+1 == outer[slots[key]] {
			found = w.bind(slots, &facts[i]) && w.solve(query[1:], all)
			w.bound = outer
		}
	}
	return found
}

// bind fits variables to a fact. A free one may not take an entity that another holds.
func (w *Writer) bind(slots []int, fact *[4]uint16) bool {
	for i, slot := range slots {
		value := fact[i] + 1
		if w.bound[slot] == 0 && !slices.Contains(w.bound[:], value) {
			w.bound[slot] = value
		}
		if w.bound[slot] != value {
			return false
		}
	}
	return true
}
