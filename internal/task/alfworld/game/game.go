// Package game plays ALFWorld's game files as the official engine does. All rules and wording come from the file.
package game

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"arlarena/internal/task/alfworld/game/grammar"
	"arlarena/internal/task/alfworld/game/pddl"
)

// TaskMarker comes before the task sentence in a game's first observation.
const TaskMarker = "Your task is to: "

// File is the content of a game.tw-pddl file.
type File struct {
	Domain   string `json:"pddl_domain"`
	Grammar  string `json:"grammar"`
	Problem  string `json:"pddl_problem"`
	Solvable bool   `json:"solvable"`
}

// Decode reads a file's JSON.
func Decode(text string) (f File, err error) {
	err = json.Unmarshal([]byte(text), &f)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return f, fmt.Errorf("byte %d: not the JSON of a game: %w", syntax.Offset, err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return f, fmt.Errorf("byte %d: %s cannot be a JSON %s", mismatch.Offset, cmp.Or(mismatch.Field, "a game"), mismatch.Value)
	}
	// The official data marks some games unsolvable and says no more of them.
	if err == nil && f.Solvable && (f.Domain == "" || f.Grammar == "" || f.Problem == "") {
		err = errors.New("a game needs the keys pddl_domain, grammar and pddl_problem")
	}
	return f, err
}

// Game is a compiled game. It is never changed, so any number of plays may share it.
type Game struct {
	rules
	problem  *pddl.Problem
	names    []string
	sentence string // what was cut out of the grammar
}

type rules struct {
	domain  *pddl.Domain
	grammar *grammar.Grammar
}

// Loader compiles games, and each distinct domain and grammar only once. It is safe for concurrent use.
type Loader struct {
	mu    sync.Mutex
	rules map[[2]string]rules
}

// Load compiles a game. Its errors name the part of the file and the place in it.
func (l *Loader) Load(f File) (*Game, error) {
	shared, sentence := cutSentence(f.Grammar)
	r, err := l.compile(f.Domain, shared)
	if err != nil {
		return nil, err
	}
	problem, err := r.domain.ParseProblem(f.Problem)
	if err != nil {
		return nil, fmt.Errorf("pddl_problem: %w", err)
	}
	return &Game{r, problem, displayNames(problem), sentence}, nil
}

// cutSentence puts a hole where the task sentence is, which is all that differs between the grammars of a release.
func cutSentence(text string) (shared, sentence string) {
	const opening = `"rhs": "` + TaskMarker
	before, rest, _ := strings.Cut(text, opening)
	sentence, after, found := strings.Cut(rest, `"`)
	if !found || strings.Contains(text, grammar.Hole) || strings.ContainsAny(sentence, "\\#{}[]\n") {
		return text, grammar.Hole
	}
	return before + opening + grammar.Hole + `"` + after, strings.Clone(sentence)
}

func (l *Loader) compile(domainText, grammarText string) (r rules, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := [2]string{domainText, grammarText}
	if r, ok := l.rules[key]; ok {
		return r, nil
	}
	if r.domain, err = pddl.ParseDomain(domainText); err != nil {
		return r, fmt.Errorf("pddl_domain: %w", err)
	}
	schema := grammar.Schema{Relation: r.domain.Relation}
	for _, a := range r.domain.Actions {
		schema.Actions = append(schema.Actions, grammar.Signature{Name: a.Name, Parameters: a.Parameters})
	}
	if r.grammar, err = grammar.Parse(grammarText, schema); err != nil {
		return r, fmt.Errorf("grammar: %w", err)
	}
	if l.rules == nil {
		l.rules = map[[2]string]rules{}
	}
	l.rules[key] = r
	return r, nil
}

// displayNames numbers each class of ids downwards, so that the last "mug_bar_..." is "mug 1".
func displayNames(p *pddl.Problem) []string {
	names, counts := make([]string, len(p.IDs)), map[string]int{}
	for i := len(names) - 1; i >= 0; i-- {
		class, _, numbered := strings.Cut(p.IDs[i], "_bar_")
		if !numbered || !p.Initial[i] {
			names[i] = p.IDs[i]
			continue
		}
		if strings.Contains(p.IDs[i], "basin") {
			class += "basin"
		}
		counts[class]++
		names[i] = class + " " + strconv.Itoa(counts[class])
	}
	return names
}

// Names lists what the game's things are called, such as "mug 1". The caller does not change it.
func (g *Game) Names() []string { return g.names }
