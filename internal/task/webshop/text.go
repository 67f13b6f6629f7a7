package webshop

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// lower is Python's str.lower, which differs from Go's on these two letters.
func lower(s string) string {
	if strings.Contains(s, "İ") || strings.Contains(s, "Σ") {
		return cases.Lower(language.Und).String(s)
	}
	return strings.ToLower(s)
}

// trim is Python's str.strip, which also takes the four separator controls for spaces.
func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f })
}

// alphanumericRuns splits at everything but letters and numbers.
func alphanumericRuns(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

// firstWords keeps as many words as fit in a number of bytes, with single spaces between them.
func firstWords(s string, limit int) string {
	words, size := strings.Fields(s), -1
	for i, word := range words {
		if size += len(word) + 1; size > limit {
			words = words[:i]
			break
		}
	}
	return strings.Join(words, " ")
}
