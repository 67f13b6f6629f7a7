package rundir

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"strconv"
)

// flatLine parses lines of metrics.jsonl. A page reads a hundred thousand of them, which encoding/json is several times
// too slow for.
type flatLine struct {
	phase     string
	iteration int
	numbers   []namedNumber
	texts     []Text

	rest []byte
	keys []knownKey // of the line before, which nearly always has the same ones
	key  int
}

type namedNumber struct {
	name  string
	value float64
}

type knownKey struct{ prefix, quoted, name string }

var errNotMetrics = errors.New("not a line of metrics: a flat JSON object with a phase and an iteration")

func (l *flatLine) parse(text []byte) error {
	l.rest, l.key = text, 0
	l.phase, l.iteration, l.numbers, l.texts = "", None, l.numbers[:0], l.texts[:0]
	if !l.object("") || len(l.rest) > 0 || l.phase == "" || l.iteration == None {
		return errNotMetrics
	}
	return nil
}

func (l *flatLine) object(prefix string) bool {
	if !l.take('{') {
		return false
	}
	if l.take('}') {
		return true
	}
	for {
		name, ok := l.name(prefix)
		if !ok || !l.take(':') || !l.value(name) {
			return false
		}
		if !l.take(',') {
			return l.take('}')
		}
	}
}

func (l *flatLine) name(prefix string) (string, bool) {
	quoted := l.quoted()
	if l.key == len(l.keys) {
		l.keys = append(l.keys, knownKey{})
	}
	k := &l.keys[l.key]
	l.key++
	if quoted == nil || k.quoted != string(quoted) || k.prefix != prefix {
		name, ok := unquote(quoted)
		if !ok {
			return "", false
		}
		*k = knownKey{prefix, string(quoted), prefix + name}
	}
	return k.name, true
}

func (l *flatLine) value(name string) bool {
	if name == "time" {
		return l.object("time/")
	}
	if quoted := l.quoted(); quoted != nil {
		text, ok := unquote(quoted)
		if name == "phase" {
			l.phase = text
		} else {
			l.texts = append(l.texts, Text{Name: name, Value: text})
		}
		return ok
	}
	x, ok := l.number()
	if name == "iteration" {
		l.iteration = int(x)
		return ok && x >= 0 && x <= math.MaxInt32 && x == math.Trunc(x)
	}
	l.numbers = append(l.numbers, namedNumber{name, x})
	return ok
}

func (l *flatLine) number() (float64, bool) {
	end := 0
	for end < len(l.rest) && l.rest[end] > ' ' && l.rest[end] != ',' && l.rest[end] != '}' {
		end++
	}
	word := l.rest[:end]
	l.rest = l.rest[end:]
	switch string(word) {
	case "null":
		return math.NaN(), true
	case "true":
		return 1, true
	case "false":
		return 0, true
	}
	x, err := strconv.ParseFloat(string(word), 64)
	return x, err == nil && !math.IsInf(x, 0)
}

// quoted takes a string with its quotes, or returns nil.
func (l *flatLine) quoted() []byte {
	if l.skipSpace(); len(l.rest) == 0 || l.rest[0] != '"' {
		return nil
	}
	for i := 1; i < len(l.rest); i++ {
		switch l.rest[i] {
		case '\\':
			i++
		case '"':
			quoted := l.rest[:i+1]
			l.rest = l.rest[i+1:]
			return quoted
		}
	}
	return nil
}

func unquote(quoted []byte) (text string, ok bool) {
	if quoted != nil && !bytes.ContainsFunc(quoted, func(r rune) bool { return r == '\\' || r > '~' }) {
		return string(quoted[1 : len(quoted)-1]), true
	}
	err := json.Unmarshal(quoted, &text)
	return text, err == nil
}

func (l *flatLine) take(c byte) bool {
	if l.skipSpace(); len(l.rest) == 0 || l.rest[0] != c {
		return false
	}
	l.rest = l.rest[1:]
	return true
}

func (l *flatLine) skipSpace() {
	for len(l.rest) > 0 && l.rest[0] <= ' ' {
		l.rest = l.rest[1:]
	}
}
