// Package pddl interprets the part of PDDL that ALFWorld's games use: typed actions whose conditions are made of and,
// or, not, exists and =, and whose effects add and delete facts, perhaps under a when.
//
// Nothing is grounded in advance. Each condition is compiled once into a join over the sorted facts of a [State].
package pddl

import (
	"fmt"
	"slices"
	"strings"
)

const maxDepth = 64

// An expr is a word or a list in parentheses.
type expr struct {
	word  string
	items []expr
	line  int
}

func (e expr) isList() bool { return e.word == "" }

// head is the word that opens a list, if there is one.
func (e expr) head() string {
	if len(e.items) == 0 {
		return ""
	}
	return e.items[0].word
}

func (e expr) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s", e.line, fmt.Sprintf(format, args...))
}

// arguments returns the n items after the head.
func (e expr) arguments(n int) ([]expr, error) {
	if len(e.items) != n+1 {
		return nil, e.errorf("%.80s has %d arguments and takes %d", e.head(), len(e.items)-1, n)
	}
	return e.items[1:], nil
}

// endsWord marks white space and the characters that PDDL gives a meaning to.
var endsWord = [256]bool{' ': true, '\t': true, '\n': true, '\r': true, '\f': true, '\v': true, '(': true, ')': true, ';': true}

// parseDefinition returns the sections of "(define (KIND name) section...)", in lower case.
func parseDefinition(text, kind string) ([]expr, error) {
	top, err := parse(strings.ToLower(text))
	switch {
	case err != nil:
		return nil, err
	case len(top) > 1:
		return nil, top[1].errorf("there is text after the end of the %s", kind)
	case len(top) == 0 || top[0].head() != "define" || len(top[0].items) < 2 || top[0].items[1].head() != kind:
		return nil, fmt.Errorf("line 1: want (define (%s NAME) ...)", kind)
	}
	sections := top[0].items[2:]
	for _, s := range sections {
		if !strings.HasPrefix(s.head(), ":") {
			return nil, s.errorf("want a section of the %s, such as (:NAME ...)", kind)
		}
	}
	return sections, nil
}

func parse(text string) ([]expr, error) {
	type opening struct{ first, line int }
	var open []opening
	var stack []expr // the items of every open list
	for at, line := 0, 1; at < len(text); at++ {
		switch c := text[at]; {
		case !endsWord[c]:
			start := at
			for at+1 < len(text) && !endsWord[text[at+1]] {
				at++
			}
			stack = append(stack, expr{word: text[start : at+1], line: line})
		case c == '\n':
			line++
		case c == ';':
			for at+1 < len(text) && text[at+1] != '\n' {
				at++
			}
		case c == '(':
			if len(open) == maxDepth {
				return nil, fmt.Errorf("line %d: lists are nested deeper than the limit of %d", line, maxDepth)
			}
			open = append(open, opening{len(stack), line})
		case c == ')':
			if len(open) == 0 {
				return nil, fmt.Errorf("line %d: this ) closes nothing", line)
			}
			o := open[len(open)-1]
			open = open[:len(open)-1]
			stack = append(stack[:o.first], expr{items: slices.Clone(stack[o.first:]), line: o.line})
		}
	}
	if len(open) > 0 {
		return nil, fmt.Errorf("line %d: this ( is never closed", open[len(open)-1].line)
	}
	return stack, nil
}

// eachTyped reads a list such as "a b - type c". A name with no type is an object.
func eachTyped(items []expr, visit func(name expr, typ string) error) error {
	for len(items) > 0 {
		n, typ := slices.IndexFunc(items, func(e expr) bool { return e.word == "-" }), rootType
		names, rest := items, []expr(nil)
		if n >= 0 {
			if n+1 == len(items) || items[n+1].isList() {
				return items[n].errorf("want the name of a type after -")
			}
			names, typ, rest = items[:n], items[n+1].word, items[n+2:]
		}
		for _, name := range names {
			if name.isList() {
				return name.errorf("want a name, not a list")
			}
			if err := visit(name, typ); err != nil {
				return err
			}
		}
		items = rest
	}
	return nil
}
