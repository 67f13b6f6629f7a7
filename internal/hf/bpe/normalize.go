package bpe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

func newNormalizers(spec *Step) ([]func(string) string, error) {
	var normalizers []func(string) string
	for _, step := range spec.flatten() {
		switch step.Type {
		case "NFC":
			normalizers = append(normalizers, nfc)
		case "Prepend":
			normalizers = append(normalizers, func(text string) string {
				if text == "" {
					return ""
				}
				return step.Prepend + text
			})
		case "Replace":
			replace, err := newReplace(step)
			if err != nil {
				return nil, err
			}
			normalizers = append(normalizers, replace)
		default:
			return nil, fmt.Errorf("the %s normalizer is not supported", step.Type)
		}
	}
	return normalizers, nil
}

func newReplace(step *Step) (func(string) string, error) {
	if step.Pattern.String == "" {
		return nil, errors.New("a Replace step is supported only with a String pattern")
	}
	return func(text string) string { return strings.ReplaceAll(text, step.Pattern.String, step.Content) }, nil
}

func nfc(text string) string {
	composed := norm.NFC.String(text)
	// Package norm breaks a run of more than 30 marks with a joiner, which plain NFC does not.
	if strings.Count(composed, norm.GraphemeJoiner) == strings.Count(text, norm.GraphemeJoiner) {
		return composed
	}
	return unboundedNFC(text)
}

// unboundedNFC follows Unicode's definition step by step: decompose, order the marks, compose.
func unboundedNFC(text string) string {
	class := func(r rune) uint8 { return norm.NFD.PropertiesString(string(r)).CCC() }
	var runes []rune
	for _, r := range text {
		runes = append(runes, []rune(norm.NFD.String(string(r)))...)
	}
	for start := 0; start < len(runes); start++ {
		end := start
		for end < len(runes) && class(runes[end]) != 0 {
			end++
		}
		slices.SortStableFunc(runes[start:end], func(a, b rune) int { return cmp.Compare(class(a), class(b)) })
		start = end
	}
	out, starter := runes[:0], none
	for _, r := range runes {
		if last := len(out) - 1; starter != none && (starter == last || class(out[last]) < class(r)) {
			pair := norm.NFC.String(string([]rune{out[starter], r}))
			if composed, size := utf8.DecodeRuneInString(pair); size == len(pair) {
				out[starter] = composed
				continue
			}
		}
		if class(r) == 0 {
			starter = len(out)
		}
		out = append(out, r)
	}
	return string(out)
}
