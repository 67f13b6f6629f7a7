package alfworld

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The lines of the compact prompt, in order.
const (
	unsearchedLine = "\nunsearched:"
	hereLine       = "\nhere:"
	closedLine     = "\nclosed:"
	placedLine     = "\nplaced:"
	elsewhereLine  = "\nelsewhere:"
	inReachLine    = "\nin reach:"
	holdingLine    = "\nholding:"
)

// notes restates what the agent has seen and done. Lines with nothing in them are left out.
func (p *player) notes() string {
	var b strings.Builder
	b.Grow(256)
	open := ""
	add := func(line string, words ...string) {
		if line != open {
			open = line
			b.WriteString(line)
		}
		for _, word := range words {
			b.WriteByte(' ')
			b.WriteString(word)
		}
	}
	listed := ""
	for _, at := range p.places {
		if !at.searched && !at.here && at.kind != listed {
			listed = at.kind
			add(unsearchedLine, at.name)
		}
	}
	for _, line := range [...]string{hereLine, closedLine} {
		for _, at := range p.places {
			if at.here && at.closed == (line == closedLine) {
				add(line, at.name)
			}
		}
	}
	for _, line := range [...]string{placedLine, elsewhereLine, inReachLine, holdingLine} {
		for _, t := range p.things {
			if p.lineOf(t) == line {
				add(line, t.words()...)
			}
		}
	}
	return b.String()
}

func (p *player) lineOf(t thing) string {
	switch {
	case t.place == "":
		return holdingLine
	case t.placed:
		return placedLine
	case p.isHere(t.place):
		return inReachLine
	}
	return elsewhereLine
}

func (t thing) words() []string {
	words := []string{t.name}
	if t.place != "" {
		words = append(words, t.place)
	}
	for _, c := range chores {
		if t.had(c) {
			words = append(words, c.state)
		}
	}
	return words
}

var verbs = []string{"go to", "open", "close", "take", "move", "put", "clean", "heat", "cool", "use"}

// words is the tiny model's vocabulary: the prompt's own phrases, and the kinds and numbers in the games' names.
func (s *source) words(entries []*entry) []string {
	words := []string{closeAction, " from", " to", " in/on", " with"}
	for _, verb := range verbs {
		words = append(words, openThink+thinkToAction+verb)
	}
	words = append(words, unsearchedLine, hereLine, closedLine, placedLine, elsewhereLine, inReachLine, holdingLine)
	for _, c := range chores {
		for _, w := range c.wordings {
			words = append(words, w[0], " "+w[1])
		}
		if c.state != "" {
			words = append(words, " "+c.state)
		}
	}
	if !s.compact {
		words = append(words, instructions, openThink, thinkToAction, "'\n '", "go to")
		words = append(words, regexp.MustCompile(` ?[A-Za-z]+`).FindAllString(officialWords, -1)...)
	}
	found := map[string]bool{}
	for _, e := range entries {
		for _, name := range e.game.Names() {
			if kind, number, ok := strings.Cut(name, " "); ok && kind != "loc" && plainWord(kind) {
				found[kind], found[number] = true, true
			}
		}
	}
	for _, word := range slices.Sorted(maps.Keys(found)) {
		words = append(words, " "+word)
	}
	return words
}

// plainWord keeps a name that could clash with the tokenizer's own tokens out of the vocabulary.
func plainWord(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' })
}

// officialWords are the common words of official prompts and of the expert's thoughts.
const officialWords = `Task,Steps taken The last,Observation Observation Action,Step,Admissible commands,You arrive at On the you see a and
	is closed open In it nothing,Nothing happens pick up move using,examine,inventory,look,open,close,take,move,use,The
	am looking for try next saw in belongs must be have need`
