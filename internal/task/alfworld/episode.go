package alfworld

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"arlarena/env"
	"arlarena/internal/prompt"
	"arlarena/internal/task/alfworld/game"
)

const (
	winReward = 10
	// fallbackRunes is how much of the end of a reply is played when it has no action block.
	fallbackRunes = 30
)

type episode struct {
	*player
	source  *source
	opening string // the first observation, which holds the task
	turns   int
	history []pastTurn
	trail   trail
	err     error      // from the user's template
	planned []decision // the expert's commands from here
}

func (e *episode) done() bool { return e.play.Won || e.turns == e.source.maxTurns }

func (e *episode) observation() env.Observation {
	text, commands := e.play.Observation, e.play.Commands
	return env.Observation{Text: text, Anchor: text, State: e.trail.state(text, commands), Actions: commands}
}

func (e *episode) Prompt() []env.Message { return e.PromptWithout(0) }

func (e *episode) Earlier() int { return len(e.history) }

func (e *episode) PromptWithout(n int) []env.Message {
	v := e.view()
	v.History = v.History[n:]
	var text string
	switch {
	case e.source.template != nil:
		v.Notes = e.notes()
		text, e.err = e.source.template.Render(v)
	case e.source.plain:
		text = e.transcript(v.History)
	case e.source.compact:
		text = e.sentence + e.notes()
	default:
		text = officialPrompt(v)
	}
	return []env.Message{{Role: "user", Content: text}}
}

// Follow leaves out what the chat's first message has said.
func (e *episode) Follow() []env.Message {
	var text string
	switch {
	case e.source.template != nil:
		return e.PromptWithout(e.Earlier())
	case e.source.plain:
		text = e.play.Observation
	case e.source.compact:
		text = strings.TrimPrefix(e.notes(), "\n")
	default:
		text = officialTurn(e.view())
	}
	return []env.Message{{Role: "user", Content: text}}
}

// transcript is the game as a terminal would show it: the opening, and the turns that the window holds.
func (e *episode) transcript(history []pastTurn) string {
	var b strings.Builder
	b.WriteString(e.opening)
	for i, h := range history {
		if i > 0 {
			b.WriteString("\n" + h.Observation)
		}
		b.WriteString("\n> " + h.Action)
	}
	if e.turns > 0 {
		b.WriteString("\n" + e.play.Observation)
	}
	return b.String()
}

func (e *episode) view() view {
	return view{
		Task: e.sentence, Observation: e.play.Observation, History: e.history,
		Actions: slices.DeleteFunc(slices.Clone(e.play.Commands), func(command string) bool { return command == "help" }),
		Turn:    e.turns + 1, Taken: e.turns, MaxTurns: e.source.maxTurns,
	}
}

func (e *episode) Read(reply string) env.Reading {
	if e.source.plain {
		line, alone := prompt.BareLine(reply)
		action := strings.ToLower(game.Trim(line))
		wellFormed := action != "" && alone
		return env.Reading{Action: action, WellFormed: wellFormed, Valid: wellFormed && e.play.Admits(action)}
	}
	r := env.ParseReply(reply)
	if !r.HasAction {
		start := len(reply)
		for range fallbackRunes {
			_, size := utf8.DecodeLastRuneInString(reply[:start])
			start -= size
		}
		return env.Reading{Action: reply[start:]}
	}
	action := strings.ToLower(game.Trim(r.Action))
	return env.Reading{Action: action, WellFormed: r.WellFormed, Valid: r.WellFormed && e.play.Admits(action)}
}

func (e *episode) Step(_ context.Context, action string) (step env.Step, err error) {
	if e.err != nil {
		return step, e.err
	}
	if !e.done() {
		e.turns++
		e.remember(action)
		if command := game.Trim(action); e.play.Admits(command) {
			e.trail.note(strings.Clone(command)) // it may be a part of a long reply
		}
		if err := e.step(action); err != nil {
			e.err = fmt.Errorf("%s: %w", e.ID, err)
			return step, e.err
		}
		if e.play.Won {
			step.Reward = winReward
		}
	}
	if e.play.Won {
		step.Success, step.Score = true, winReward
	}
	step.Observation, step.Done = e.observation(), e.done()
	return step, nil
}

func (e *episode) remember(action string) {
	if len(e.planned) > 0 && e.planned[0].command == action {
		e.planned = e.planned[1:]
	} else {
		e.planned = nil
	}
	if e.source.history == 0 {
		return
	}
	if len(e.history) == e.source.history {
		e.history = slices.Delete(e.history, 0, 1)
	}
	e.history = append(e.history, pastTurn{e.turns, e.play.Observation, action})
}

// Demonstrate plans for at least the official turn limit. Under a shorter one the expert would peek all the time, and
// the first steps of a fair search are better to clone.
func (e *episode) Demonstrate() (string, bool) {
	if e.planned == nil && !e.done() {
		e.planned, _ = e.plan(max(e.source.maxTurns, officialTurns) - e.turns)
	}
	if len(e.planned) == 0 || e.done() {
		return "", false
	}
	d := e.planned[0]
	if e.source.plain {
		return d.command, true
	}
	if e.source.compact {
		d.thought = ""
	}
	return openThink + d.thought + thinkToAction + d.command + closeAction, true
}

func (e *episode) Close() error { return nil }
