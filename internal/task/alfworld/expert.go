package alfworld

import "slices"

// A decision is the expert's next command and its reason. The command is empty if it knows none.
type decision struct{ command, thought string }

// plan returns a win in at most the given turns, or nil. The expert acts on a player's notes alone, and searches the
// likely places in a fixed order, so that a model can learn to do the same. Only if that would take too long does it
// peek, as late as it can, and pass over the places that lack what it is after.
func (p *player) plan(turns int) (plan []decision, peeked bool) {
	if p.goal.chore == nil {
		return nil, false
	}
	plan, won := p.rehearse(turns, turns)
	if won {
		return plan, false
	}
	for fair := len(plan) - 1; fair >= 0; fair-- {
		if plan, won := p.rehearse(turns, fair); won {
			return plan, true
		}
	}
	return nil, false
}

// rehearse plays on a copy, with no peeking in the first fair turns.
func (p *player) rehearse(turns, fair int) (plan []decision, won bool) {
	for p = p.fork(); !p.play.Won && len(plan) < turns; {
		d := p.decide(len(plan) >= fair)
		if !p.play.Admits(d.command) || p.step(d.command) != nil {
			return plan, false
		}
		plan = append(plan, d)
	}
	return plan, p.play.Won
}

func (p *player) decide(peek bool) decision {
	g := p.goal
	switch {
	case p.holding == "":
		return p.fetch(peek)
	case kindOf(p.holding) != g.object:
		return p.putAway()
	case g.chore == lookInLight:
		lamp := p.known(g.target, "")
		if lamp == nil {
			return p.search(g.target, peek)
		}
		return p.at(lamp.place, "use "+lamp.name, "I have the "+g.object+" and need the "+g.target+".")
	case g.chore.verb != "" && !p.thing(p.holding).had(g.chore):
		appliance := p.nearest(g.chore.appliance)
		return p.at(appliance, g.chore.verb+" "+p.holding+" with "+appliance, "The "+g.object+" must be "+g.chore.state+".")
	}
	to := p.destination()
	if to == "" {
		to = p.nearest(g.target)
	}
	return p.at(to, p.placing(to), "The "+g.object+" belongs in the "+g.target+".")
}

// at gives a command that is admissible at a place, or else the next step towards that.
func (p *player) at(place, command, thought string) decision {
	switch {
	case p.play.Admits(command):
	case p.isHere(place):
		command = "open " + place
	default:
		command = "go to " + place
	}
	return decision{command, thought}
}

// placing is the command, in either dialect, that puts the held object down; empty if it is not admissible.
func (p *player) placing(place string) string {
	for _, command := range p.play.Commands {
		if verb, _, to := parts(command); to == place && (verb == "move" || verb == "put") {
			return command
		}
	}
	return ""
}

func (p *player) fetch(peek bool) decision {
	t := p.known(p.goal.object, p.destination())
	if t == nil {
		return p.search(p.goal.object, peek)
	}
	return p.at(t.place, "take "+t.name+" from "+t.place, "I saw the "+p.goal.object+" in the "+kindOf(t.place)+".")
}

// destination is, in a task with two objects, the target that is known to hold one already.
func (p *player) destination() string {
	for _, t := range p.things {
		if p.goal.chore == pickTwo && kindOf(t.name) == p.goal.object && kindOf(t.place) == p.goal.target {
			return t.place
		}
	}
	return ""
}

// known returns an object of a kind that has been seen, other than in one place. It prefers one within reach.
func (p *player) known(kind, except string) (found *thing) {
	for i, t := range p.things {
		if kindOf(t.name) == kind && t.place != "" && t.place != except && (found == nil || p.isHere(t.place) && !p.isHere(found.place)) {
			found = &p.things[i]
		}
	}
	return found
}

// nearest is a receptacle of a kind that is within reach, or else the first.
func (p *player) nearest(kind string) string {
	for _, at := range p.places {
		if at.kind == kind && at.here {
			return at.name
		}
	}
	return kind + " 1"
}

// search opens what is shut here, and then goes to the likeliest place that is left.
func (p *player) search(kind string, peek bool) decision {
	order := likelyPlaces(kind)
	rank := func(at place) int {
		if at.closed {
			return -1
		}
		if i := slices.Index(order, at.kind); i >= 0 {
			return i
		}
		return len(order)
	}
	left := slices.DeleteFunc(slices.Clone(p.places), func(at place) bool { return at.searched })
	slices.SortStableFunc(left, func(a, b place) int { return rank(a) - rank(b) })
	for _, at := range left {
		if !peek || p.wouldFind(kind, at.name) {
			return p.at(at.name, "", "I am looking for the "+kind+" and try the "+at.kind+" next.")
		}
	}
	return decision{}
}

func (p *player) wouldFind(kind, place string) bool {
	there := p.visit(place)
	return there != nil && there.known(kind, there.destination()) != nil
}

// visit returns a copy that has gone to a place and opened it, or nil if the game's rules are broken.
func (p *player) visit(place string) *player {
	if p = p.fork(); p.step("go to "+place) != nil || p.step("open "+place) != nil {
		return nil
	}
	return p
}

// putAway frees the hand after someone else's mistake.
func (p *player) putAway() decision {
	thought := "I do not need the " + kindOf(p.holding) + "."
	for _, at := range p.places {
		if command := p.placing(at.name); command != "" {
			return decision{command, thought}
		}
	}
	for _, at := range p.places {
		if there := p.visit(at.name); there != nil && there.placing(at.name) != "" {
			return p.at(at.name, "", thought)
		}
	}
	return decision{}
}
