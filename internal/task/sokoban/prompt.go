package sokoban

import (
	"fmt"
	"strings"

	"arlarena/internal/prompt"
)

// instructions open every official prompt. Nothing in them varies, so all prompts share this prefix.
const instructions = `You are playing Sokoban.
Symbols: # wall, _ floor, O target, X box, √ box on a target, P you, S you on a target.
Goal: push every box onto a target.
Rules: you can push one box at a time and never pull. Walls block you and boxes. A box in a corner is stuck for good.
Moves: up, down, left, right.
Reason inside <think></think>, then give one move inside <action></action>.

`

// imageInstructions fit our own tiles and gym-sokoban's.
const imageInstructions = `You are playing Sokoban.
Goal: push every box onto a target.
Rules: you can push one box at a time and never pull. Walls block you and boxes. A box in a corner is stuck for good.
In the picture you are the green figure, boxes are yellow, targets are outlined in red, and walls are bricks.
Moves: up, down, left, right.
Reason inside <think></think>, then give one move inside <action></action>.

Board:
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

// officialPrompt counts the turns after the boards. Turns that have seen the same boards then share their prefix,
// whenever they saw them.
func officialPrompt(v view) string {
	var b strings.Builder
	b.Grow(len(instructions) + (len(v.History)+1)*(len(v.Board)+64))
	b.WriteString(instructions)
	for _, h := range v.History {
		fmt.Fprintf(&b, "Board:\n%s\nYour move: %s\n", h.Board, h.Action)
	}
	b.WriteString("Board:\n" + v.Board)
	if len(v.History) > 0 {
		fmt.Fprintf(&b, "\nThat is the board now. Turns taken: %d.", v.Taken)
	}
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

// parseTemplate tries a user's template on the first turns of an episode.
func parseTemplate(text string, history int) (*prompt.Template, error) {
	const tried = 3
	var views []any
	v := view{Board: "#PXO#", MaxTurns: tried, Actions: actions}
	for v.Turn = 1; v.Turn <= tried; v.Turn++ {
		views = append(views, v)
		if v.Taken++; len(v.History) < history {
			v.History = append(v.History, pastTurn{v.Turn, "#_PXO#", historyNames[right]})
		}
	}
	return prompt.Parse(text, "Board", v.Board, views...)
}
