package chat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The limits on a template's source keep the recursion of the evaluator, and of its parser, within the stack.
const (
	maxSource    = 128 << 10
	maxTagTokens = 2000
)

var blocks = []string{"if", "for", "macro", "call", "filter", "generation", "set"}

func checkShape(pieces []piece) error {
	line, depth := 1, 0
	for _, p := range pieces {
		switch {
		case p.is("set") && slices.Contains(p.tokens, "="):
		case slices.ContainsFunc(blocks, p.is):
			depth++
		case slices.ContainsFunc(blocks, func(block string) bool { return p.is("end" + block) }):
			depth--
		}
		if depth > maxDepth {
			return fmt.Errorf("line %d: blocks are nested more than %d deep", line, maxDepth)
		}
		if len(p.tokens) > maxTagTokens {
			return fmt.Errorf("line %d: a tag has more than %d words and signs", line, maxTagTokens)
		}
		line += p.lines
	}
	return nil
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// statement writes a {% %} tag, with the calls that charge it to the rendering's [budget].
func statement(p piece) string {
	tokens, before, after := p.tokens, "", ""
	if len(tokens) > 0 {
		tokens = slices.Concat(tokens[:1], products(tokens[1:]))
	}
	switch in, equals := slices.Index(tokens, "in"), slices.Index(tokens, "="); {
	case p.is("for") && in > 0:
		end := edge(tokens, in, 1, func(i int) bool { return tokens[i] == "if" || tokens[i] == "recursive" })
		tokens = slices.Concat(tokens[:in+1], []string{ownPrefix + "each", "(", "("}, tokens[in+1:end], []string{")", ")"}, tokens[end:])
	case p.is("set") && equals > 0:
		if equals > 2 && tokens[2] == "." { // the namespace may now hold itself
			after = fmt.Sprintf("{%% set %s = %[1]skeep(%s) %%}", ownPrefix, tokens[1])
		}
		tokens = slices.Concat(tokens[:equals+1], []string{ownPrefix + "keep", "(", "("}, tokens[equals+1:], []string{")", ")"})
	case p.is("macro"), p.is("call"):
		var names []string
		for i, token := range tokens[1:] {
			if (tokens[i] == "(" || tokens[i] == ",") && identifier.MatchString(token) && token != "not" {
				names = append(names, token)
			}
		}
		after = fmt.Sprintf("{{ %senter(%s) }}", ownPrefix, strings.Join(names, ", "))
	case p.is("endmacro"), p.is("endcall"):
		before = "{{ " + ownPrefix + "leave() }}"
	}
	return before + "{% " + expression(tokens) + " %}" + after
}

var (
	productSigns = []string{"*", "/", "//", "%"}
	looserSigns  = strings.Fields("~ == != < > <= >= = , : and or not in is if else")
)

// products turns each a * b into a call of [times].
func products(tokens []string) []string {
	looser := func(i int) bool {
		if tokens[i] == "+" || tokens[i] == "-" { // unless it is the sign of a factor
			return i == 0 || tokens[i-1] != "**" && !slices.Contains(productSigns, tokens[i-1])
		}
		return slices.Contains(looserSigns, tokens[i])
	}
	for at := 0; at < len(tokens); at++ {
		if tokens[at] != "*" {
			continue
		}
		start := edge(tokens, at, -1, looser) + 1
		end := edge(tokens, at, 1, func(i int) bool { return looser(i) || slices.Contains(productSigns, tokens[i]) })
		if start < at && at+1 < end {
			tokens = slices.Concat(tokens[:start], []string{ownPrefix + "times", "("}, tokens[start:at], []string{","},
				tokens[at+1:end], []string{")"}, tokens[end:])
		}
	}
	return tokens
}

// edge walks from a token, over whole brackets, to the first place that stops it or that lies outside its own brackets.
func edge(tokens []string, from, direction int, stops func(i int) bool) int {
	i := from + direction
	for depth := 0; i >= 0 && i < len(tokens); i += direction {
		switch tokens[i] {
		case "(", "[", "{":
			depth += direction
		case ")", "]", "}":
			depth -= direction
		}
		if depth < 0 || depth == 0 && stops(i) {
			break
		}
	}
	return i
}
