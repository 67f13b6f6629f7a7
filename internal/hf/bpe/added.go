package bpe

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// AddedToken is a token that is found in the text before any splitting or merging.
type AddedToken struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	SingleWord bool   `json:"single_word"` // not next to a word character
	LStrip     bool   `json:"lstrip"`      // swallows the white space before it
	RStrip     bool   `json:"rstrip"`      // swallows the white space after it
	Normalized bool   `json:"normalized"`  // sought in the normalized text
	Special    bool   `json:"special"`
}

// matcher finds added tokens, leftmost and then longest, with a trie.
type matcher struct {
	roots [256]*node
	used  bool
}

type node struct {
	edges    []byte
	children []*node
	token    *AddedToken
}

func (n *node) child(b byte) *node {
	if i := bytes.IndexByte(n.edges, b); i >= 0 {
		return n.children[i]
	}
	return nil
}

func (m *matcher) insert(text string, id int32, t AddedToken) {
	if text == "" {
		return
	}
	if m.roots[text[0]] == nil {
		m.roots[text[0]] = new(node)
	}
	n := m.roots[text[0]]
	for _, b := range []byte(text[1:]) {
		next := n.child(b)
		if next == nil {
			next = new(node)
			n.edges, n.children = append(n.edges, b), append(n.children, next)
		}
		n = next
	}
	t.ID = id
	n.token, m.used = &t, true
}

func (m *matcher) remove(text string, id int32) {
	if text == "" {
		return
	}
	if n, length := m.longest(text); length == len(text) && n.token.ID == id {
		n.token = nil
	}
}

// longest returns the node and the length of the longest token that text starts with.
func (m *matcher) longest(text string) (best *node, length int) {
	n := m.roots[text[0]]
	for i := 1; n != nil; i++ {
		if n.token != nil {
			best, length = n, i
		}
		if i == len(text) || len(n.edges) == 0 {
			break
		}
		n = n.child(text[i])
	}
	return best, length
}

// cut appends the added tokens of text to s.ids, and calls plain for each stretch between them.
func (m *matcher) cut(s *scratch, text string, plain func(part string, first bool)) {
	done := 0
	for at := 0; m.used && at < len(text); {
		n, length := m.longest(text[at:])
		if n == nil {
			at++
			continue
		}
		t, start, end := n.token, at, at+length
		at = end
		if t.SingleWord && touchesWord(text[:start], text[end:]) {
			continue
		}
		if t.LStrip && done < start {
			start = done + len(strings.TrimRightFunc(text[done:start], unicode.IsSpace))
		}
		if t.RStrip {
			end = len(text) - len(strings.TrimLeftFunc(text[max(end, done):], unicode.IsSpace))
		}
		if done < start {
			plain(text[done:start], done == 0)
		}
		s.ids = append(s.ids, t.ID)
		done = end
	}
	if done < len(text) {
		plain(text[done:], done == 0)
	}
}

func touchesWord(before, after string) bool {
	left, _ := utf8.DecodeLastRuneInString(before)
	right, _ := utf8.DecodeRuneInString(after)
	return isWord(left) || isWord(right)
}

// isWord is \w in Rust's regular expressions.
func isWord(r rune) bool {
	return unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc, unicode.Other_Alphabetic, unicode.Join_Control)
}
