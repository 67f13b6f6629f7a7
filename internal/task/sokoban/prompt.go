package sokoban

import (
	"errors"
	"fmt"
	"strings"
	"text/template"
)

// instructions open every official prompt. Nothing in them varies, so all prompts share this prefix.
const instructions = `You are playing Sokoban.
Symbols: # wall, _ floor, O target, X box, √ box on a target, P you, S you on a target.
Goal: push every box onto a target.
Rules: you can push one box at a time and never pull. Walls block you and boxes. A box in a corner is stuck for good.
Moves: up, down, left, right.
Reason inside <think></think>, then give one move inside <action></action>.

`

// view is what a prompt may show. Its fields are the ones that a user's template can name.
type view struct {
	Board    string
	Turn     int // from 1
	Taken    int
	MaxTurns int
	History  []pastTurn // oldest first
	Actions  []string
}

type pastTurn struct {
	Turn   int
	Board  string // before the move
	Action string
}

var historyNames = [...]string{"Up", "Down", "Left", "Right", "Still"}

func officialPrompt(v view) string {
	var b strings.Builder
	b.Grow(len(instructions) + (len(v.History)+1)*(len(v.Board)+64))
	b.WriteString(instructions)
	if len(v.History) > 0 {
		fmt.Fprintf(&b, "Turns taken: %d. The last %d:\n", v.Taken, len(v.History))
		for _, h := range v.History {
			fmt.Fprintf(&b, "[Observation %d: '%s', Action %d: '%s']\n", h.Turn, h.Board, h.Turn, h.Action)
		}
		fmt.Fprintf(&b, "Turn %d. ", v.Turn)
	}
	b.WriteString("Board:\n")
	b.WriteString(v.Board)
	return b.String()
}

// officialThought explains the first move of a plan by the next push, counting rows and columns from 1.
func officialThought(b *board, plan []move) string {
	row, col := b.rowCol(b.player)
	at := b.player
	for i, m := range plan {
		if at += b.steps()[m]; b.cells[at]&box == 0 {
			continue
		}
		next := "I push it."
		if i > 0 {
			next = "I walk " + moveNames[plan[0]] + " to get behind it."
		}
		boxRow, boxCol := b.rowCol(at)
		return fmt.Sprintf("I am at row %d, column %d. The box at row %d, column %d must go %s. %s",
			row+1, col+1, boxRow+1, boxCol+1, moveNames[m], next)
	}
	return "Every box is on a target."
}

// parseTemplate returns nil for an empty text. It tries the template on the first turns of an episode, so that a wrong
// field or a missing board is found before any work.
func parseTemplate(text string, history int) (*template.Template, error) {
	if text == "" {
		return nil, nil
	}
	t, err := template.New("env.template").Parse(text)
	if err != nil {
		return nil, err
	}
	const tried = 3
	v := view{Board: "#PXO#", MaxTurns: tried, Actions: actions}
	for v.Turn = 1; v.Turn <= tried; v.Turn++ {
		prompt, err := render(t, v)
		if err != nil {
			return nil, err
		}
		if !strings.Contains(prompt, v.Board) {
			return nil, errors.New("env.template never shows {{.Board}}; it takes the template's text, not a file name")
		}
		if v.Taken++; len(v.History) < history {
			v.History = append(v.History, pastTurn{v.Turn, "#_PXO#", historyNames[right]})
		}
	}
	return t, nil
}

func render(t *template.Template, v view) (string, error) {
	var b strings.Builder
	err := t.Execute(&b, v)
	return b.String(), err
}
