package bpe

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A decoder rewrites the tokens of a text, in place. None makes the list longer.
type decoder func(parts []string) []string

func newDecoders(spec *Step) ([]decoder, error) {
	if spec == nil {
		return nil, errors.New("a tokenizer with no decoder is not supported")
	}
	var decoders []decoder
	for _, step := range spec.flatten() {
		d, err := newDecoder(step)
		if err != nil {
			return nil, err
		}
		decoders = append(decoders, d)
	}
	return decoders, nil
}

func newDecoder(step *Step) (decoder, error) {
	switch step.Type {
	case "ByteLevel":
		return decodeByteLevel, nil
	case "ByteFallback":
		return decodeByteFallback, nil
	case "Fuse":
		return func(parts []string) []string { return append(parts[:0], join(parts)) }, nil
	case "Replace":
		replace, err := newReplace(step)
		return eachPart(func(_ int, part string) string { return replace(part) }), err
	case "Strip":
		return eachPart(func(_ int, part string) string {
			for range min(step.Start, len(part)) {
				part = strings.TrimPrefix(part, step.Content)
			}
			for range min(step.Stop, len(part)) {
				part = strings.TrimSuffix(part, step.Content)
			}
			return part
		}), nil
	case "Metaspace":
		scheme, err := step.prependScheme()
		return eachPart(func(i int, part string) string {
			if i == 0 && scheme != "never" {
				return strings.ReplaceAll(part, step.Replacement, "")
			}
			return strings.ReplaceAll(part, step.Replacement, " ")
		}), err
	}
	return nil, fmt.Errorf("the %s decoder is not supported", step.Type)
}

func join(parts []string) string { return strings.Join(parts, "") }

func eachPart(change func(i int, part string) string) decoder {
	return func(parts []string) []string {
		for i, part := range parts {
			parts[i] = change(i, part)
		}
		return parts
	}
}

func decodeByteLevel(parts []string) []string {
	text := make([]byte, 0, 4*len(parts))
	for _, part := range parts {
		text = appendUnspelt(text, part)
	}
	return append(parts[:0], validUTF8(string(text)))
}

// decodeByteFallback joins each run of byte tokens. If the run is not UTF-8, every byte of it becomes U+FFFD.
func decodeByteFallback(parts []string) []string {
	out := parts[:0]
	var run []byte
	flush := func() {
		if !utf8.Valid(run) {
			for range run {
				out = append(out, "\uFFFD")
			}
		} else if len(run) > 0 {
			out = append(out, string(run))
		}
		run = run[:0]
	}
	for _, part := range parts {
		if b, ok := fallbackByte(part); ok {
			run = append(run, b)
			continue
		}
		flush()
		out = append(out, part)
	}
	flush()
	return out
}

func fallbackByte(token string) (byte, bool) {
	if len(token) != len("<0x00>") || token[:3] != "<0x" || token[5] != '>' {
		return 0, false
	}
	b, err := strconv.ParseUint(token[3:5], 16, 8)
	return byte(b), err == nil
}
