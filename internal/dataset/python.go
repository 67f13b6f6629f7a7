package dataset

import (
	"regexp"
	"strconv"
	"strings"
)

var pythonToken = regexp.MustCompile(`^(?s)\s*('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|array\(|dtype=[^)]*\)|[\w.+-]+|.)`)

var pythonWords = map[string]string{"True": "true", "False": "false", "None": "null", "nan": "null"}

// fromPython turns a list or a dict as Python prints it into JSON. That is what pandas and the datasets library write
// into a CSV cell, the latter with NumPy's arrays, whose items have no commas. For any other text the result is not JSON.
func fromPython(text string) []byte {
	var out []byte
	item := func(s string) {
		if len(out) > 0 && out[len(out)-1] != ':' {
			out = separated(out)
		}
		out = append(out, s...)
	}
	for text != "" {
		m := pythonToken.FindStringSubmatch(text)
		if m == nil {
			return nil
		}
		text = text[len(m[0]):]
		switch token := m[1]; {
		case token == "'" || token == `"` || token == "dtype":
			return nil // never closed; going on would search to the end again at each one
		case token == "," || token == "array(" || strings.HasPrefix(token, "dtype="):
		case token == ":" || token == "]" || token == "}":
			out = append(out, token...)
		case len(token) > 1 && (token[0] == '\'' || token[0] == '"'):
			item("")
			out = appendString(out, unescaped(token[1:len(token)-1], token[0]))
		case pythonWords[token] != "":
			item(pythonWords[token])
		default:
			item(token)
		}
	}
	return out
}

func unescaped(text string, quote byte) string {
	var b strings.Builder
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, quote)
		if err != nil { // Python keeps a backslash that escapes nothing
			r, rest = rune(text[0]), text[1:]
		}
		b.WriteRune(r)
		text = rest
	}
	return b.String()
}
