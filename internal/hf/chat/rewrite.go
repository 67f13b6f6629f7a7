package chat

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// ownPrefix starts the names that the rewriting brings in.
const ownPrefix = "__py_"

// rewrite returns a template that the evaluator runs as Python runs source. All its text is in string literals, so
// the evaluator's own trimming has nothing to act on. Each tag stays on its line, for the sake of error messages.
func rewrite(source string) (string, error) {
	if len(source) > maxSource {
		return "", fmt.Errorf("the template is longer than the limit of %d KiB", maxSource>>10)
	}
	pieces, err := scan(source)
	if err == nil {
		err = checkShape(pieces)
	}
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for i, p := range pieces {
		switch {
		case p.text != "":
			fmt.Fprintf(&out, "{{ %sprint(%s) }}", ownPrefix, quote(p.text))
		case p.kind == '{':
			fmt.Fprintf(&out, "{{ %sprint(%s) }}", ownPrefix, expression(products(p.tokens)))
		case p.is("for"):
			// The evaluator lets a variable outlive its turn of the loop, so each turn starts by putting it back.
			names := assignedIn(pieces[i:])
			for _, name := range names {
				fmt.Fprintf(&out, "{%% set %s%d%s = %[3]s %%}", ownPrefix, i, name)
			}
			out.WriteString(statement(p))
			for _, name := range names {
				fmt.Fprintf(&out, "{%% set %[3]s = %[1]s%[2]d%[3]s %%}", ownPrefix, i, name)
			}
		case p.kind == '%' && !p.is("raw") && !p.is("endraw"):
			out.WriteString(statement(p))
		}
		if p.lines > 0 {
			fmt.Fprintf(&out, "{#%s#}", strings.Repeat("\n", p.lines))
		}
	}
	return out.String(), nil
}

// assignedIn lists the variables that the loop at pieces[0] sets, apart from those that it loops with.
func assignedIn(pieces []piece) []string {
	targets := pieces[0].tokens[:max(0, slices.Index(pieces[0].tokens, "in"))]
	var names []string
	depth := 0
	for _, p := range pieces {
		switch {
		case p.is("for"):
			depth++
		case p.is("endfor"):
			depth--
		case depth == 1 && p.is("set") && (len(p.tokens) == 2 || len(p.tokens) > 2 && p.tokens[2] == "="):
			if name := p.tokens[1]; !slices.Contains(targets, name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if depth == 0 {
			break
		}
	}
	return names
}

// expression joins the tokens of a tag, with our own filters and methods in place of the evaluator's.
func expression(tokens []string) string {
	var out []string
	for i := 0; i < len(tokens); i++ {
		token := tokens[i]
		switch {
		case isString(token):
			text := unquote(token)
			for ; i+1 < len(tokens) && isString(tokens[i+1]); i++ { // neighbouring literals are one
				text += unquote(tokens[i+1])
			}
			out = append(out, quote(text))
		case i > 0 && tokens[i-1] == "|" && filters[token] != nil,
			token == "map" && i > 0 && tokens[i-1] == "|" && i+2 < len(tokens) && isString(tokens[i+2]):
			out = append(out, ownPrefix+token)
		case token == "." && i > 0 && i+3 < len(tokens) && methods[tokens[i+1]] != nil && tokens[i+2] == "(":
			// x.split(y) becomes split(x, y).
			out = slices.Insert(out, operandStart(out), ownPrefix+tokens[i+1], "(")
			if i += 2; tokens[i+1] != ")" {
				out = append(out, ",")
			}
		case token == "." && i+1 < len(tokens) && unicode.IsDigit(rune(tokens[i+1][0])):
			i++
			out = append(out, "[", tokens[i], "]")
		default:
			out = append(out, token)
		}
	}
	var text strings.Builder
	for i, token := range out {
		if i > 0 && !slices.Contains([]string{".", ",", ")"}, token) && out[i-1] != "." && (token != "(" || !endsOperand(out[i-1])) {
			text.WriteByte(' ')
		}
		text.WriteString(token)
	}
	return text.String()
}

// operandStart returns where the operand that ends tokens, such as a.b[c](d), begins.
func operandStart(tokens []string) int {
	depth := 0
	for i := len(tokens) - 1; i > 0; i-- {
		opens := false
		switch tokens[i] {
		case ")", "]", "}":
			depth++
		case "(", "[", "{":
			depth--
			opens = true
		}
		if depth == 0 && tokens[i] != "." && tokens[i-1] != "." && (!opens || !endsOperand(tokens[i-1])) {
			return i
		}
	}
	return 0
}

var keywords = []string{"and", "or", "not", "in", "is", "if", "elif", "else", "for", "set"}

func endsOperand(token string) bool {
	first := rune(token[0])
	return strings.ContainsRune(`)]}_"`, first) || unicode.IsLetter(first) && !slices.Contains(keywords, token)
}

func isString(token string) bool { return len(token) > 1 && (token[0] == '"' || token[0] == '\'') }

var literalEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// quote writes a literal with only the escapes that the evaluator knows.
func quote(text string) string { return `"` + literalEscapes.Replace(text) + `"` }

// unquote reads a literal with Python's escapes, in which an unknown one stands for itself.
func unquote(literal string) string {
	var text strings.Builder
	for rest := literal[1 : len(literal)-1]; rest != ""; {
		if rest[0] == '\\' && len(rest) > 1 {
			if rest[1] == '\n' {
				rest = rest[2:]
				continue
			}
			if r, _, tail, err := strconv.UnquoteChar(rest, rest[1]); err == nil {
				text.WriteRune(r)
				rest = tail
				continue
			}
		}
		text.WriteByte(rest[0])
		rest = rest[1:]
	}
	return text.String()
}
