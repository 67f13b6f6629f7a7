package chat

import (
	"fmt"
	"regexp"
	"strings"
)

// A piece of a template is text, or a tag cut into tokens.
type piece struct {
	kind   byte // 0 for text, else the tag's second character
	text   string
	tokens []string
	lines  int // line ends that it covers in the source
}

var (
	tagOpening = regexp.MustCompile(`\{[{%#][-+]?`)
	rawEnding  = regexp.MustCompile(`\{%[-+]?\s*endraw\s*[-+]?%\}`)
	tagToken   = regexp.MustCompile(`^(?s:\s+|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\d+\.\d+(?:[eE][-+]?\d+)?|\w+|[=!<>]=|\*\*|//|.)`)
	newlines   = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// scan cuts a template into pieces, and takes from the text the white space that Jinja would with trim_blocks and
// lstrip_blocks set.
func scan(source string) ([]piece, error) {
	source = strings.TrimSuffix(newlines.Replace(source), "\n")
	var pieces []piece
	var previous piece // the tag before the text
	var previousSign byte
	for at := 0; ; {
		start := len(source)
		seek := tagOpening
		if previous.is("raw") {
			seek = rawEnding
		}
		if found := seek.FindStringIndex(source[at:]); found != nil {
			start = at + found[0]
		}
		text, opening := source[at:start], tagOpening.FindString(source[start:])
		lines := strings.Count(text, "\n")
		if strings.HasSuffix(opening, "-") {
			text = strings.TrimRightFunc(text, isSpace)
		} else if opening == "{%" || opening == "{#" {
			lineStart := strings.LastIndexByte(text, '\n') + 1
			if (lineStart > 0 || at == 0) && strings.TrimFunc(text[lineStart:], isSpace) == "" {
				text = text[:lineStart]
			}
		}
		if previousSign == '-' {
			text = strings.TrimLeftFunc(text, isSpace)
		} else if previousSign == 0 && (previous.kind == '%' || previous.kind == '#') && !previous.is("raw") {
			text = strings.TrimPrefix(text, "\n")
		}
		pieces = append(pieces, piece{text: text, lines: lines})
		if opening == "" {
			return pieces, nil
		}
		previous = piece{kind: opening[1]}
		var rest string
		var closed bool
		if previousSign, rest, closed = previous.readTag(source[start+len(opening):]); !closed {
			return nil, fmt.Errorf("line %d: the tag %s is never closed", 1+strings.Count(source[:start], "\n"), opening)
		}
		at = len(source) - len(rest)
		previous.lines = strings.Count(source[start:at], "\n")
		pieces = append(pieces, previous)
	}
}

// is reports whether p is a statement with this keyword.
func (p *piece) is(keyword string) bool {
	return p.kind == '%' && len(p.tokens) > 0 && p.tokens[0] == keyword
}

// readTag reads up to the end of the tag, and returns the - or + that stands before that, if any.
func (p *piece) readTag(source string) (sign byte, rest string, closed bool) {
	closing := map[byte]string{'{': "}}", '%': "%}", '#': "#}"}[p.kind]
	for braces := 0; source != ""; {
		if braces == 0 {
			if rest, closed = strings.CutPrefix(source, closing); closed {
				return 0, rest, true
			}
			if rest, closed = strings.CutPrefix(source[1:], closing); closed && (source[0] == '-' || source[0] == '+') {
				return source[0], rest, true
			}
		}
		if p.kind == '#' {
			source = source[1:]
			continue
		}
		token := tagToken.FindString(source)
		source = source[len(token):]
		switch token {
		case "{":
			braces++
		case "}":
			braces--
		}
		if strings.TrimSpace(token) != "" {
			p.tokens = append(p.tokens, token)
		}
	}
	return 0, "", false
}
