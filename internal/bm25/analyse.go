package bm25

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	porter "github.com/blevesearch/go-porterstemmer"
	"github.com/clipperhouse/uax29/v2/words"
)

// maxWord is where Lucene cuts a long word.
const maxWord = 255

// Terms analyses a text as Lucene's English analyser does: it splits at Unicode word boundaries, drops a possessive
// ending, lower-cases, drops stop words and applies the Porter stemmer.
func Terms(text string) []string {
	var terms []string
	for word := range split(text) {
		if t := term(word); t != "" {
			terms = append(terms, t)
		}
	}
	return terms
}

// IsStopWord reports whether the analyser drops a lower-case word.
func IsStopWord(word string) bool {
	switch word {
	case "a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it", "no", "not", "of",
		"on", "or", "such", "that", "the", "their", "then", "there", "these", "they", "this", "to", "was", "will", "with":
		return true
	}
	return false
}

// bareSuffixes are the words on which the stemming library departs from Porter's rules, since they are all suffix.
var bareSuffixes = map[string]string{"eed": "eed", "eeds": "eed", "ies": "i", "sses": "ss"}

// term is the indexed form of a word, or empty for a stop word.
func term(word string) string {
	word = strings.ToLower(word)
	for _, possessive := range []string{"'s", "’s", "＇s"} {
		if stem, ok := strings.CutSuffix(word, possessive); ok {
			word = stem
			break
		}
	}
	if IsStopWord(word) {
		return ""
	}
	if stem, ok := bareSuffixes[word]; ok {
		return stem
	}
	return string(porter.StemWithoutLowerCasing([]rune(word)))
}

// split yields the words of a text. Most are plain letters and digits, perhaps with a comma or a stop, and need no
// segmenter.
func split(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 0; at < len(text); at++ {
			start := at
			for at < len(text) && ((text[at]|0x20)-'a' < 26 || text[at]-'0' < 10) {
				at++
			}
			word := text[start:at]
			for at < len(text) && text[at] > ' ' {
				at++
			}
			switch rest := text[start+len(word) : at]; {
			case len(word) > maxWord || rest != "" && rest != "," && rest != ".":
				if !segment(text[start:at], yield) {
					return
				}
			case word != "" && !yield(word):
				return
			}
		}
	}
}

func segment(chunk string, yield func(string) bool) bool {
	segments := words.FromString(strings.ToValidUTF8(chunk, "\ufffd"))
	for segments.Next() {
		word := segments.Value()
		if !strings.ContainsFunc(word, isIndexed) {
			continue
		}
		for word != "" {
			size := 0
			for n := 0; n < maxWord && size < len(word); n++ {
				_, width := utf8.DecodeRuneInString(word[size:])
				size += width
			}
			if !yield(word[:size]) {
				return false
			}
			word = word[size:]
		}
	}
	return true
}

// isIndexed tells the characters that make a segment a word from punctuation and plain symbols.
func isIndexed(r rune) bool {
	if r == 'ﾞ' || r == 'ﾟ' { // letters by category, but marks to the segmenter
		return false
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r >= 0xa9 && unicode.In(r, unicode.Nl, pictographs)
}
