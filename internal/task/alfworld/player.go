package alfworld

import (
	"cmp"
	"slices"
	"strings"

	"arlarena/internal/task/alfworld/game"
)

// A player is a play, with notes of what it has shown so far. The notes are taken from the admissible commands and
// from those that were accepted, so they hold nothing that the agent could not know, whatever a game's wording.
type player struct {
	*entry
	play    *game.Play
	places  []place
	things  []thing // in the order in which they were first seen
	holding string
}

// A place is a receptacle.
type place struct {
	name, kind   string
	here, closed bool // closed is known only here
	searched     bool
}

// A thing is an object that has been held, or one of a kind that the task names.
type thing struct {
	name, place      string // the place is empty while it is held
	placed           bool   // by the agent
	clean, hot, cool bool
}

// placesOf lists a room's receptacles by kind and then by number.
func placesOf(firstCommands []string) (places []place) {
	for _, command := range firstCommands {
		if name, ok := strings.CutPrefix(command, "go to "); ok {
			places = append(places, place{name: name, kind: kindOf(name)})
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(a.kind, b.kind), len(a.name)-len(b.name)) })
	return places
}

func (e *entry) start() (*player, error) {
	play, err := e.game.Start()
	return &player{entry: e, play: play, places: slices.Clone(e.places)}, err
}

func (p *player) fork() *player {
	return &player{p.entry, p.play.Fork(), slices.Clone(p.places), slices.Clone(p.things), p.holding}
}

func (p *player) step(command string) error {
	admitted, err := p.play.Step(command)
	if admitted && err == nil {
		p.noteAction(game.Trim(command))
		p.noteSurroundings()
	}
	return err
}

// links join the two names in a command.
var links = []string{" from ", " to ", " in/on ", " with "}

// parts cuts a command such as "take mug 1 from desk 2" into its verb and its one or two names.
func parts(command string) (verb, first, second string) {
	verb, rest, _ := strings.Cut(command, " ")
	for _, link := range links {
		if first, second, ok := strings.Cut(rest, link); ok {
			return verb, first, second
		}
	}
	return verb, rest, ""
}

func (p *player) noteAction(command string) {
	switch verb, object, receptacle := parts(command); verb {
	case "take":
		t := p.thing(object)
		p.holding, t.place, t.placed = t.name, "", false
	case "move", "put":
		t := p.thing(object)
		p.holding, t.place, t.placed = "", strings.Clone(receptacle), true
	case cleaning.verb:
		p.thing(object).clean = true
	case heating.verb, cooling.verb:
		t := p.thing(object)
		t.hot, t.cool = verb == heating.verb, verb == cooling.verb
	}
}

// noteSurroundings counts a place as searched only if the commands could have shown what the agent is after: with a
// hand full of something else, it is offered nothing to take.
func (p *player) noteSurroundings() {
	for i := range p.places {
		p.places[i].here, p.places[i].closed = false, false
	}
	firstHere := ""
	for _, command := range p.play.Commands { // in which examine sorts before take and use
		if strings.HasPrefix(command, "go to ") {
			continue
		}
		switch verb, object, receptacle := parts(command); verb {
		case "examine", "open":
			if at := p.place(object); at != nil {
				at.here, at.closed = true, verb == "open"
				firstHere = cmp.Or(firstHere, at.name)
			}
		case "take":
			p.notice(object, receptacle)
		case "use":
			p.notice(object, firstHere)
		}
	}
	if p.holding == "" || kindOf(p.holding) == p.goal.object {
		for i, at := range p.places {
			p.places[i].searched = at.searched || at.here && !at.closed
		}
	}
}

// notice keeps an object's first place. Some lie in two receptacles at once, and stay listed in one after they are taken.
func (p *player) notice(object, receptacle string) {
	kind, at := kindOf(object), p.place(receptacle)
	if at != nil && (kind == p.goal.object || kind == p.goal.target || p.goal.chore == nil) {
		if t := p.thing(object); t.place == "" && t.name != p.holding {
			t.place = at.name
		}
	}
}

func (p *player) place(name string) *place {
	for i := range p.places {
		if p.places[i].name == name {
			return &p.places[i]
		}
	}
	return nil
}

func (p *player) isHere(name string) bool {
	at := p.place(name)
	return at != nil && at.here
}

// thing returns the note on an object, and makes one if there is none.
func (p *player) thing(name string) *thing {
	at := slices.IndexFunc(p.things, func(t thing) bool { return t.name == name })
	if at < 0 {
		at, p.things = len(p.things), append(p.things, thing{name: strings.Clone(name)})
	}
	return &p.things[at]
}

func (t *thing) had(c *chore) bool {
	return c == cleaning && t.clean || c == heating && t.hot || c == cooling && t.cool
}
