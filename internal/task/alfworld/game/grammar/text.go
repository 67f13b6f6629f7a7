package grammar

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	maxVariables = 32 // names in a whole grammar
	maxAtoms     = 32 // in a query
)

// Hole stands in a text for [Scene.Filler], so that games that differ in one sentence can share a grammar.
const Hole = "\uE000"

// Text is a compiled text, which may have parameters.
type Text struct {
	pieces     []piece
	parameters []int // their slots
}

type rule struct {
	name         string
	alternatives []alternative
}

type alternative struct {
	condition []atom
	pieces    []piece
}

type atom struct {
	relation int
	slots    []int
}

type piece struct {
	kind  pieceKind
	text  string    // a literal, or the name of a variable
	slot  int       // of that variable
	rule  *rule     // call
	items [][]piece // firstOf: the choices; repeat and list: the one item
	query []atom    // repeat, list
}

type pieceKind int

const (
	literal pieceKind = iota
	filler
	entityName
	entityID
	call
	firstOf // the first choice that is not empty
	repeat  // an item for each solution of a query
	list    // the same, with separators
)

var listRules = [...]string{"list_empty", "list_separator", "list_last_separator"}

func (c *compiler) text(text string) (pieces []piece, err error) {
	for text = strings.TrimLeft(text, " \t\r\n"); text != ""; {
		var p piece
		switch at := strings.IndexAny(text, "#{["+Hole); {
		case at < 0:
			p, text = piece{text: text}, ""
		case at > 0:
			p, text = piece{text: text[:at]}, text[at:]
		case strings.HasPrefix(text, Hole):
			p, text = piece{kind: filler}, text[len(Hole):]
		default:
			if p, text, err = c.bracketed(text); err != nil {
				return nil, err
			}
		}
		pieces = append(pieces, p)
	}
	return pieces, nil
}

// bracketed reads the #rule#, {item | query} or [{item | query}] that a text starts with.
func (c *compiler) bracketed(text string) (p piece, rest string, err error) {
	open, end, kind := "#", "#", call
	switch text[0] {
	case '{':
		open, end, kind = "{", "}", repeat
	case '[':
		open, end, kind = "[{", "}]", list
	}
	inner, opened := strings.CutPrefix(text, open)
	inner, rest, closed := strings.Cut(inner, end)
	if !opened || !closed {
		return p, "", fmt.Errorf("want %s...%s at %.40q", open, end, text)
	}
	p.kind = kind
	if kind == call {
		p.rule, err = c.rule(inner)
		return p, rest, err
	}
	for _, name := range listRules {
		if kind == list && err == nil {
			_, err = c.rule(name)
		}
	}
	if err != nil {
		return p, "", err
	}
	itemText, queryText, _ := strings.Cut(inner, "|")
	item, err := c.item(strings.TrimSpace(itemText))
	if err != nil {
		return p, "", err
	}
	p.items = [][]piece{item}
	if p.query, err = c.query(queryText); kind == repeat && p.query == nil {
		p.kind = firstOf // of one choice, which spares the search
	}
	return p, rest, err
}

// operandPattern matches a string, a variable or a field of one, and the operator after it.
var operandPattern = regexp.MustCompile(`^(?:'([^']*)'|"([^"]*)"|(\w+)(?:\.(\w+))?)\s*(\+|or\b|$)\s*`)

// item reads a #rule#, or an expression such as "o.indefinite + ' ' + o.name or o.id".
func (c *compiler) item(text string) ([]piece, error) {
	if name, ok := strings.CutPrefix(text, "#"); ok && strings.HasSuffix(name, "#") {
		r, err := c.rule(name[:len(name)-1])
		return []piece{{kind: call, rule: r}}, err
	}
	var choices [][]piece
	var sum []piece
	for rest, operator := text, "+"; operator != ""; {
		m := operandPattern.FindStringSubmatch(rest)
		if m == nil {
			return nil, fmt.Errorf("cannot read the expression %.80q", text)
		}
		p, err := c.operand(m[1]+m[2], m[3], m[4])
		if err != nil {
			return nil, err
		}
		sum, rest, operator = append(sum, p), rest[len(m[0]):], m[5]
		if operator != "+" {
			choices, sum = append(choices, sum), nil
		}
	}
	if len(choices) == 1 {
		return choices[0], nil
	}
	return []piece{{kind: firstOf, items: choices}}, nil
}

func (c *compiler) operand(quoted, variable, field string) (p piece, err error) {
	switch {
	case variable == "":
		return piece{text: quoted}, nil
	case field == "indefinite":
		return piece{text: "a"}, nil
	case field == "definite":
		return piece{text: "the"}, nil
	case field == "" || field == "name":
		p.kind = entityName
	case field == "id":
		p.kind = entityID
	default:
		return p, fmt.Errorf("%.80s.%.80s: want name, id, indefinite or definite", variable, field)
	}
	p.text = variable
	p.slot, err = c.slot(variable)
	return p, err
}

var atomPattern = regexp.MustCompile(`^\s*([\w/-]+)\s*\(([^()]*)\)\s*$`)

// query reads atoms such as "holds(a:agent, o:object)", joined by &. The types add nothing to the facts.
func (c *compiler) query(text string) (atoms []atom, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	for part := range strings.SplitSeq(text, "&") {
		m := atomPattern.FindStringSubmatch(part)
		if m == nil {
			return nil, fmt.Errorf("cannot read the query %.200q: want terms like predicate(x:type, ...), joined by &", text)
		}
		relation, arity, ok := c.schema.Relation(m[1])
		args := strings.FieldsFunc(m[2], func(r rune) bool { return r == ',' })
		switch {
		case !ok:
			return nil, fmt.Errorf("the domain declares no predicate %.80s", m[1])
		case len(args) != arity:
			return nil, fmt.Errorf("%.80s has %d arguments and takes %d", m[1], len(args), arity)
		case len(atoms) == maxAtoms:
			return nil, fmt.Errorf("a query has more atoms than the limit of %d", maxAtoms)
		}
		a := atom{relation, make([]int, arity)}
		for i, arg := range args {
			variable, _, _ := strings.Cut(arg, ":")
			if a.slots[i], err = c.slot(strings.TrimSpace(variable)); err != nil {
				return nil, err
			}
		}
		atoms = append(atoms, a)
	}
	return atoms, nil
}
