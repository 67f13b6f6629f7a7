package grader

import (
	"regexp"
	"strings"
)

var (
	endMarks    = []string{"</s>", "<|im_end|>", "<|endoftext|>", "[END]"}
	plainNumber = regexp.MustCompile(`-?\d*\.?\d+`)
)

// Extract returns the answer that a model's text gives, as it was written, or "" if there is none. The last box wins;
// without one, the text after "the answer is" does, and then the last number.
func Extract(text string) string {
	for _, mark := range endMarks {
		text, _, _ = strings.Cut(text, mark)
	}
	return strings.TrimSpace(locate(text))
}

func locate(text string) string {
	if _, rest, ok := strings.Cut(text, "final answer is $"); ok && strings.Contains(text, "$. I hope") {
		answer, _, _ := strings.Cut(rest, "$. I hope")
		return answer
	}
	if rest, ok := afterLast(text, "boxed"); ok {
		if inner, _, ok := braced(rest); ok {
			return inner
		}
		answer, _, _ := strings.Cut(rest, "$")
		return answer
	}
	for _, phrase := range []string{"he answer is", "final answer is"} {
		if rest, ok := afterLast(text, phrase); ok {
			return rest
		}
	}
	if _, rest, ok := strings.Cut(text, "答案是"); ok {
		paragraph, _, _ := strings.Cut(strings.TrimSpace(rest), "\n\n")
		return paragraph
	}
	if numbers := plainNumber.FindAllString(strings.ReplaceAll(text, ",", ""), -1); len(numbers) > 0 {
		return numbers[len(numbers)-1]
	}
	return ""
}

func afterLast(text, phrase string) (string, bool) {
	at := strings.LastIndex(text, phrase)
	if at < 0 {
		return "", false
	}
	return text[at+len(phrase):], true
}

// braced splits text that starts with a brace into the group's content and what follows it. A group that never closes
// runs to the end, and escaped braces do not count.
func braced(text string) (inner, rest string, ok bool) {
	if !strings.HasPrefix(text, "{") {
		return "", text, false
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return text[1:i], text[i+1:], true
			}
		}
	}
	return text[1:], "", true
}
