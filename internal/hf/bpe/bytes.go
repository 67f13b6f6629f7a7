package bpe

import "unicode/utf8"

// A byte-level vocabulary spells each byte as a visible character: the visible ones of Latin-1 as themselves, and
// the other 68 as U+0100 onwards.
var byteRunes, runeBytes = func() (runes [256]rune, bytes [256 + 68]int16) {
	next := rune(256)
	for b := range rune(256) {
		runes[b] = b
		if b <= ' ' || b >= 0x7f && b <= 0xa0 || b == 0xad {
			runes[b], bytes[b] = next, none
			next++
		}
		bytes[runes[b]] = int16(b)
	}
	return runes, bytes
}()

func spellBytes(text string) string {
	spelt := make([]byte, 0, 2*len(text))
	for i := range len(text) {
		spelt = utf8.AppendRune(spelt, byteRunes[text[i]])
	}
	return string(spelt)
}

// appendUnspelt undoes spellBytes. A token with any other character is an added one, and stands for itself.
func appendUnspelt(dst []byte, token string) []byte {
	start := len(dst)
	for _, r := range token {
		if int(r) >= len(runeBytes) || runeBytes[r] == none {
			return append(dst[:start], token...)
		}
		dst = append(dst, byte(runeBytes[r]))
	}
	return dst
}
