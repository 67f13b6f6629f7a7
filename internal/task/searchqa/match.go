package searchqa

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

func exactMatch(answer string, gold []string) bool {
	answer = normalForm(answer)
	return slices.ContainsFunc(gold, func(g string) bool { return normalForm(g) == answer })
}

// word is Python's \w+ once the underscore is gone; Go's \w and \b know only ASCII.
var word = regexp.MustCompile(`[\pL\pN]+`)

// normalForm is SQuAD's: lower case, without ASCII punctuation or articles, and with single spaces.
func normalForm(text string) string {
	// Unlike strings.ToLower, this treats a final sigma and a dotted I as Python does.
	text = cases.Lower(language.Und).String(text)
	text = strings.Map(func(r rune) rune {
		if strings.ContainsRune("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", r) {
			return -1
		}
		return r
	}, text)
	text = word.ReplaceAllStringFunc(text, func(w string) string {
		if w == "a" || w == "an" || w == "the" {
			return " "
		}
		return w
	})
	return strings.Join(strings.FieldsFunc(text, isSpace), " ")
}
