package webshop

import (
	"context"
	"slices"
	"strings"

	"arlarena/env"
	"arlarena/internal/prompt"
	"arlarena/internal/seed"
)

const successReward = 10

type episode struct {
	source *source
	goal   goal
	chance seed.Seed

	screen     screen
	results    []int32
	pageNumber int        // from 1
	listed     []*product // the results on that page
	item       *product
	price      float64
	chosen     []choice
	score      float64
	opened     []string // asins, since the start page was last shown

	seen       env.Observation
	stayed     bool // the last action left the page as it was
	clickables []string
	turns      int
	history    []pastTurn
	err        error // from the user's template or the expert's reading
}

func (e *episode) Prompt() []env.Message { return e.PromptWithout(0) }

func (e *episode) Earlier() int { return len(e.history) }

func (e *episode) PromptWithout(n int) []env.Message {
	v := view{
		Goal: e.goal.text, Page: e.seen.Anchor, Actions: e.seen.Actions,
		Turn: e.turns + 1, Taken: e.turns, MaxTurns: e.source.maxTurns, History: e.history[n:],
	}
	var text string
	switch {
	case e.source.template != nil:
		text, e.err = e.source.template.Render(v)
	case e.source.plain:
		text = plainPrompt(v)
	case e.source.compact:
		text = v.Goal + "\n" + v.Page
	default:
		text = officialPrompt(v)
	}
	return []env.Message{{Role: "user", Content: text}}
}

// Follow leaves out the rules and the request, which the chat's first message has given.
func (e *episode) Follow() []env.Message {
	text := e.seen.Anchor
	switch {
	case e.source.template != nil:
		return e.PromptWithout(e.Earlier())
	case e.source.plain && e.stayed:
		text = samePage
	case !e.source.plain && !e.source.compact:
		text = officialPage(text, e.seen.Actions)
	}
	return []env.Message{{Role: "user", Content: text}}
}

// Read plays the end of a reply that has no action block, as ARLArena does.
func (e *episode) Read(reply string) env.Reading {
	if e.source.plain {
		action, wellFormed := prompt.BareLine(reply)
		verb, _ := parseAction(lower(action))
		wellFormed = wellFormed && (verb == "search" || verb == "click")
		return env.Reading{Action: lower(action), WellFormed: wellFormed, Valid: wellFormed}
	}
	const tail = 30
	r := env.ParseReply(reply)
	action := lower(trim(r.Action))
	if !r.HasAction {
		characters := []rune(reply)
		action = string(characters[max(0, len(characters)-tail):])
	}
	if e.source.compact {
		action = e.byNumber(action)
	}
	return env.Reading{Action: action, WellFormed: r.WellFormed, Valid: r.WellFormed}
}

func (e *episode) Step(_ context.Context, action string) (env.Step, error) {
	if e.err != nil {
		return env.Step{}, e.err
	}
	var step env.Step
	if e.screen != doneScreen {
		e.turns++
		e.remember(action)
		if err := e.play(parseAction(action)); err != nil {
			return step, err
		}
		before := e.seen.Anchor
		e.show()
		if e.stayed = e.seen.Anchor == before; e.score == 1 {
			step.Reward = successReward
		}
	}
	step.Observation, step.Done, step.Success, step.Score = e.seen, e.screen == doneScreen, e.score == 1, e.score
	return step, nil
}

func (e *episode) remember(action string) {
	if e.source.history == 0 {
		return
	}
	if len(e.history) == e.source.history {
		e.history = slices.Delete(e.history, 0, 1)
	}
	e.history = append(e.history, pastTurn{e.turns, e.seen.Anchor, action})
}

// parseAction matches (.+)\[(.+)\] at the start of the first line, and lower-cases the argument.
func parseAction(action string) (verb, argument string) {
	line, _, _ := strings.Cut(action, "\n")
	end := strings.LastIndexByte(line, ']')
	start := strings.LastIndexByte(line[:max(end-1, 0)], '[')
	if start < 1 {
		return "", ""
	}
	return line[:start], lower(line[start+1 : end])
}

func (e *episode) play(verb, argument string) error {
	if verb == "search" {
		e.results = e.source.search(argument, e.chance.At(e.turns).Rand)
		return e.turnTo(1)
	}
	if verb != "click" || argument == "search" || !slices.Contains(e.clickables, argument) {
		return nil
	}
	switch {
	case argument == backButton:
		e.screen, e.chosen, e.opened = startScreen, nil, nil
	case e.screen == resultsScreen:
		return e.clickResults(argument)
	case e.screen != itemScreen:
		e.screen = itemScreen
	case argument == prevButton:
		e.screen, e.chosen = resultsScreen, nil
	case argument == buyButton:
		e.screen, e.score = doneScreen, e.goal.score(e.item, e.price, e.chosen, e.source.colours)
	case detailButtons[argument] != startScreen:
		e.screen = detailButtons[argument]
	default:
		e.chosen = choose(e.chosen, e.item, argument)
	}
	return nil
}

func (e *episode) clickResults(name string) error {
	switch name {
	case nextButton:
		return e.turnTo(e.pageNumber + 1)
	case prevButton:
		return e.turnTo(e.pageNumber - 1)
	}
	at := slices.IndexFunc(e.listed, func(p *product) bool { return lower(p.asin) == name })
	e.screen, e.item, e.price = itemScreen, e.listed[at], e.source.prices[e.results[(e.pageNumber-1)*pageSize+at]]
	e.opened = append(e.opened, e.item.asin)
	return nil
}

func (e *episode) turnTo(pageNumber int) error {
	e.screen, e.pageNumber, e.listed, e.chosen = resultsScreen, pageNumber, nil, nil
	for i := (pageNumber - 1) * pageSize; i < min(pageNumber*pageSize, len(e.results)); i++ {
		p, err := e.source.product(e.results[i])
		if err != nil {
			return err
		}
		e.listed = append(e.listed, p)
	}
	return nil
}

// choose returns the choices after a click on a value, which belongs to the last option that has it.
func choose(chosen []choice, p *product, value string) []choice {
	for _, o := range slices.Backward(p.options) {
		if slices.Contains(o.values, value) {
			others := slices.DeleteFunc(slices.Clone(chosen), func(c choice) bool { return c.name == o.name })
			return append(others, choice{o.name, value})
		}
	}
	return chosen
}

func (e *episode) Close() error { return nil }
