package env

import (
	"strings"
	"unicode"
)

// Reply is what [ParseReply] finds in a model's reply.
type Reply struct {
	// Action is the content of the first action block, trimmed, in its original case.
	Action string
	// HasAction tells an empty action block from a missing one.
	HasAction bool
	// WellFormed means one think block and then one action block, with only white space before, between and after.
	WellFormed bool
}

// ParseReply reads a reply of the form <think>…</think><action>…</action>. Tags match in any letter case. A tag with
// white space inside it, such as "</ action >", still bounds an action block, but the reply is not well formed.
// It takes linear time and does not allocate.
func ParseReply(text string) Reply {
	var r Reply
	inOrder := true
	tags, prevEnd, actionStart := 0, 0, -1
	for at := 0; ; {
		skip := strings.IndexByte(text[at:], '<')
		if skip < 0 {
			break
		}
		at += skip
		t, size, exact := tagAt(text[at:])
		if size == 0 {
			at++
			continue
		}
		opens := t == openThink || t == openAction
		if !exact || t != tag(tags) || opens && !blank(text[prevEnd:at]) {
			inOrder = false
		}
		switch {
		case t == openAction && actionStart < 0:
			actionStart = at + size
		case t == closeAction && actionStart >= 0 && !r.HasAction:
			r.Action, r.HasAction = strings.TrimSpace(text[actionStart:at]), true
		}
		tags++
		at += size
		prevEnd = at
	}
	r.WellFormed = inOrder && tags == 4 && blank(text[prevEnd:])
	return r
}

// tag counts the four tags in the order of a well-formed reply.
type tag int

const (
	openThink tag = iota
	closeThink
	openAction
	closeAction
)

var tagTexts = [...]string{"<think>", "</think>", "<action>", "</action>"}

// tagAt reads the tag at the start of s, which is a '<'. The size is 0 if there is none; exact means no inner space.
func tagAt(s string) (t tag, size int, exact bool) {
	for t, text := range tagTexts {
		if strings.HasPrefix(s, text) {
			return tag(t), len(text), true
		}
	}
	rest, closes := strings.CutPrefix(skipSpace(s[1:]), "/")
	rest = skipSpace(rest)
	name := "think"
	if !hasPrefixFold(rest, name) {
		t, name = openAction, "action"
		if !hasPrefixFold(rest, name) {
			return 0, 0, false
		}
	}
	rest, ok := strings.CutPrefix(skipSpace(rest[len(name):]), ">")
	if !ok {
		return 0, 0, false
	}
	if closes {
		t++
	}
	size = len(s) - len(rest)
	return t, size, size == len(tagTexts[t])
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func skipSpace(s string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) }

func blank(s string) bool { return s == "" || skipSpace(s) == "" }
