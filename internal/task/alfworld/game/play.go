package game

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"arlarena/internal/task/alfworld/game/grammar"
	"arlarena/internal/task/alfworld/game/pddl"
)

// Rejected is the observation after a command that is not admissible.
const Rejected = "Nothing happens."

// Play is a game in progress.
type Play struct {
	Observation string
	Commands    []string // the admissible ones, sorted. A step makes a new slice, so callers may keep this one
	Won         bool

	game  *Game
	state pddl.State
	moves []pddl.Move // one for each command
}

// A workspace is the scratch memory of a step. Plays share a pool of them, and so stay small.
type workspace struct {
	writer grammar.Writer
	moves  []pddl.Move
	offers []offer
}

// An offer is the command of a move, and where it lies in the writer's bytes.
type offer struct {
	command          string
	start, end, move int32
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Start begins a play. An error here or in a step means that the game's own rules are broken.
func (g *Game) Start() (*Play, error) {
	p := &Play{game: g, state: g.problem.Start()}
	return p, p.describe(&g.grammar.Intro, nil)
}

// Fork returns a copy that plays on independently.
func (p *Play) Fork() *Play {
	fork := *p
	fork.state, fork.moves = p.state.Clone(), slices.Clone(p.moves)
	return &fork
}

// Admits reports whether a command is admissible, exactly as it stands.
func (p *Play) Admits(command string) bool {
	_, found := slices.BinarySearch(p.Commands, command)
	return found
}

// Trim removes what Python calls white space from both ends of a command.
func Trim(command string) string {
	return strings.TrimFunc(command, func(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f })
}

// Step plays a command, and reports whether it was admissible once trimmed.
func (p *Play) Step(command string) (admitted bool, err error) {
	at, found := slices.BinarySearch(p.Commands, Trim(command))
	if !found {
		p.Observation = Rejected
		return false, nil
	}
	move := p.moves[at]
	if err := p.state.Apply(move); err != nil {
		return true, fmt.Errorf("pddl_domain: %w", err)
	}
	return true, p.describe(&p.game.grammar.Actions[move.Action].Feedback, move.Args[:])
}

// describe works out all that the player is told about a new state.
func (p *Play) describe(observation *grammar.Text, args []pddl.Entity) (err error) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	if p.Won, err = p.state.Won(); err != nil {
		return fmt.Errorf("pddl_problem: the goal: %w", err)
	}
	if w.moves, err = p.state.Moves(w.moves[:0]); err != nil {
		return fmt.Errorf("pddl_domain: %w", err)
	}
	g, writer := p.game, &w.writer
	writer.Reset(g.grammar, grammar.Scene{Facts: p.state.Facts, Names: g.names, IDs: g.problem.IDs, Filler: g.sentence})
	w.offers = w.offers[:0]
	for i := range w.moves {
		start := len(writer.Bytes)
		writer.Write(&g.grammar.Actions[w.moves[i].Action].Command, w.moves[i].Args[:])
		w.offers = append(w.offers, offer{start: int32(start), end: int32(len(writer.Bytes)), move: int32(i)})
	}
	commands := string(writer.Bytes)
	if writer.Write(observation, args); writer.Err != nil {
		return fmt.Errorf("grammar: %w", writer.Err)
	}
	p.Observation = string(writer.Bytes[len(commands):])
	p.list(w, commands)
	return nil
}

// list sorts the commands, which all lie in one string, and keeps the first move of each.
func (p *Play) list(w *workspace, commands string) {
	for i, o := range w.offers {
		w.offers[i].command = commands[o.start:o.end]
	}
	slices.SortFunc(w.offers, func(a, b offer) int {
		return cmp.Or(strings.Compare(a.command, b.command), int(a.move-b.move))
	})
	offers := slices.CompactFunc(w.offers, func(a, b offer) bool { return a.command == b.command })
	p.Commands, p.moves = make([]string, len(offers)), slices.Grow(p.moves[:0], len(offers))
	for i, o := range offers {
		p.Commands[i], p.moves = o.command, append(p.moves, w.moves[o.move])
	}
}
