package searchqa

import (
	"regexp"
	"strings"
	"unicode"
)

// action is a search or an answer, or neither if tag is empty.
type action struct{ tag, content string }

func (a action) String() string {
	if a.tag == "" {
		return ""
	}
	return "<" + a.tag + ">" + a.content + "</" + a.tag + ">"
}

// blocks are in order of precedence.
var blocks = []struct {
	tag     string
	pattern *regexp.Regexp
}{
	{"search", regexp.MustCompile(`(?is)<search>(.*?)</search>`)},
	{"answer", regexp.MustCompile(`(?is)<answer>(.*?)</answer>`)},
}

var (
	openingTag  = regexp.MustCompile(`(?i)<(?:search|answer)>`)
	answerBlock = regexp.MustCompile(`(?s)<answer>(.*?)</answer>`)
)

// readReply finds a reply's action. The reply is valid if it has one, and no other opening tag.
func readReply(reply string) (a action, valid bool) {
	kept := reply
	for _, end := range []string{"</search>", "</answer>"} {
		if i := strings.Index(reply, end); i >= 0 {
			kept = reply[:i+len(end)]
			break
		}
	}
	for _, b := range blocks {
		if m := b.pattern.FindStringSubmatch(kept); m != nil {
			return action{b.tag, trim(m[1])}, len(openingTag.FindAllStringIndex(reply, 2)) == 1
		}
	}
	return action{}, false
}

func lastAnswer(text string) (answer string, ok bool) {
	all := answerBlock.FindAllStringSubmatch(text, -1)
	if all == nil {
		return "", false
	}
	return all[len(all)-1][1], true
}

// isSpace is Python's, which also counts the four ASCII separators.
func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

func trim(text string) string { return strings.TrimFunc(text, isSpace) }
