// Package grammar words a TextWorld game: it reads the grammar of a game.tw-pddl file, and expands its rules over the
// facts of the moment into commands and observations.
package grammar

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Grammar is a compiled grammar. It is never changed after [Parse].
type Grammar struct {
	Intro   Text
	Actions []Action // in the order of [Schema.Actions]

	empty, separator, lastSeparator *rule
}

// Action is the wording of one action.
type Action struct {
	Command, Feedback Text
}

// Schema is what a grammar needs to know of the domain.
type Schema struct {
	Actions []Signature
	// Relation returns a predicate's index in [Scene.Facts].
	Relation func(name string) (index, arity int, ok bool)
}

// Signature names an action and its parameters, in lower case.
type Signature struct {
	Name       string
	Parameters []string
}

// source is a grammar file, cut into its texts.
type source struct {
	rules   map[string]ruleSource
	actions map[string]map[string]string // action, then "template" or "feedback"
}

type ruleSource []struct {
	Condition string
	RHS       *string
}

// Parse compiles the rules that the introduction and the schema's actions can reach; the official file has mistakes in
// others. Its errors name the line, the rule or the action.
func Parse(text string, schema Schema) (*Grammar, error) {
	s := scanner{text: text, source: source{map[string]ruleSource{}, map[string]map[string]string{}}}
	if err := s.items(); err != nil {
		return nil, fmt.Errorf("line %d: %w", 1+strings.Count(text[:s.at], "\n"), err)
	}
	c := compiler{source: s.source, schema: schema, compiled: map[string]*rule{}}
	g := &Grammar{}
	var err error
	if g.Intro, err = c.entry("#intro#", nil); err != nil {
		return nil, err
	}
	for _, signature := range schema.Actions {
		a, err := c.action(signature)
		if err != nil {
			return nil, fmt.Errorf("action %.80s: %w", signature.Name, err)
		}
		g.Actions = append(g.Actions, a)
	}
	if err := c.finish(); err != nil {
		return nil, err
	}
	g.empty, g.separator, g.lastSeparator = c.compiled[listRules[0]], c.compiled[listRules[1]], c.compiled[listRules[2]]
	return g, nil
}

// A scanner reads the file's own syntax. After an error, at is the place.
type scanner struct {
	source
	text string
	at   int
}

var (
	blankPattern   = regexp.MustCompile(`^(?:\s|#.*)*`)
	namePattern    = regexp.MustCompile(`^[\w/-]*`)
	commentPattern = regexp.MustCompile(`(?m)^[ \t]*#.*`)
)

func (s *scanner) rest() string {
	s.at += len(blankPattern.FindString(s.text[s.at:]))
	return s.text[s.at:]
}

func (s *scanner) name() string {
	name := namePattern.FindString(s.rest())
	s.at += len(name)
	return name
}

func (s *scanner) accept(token string) bool {
	found := strings.HasPrefix(s.rest(), token)
	if found {
		s.at += len(token)
	}
	return found
}

// value reads `:: "text";` with the given quotes, and hands the text to use while at is its start.
func (s *scanner) value(quote string, use func(string) error) error {
	if !s.accept("::") || !s.accept(quote) {
		return fmt.Errorf("want :: and a text in %s", quote)
	}
	text, _, closed := strings.Cut(s.text[s.at:], quote)
	if !closed {
		return fmt.Errorf("this %s is never closed", quote)
	}
	if err := use(text); err != nil {
		return err
	}
	if s.at += len(text) + len(quote); !s.accept(";") {
		return errors.New("want ; after the text")
	}
	return nil
}

func (s *scanner) items() (err error) {
	for err == nil && s.rest() != "" {
		switch s.name() {
		case "grammar":
			err = s.value(`"""`, s.merge)
		case "action":
			err = s.action()
		default:
			err = errors.New(`want "grammar" or "action"`)
		}
	}
	return err
}

func (s *scanner) action() (err error) {
	name, texts := s.name(), map[string]string{}
	if name == "" || !s.accept("{") {
		return errors.New("want action NAME {")
	}
	s.actions[strings.ToLower(name)] = texts
	for err == nil && !s.accept("}") {
		switch field := s.name(); field {
		case "grammar":
			err = s.value(`"""`, s.merge)
		case "pddl":
			err = s.value(`"""`, func(string) error { return nil })
		case "template", "feedback":
			err = s.value(`"`, func(text string) error { texts[field] = text; return nil })
		default:
			err = errors.New("want template, feedback, grammar or }")
		}
	}
	return err
}

// merge adds a block of rules, which replace earlier ones of the same name.
func (s *scanner) merge(block string) error {
	block = commentPattern.ReplaceAllStringFunc(block, func(comment string) string { return strings.Repeat(" ", len(comment)) })
	var rules map[string]ruleSource
	err := json.Unmarshal([]byte(block), &rules)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		s.at += int(syntax.Offset)
		return err
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		s.at += int(mismatch.Offset)
		return errors.New(`want rules of the form "name": [{"condition": "...", "rhs": "..."}]`)
	}
	maps.Copy(s.rules, rules)
	return err
}

// A compiler turns texts into pieces, and queues each rule that they name.
type compiler struct {
	source
	schema    Schema
	compiled  map[string]*rule
	queue     []*rule
	variables []string // by slot
}

func (c *compiler) action(s Signature) (a Action, err error) {
	texts := c.actions[s.Name]
	if len(texts) != 2 {
		return a, errors.New("the domain has this action, but the grammar gives it no template or no feedback")
	}
	if a.Command, err = c.entry(texts["template"], s.Parameters); err == nil {
		a.Feedback, err = c.entry(texts["feedback"], s.Parameters)
	}
	return a, err
}

func (c *compiler) entry(text string, parameters []string) (t Text, err error) {
	t.parameters = make([]int, len(parameters))
	for i, name := range parameters {
		if t.parameters[i], err = c.slot(name); err != nil {
			return t, err
		}
	}
	t.pieces, err = c.text(text)
	return t, err
}

func (c *compiler) slot(name string) (int, error) {
	if slot := slices.Index(c.variables, name); slot >= 0 {
		return slot, nil
	}
	if len(c.variables) == maxVariables {
		return 0, fmt.Errorf("more variable names than the limit of %d", maxVariables)
	}
	c.variables = append(c.variables, name)
	return len(c.variables) - 1, nil
}

func (c *compiler) rule(name string) (*rule, error) {
	if len(c.rules[name]) == 0 {
		return nil, fmt.Errorf("there is no rule %.80q", name)
	}
	if c.compiled[name] == nil {
		c.compiled[name] = &rule{name: name}
		c.queue = append(c.queue, c.compiled[name])
	}
	return c.compiled[name], nil
}

func (c *compiler) finish() error {
	for i := 0; i < len(c.queue); i++ {
		r := c.queue[i]
		for _, s := range c.rules[r.name] {
			a, err := c.alternative(s.Condition, s.RHS)
			if err != nil {
				return fmt.Errorf("rule %.80q: %w", r.name, err)
			}
			r.alternatives = append(r.alternatives, a)
		}
	}
	return nil
}

func (c *compiler) alternative(condition string, text *string) (a alternative, err error) {
	if text == nil {
		return a, errors.New(`an alternative has no "rhs"`)
	}
	if a.condition, err = c.query(condition); err == nil {
		a.pieces, err = c.text(*text)
	}
	return a, err
}
