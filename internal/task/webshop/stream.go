package webshop

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The largest product of the official small set has 17 kB.
const (
	maxEntryBytes = 16 << 20
	maxDepth      = 100
	maxEntries    = 20_000_000
)

// readEntries calls visit on each entry of a file that is one JSON array or object, as opener says. The entry of an
// object is its key, the colon and its value. The official files run to gigabytes, so only one entry is held at a time.
func readEntries(ctx context.Context, path string, opener byte, visit func(entry []byte) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := splitEntries(ctx, f, opener, visit); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func splitEntries(ctx context.Context, file io.Reader, opener byte, visit func(entry []byte) error) error {
	in, err := plainText(file)
	if err != nil {
		return fmt.Errorf("cannot decompress: %w", err)
	}
	s := splitter{in: in, line: 1}
	if err := s.expect(opener); err != nil {
		return err
	}
	for n, more := 1, true; more; n++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		_, _ = s.peek() // next meets the same error
		line := s.line
		more, err = s.next(opener + 2) // ] follows [ by two in ASCII, as } does {
		switch {
		case err != nil:
		case n > maxEntries:
			err = fmt.Errorf("more than the limit of %d entries", maxEntries)
		case len(s.entry) == 0 && more:
			err = errors.New("bad JSON: nothing before a comma")
		case len(s.entry) > 0:
			err = visit(asUTF8(s.entry))
		}
		if err != nil {
			return fmt.Errorf("entry %d (line %d): %w", n, line, err)
		}
	}
	if _, err = s.peek(); err == nil {
		return fmt.Errorf("line %d: text follows the end of the JSON", s.line)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// plainText undoes gzip, and takes UTF-16 or a byte order mark out of the way.
func plainText(file io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReader(file)
	var text io.Reader = in
	if magic, _ := in.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if text, err = gzip.NewReader(in); err != nil {
			return nil, err
		}
	}
	return bufio.NewReaderSize(transform.NewReader(text, unicode.BOMOverride(transform.Nop)), 1<<16), nil
}

func asUTF8(entry []byte) []byte {
	if !utf8.Valid(entry) {
		entry, _ = charmap.Windows1252.NewDecoder().Bytes(entry) // every byte has a meaning
	}
	return entry
}

// splitter finds where entries end, and leaves their syntax to the JSON decoder.
type splitter struct {
	in    *bufio.Reader
	line  int
	entry []byte
}

// peek passes white space and returns the next byte, still unread.
func (s *splitter) peek() (byte, error) {
	for range maxEntryBytes {
		c, err := s.in.ReadByte()
		if err != nil {
			return 0, err
		}
		if c == '\n' {
			s.line++
		} else if c != ' ' && c != '\t' && c != '\r' {
			return c, s.in.UnreadByte()
		}
	}
	return ' ', nil
}

func (s *splitter) expect(opener byte) error {
	c, err := s.peek()
	head, _ := s.in.Peek(40)
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("the file is empty")
	case err != nil:
		return err
	case bytes.HasPrefix(head, []byte("version https://git-lfs")):
		return errors.New("this is a Git LFS pointer, not the data; run git lfs pull")
	case c != opener:
		return fmt.Errorf("line %d: want JSON that starts with %c, found %q", s.line, opener, head)
	}
	_, err = s.in.Discard(1)
	return err
}

// next reads an entry and the comma or bracket after it.
func (s *splitter) next(closer byte) (more bool, err error) {
	s.entry = s.entry[:0]
	for depth := 0; err == nil && len(s.entry) <= maxEntryBytes; {
		var c byte
		if c, err = s.in.ReadByte(); err != nil {
			break
		}
		if depth == 0 && (c == ',' || c == closer) {
			return c == ',', nil
		}
		s.entry = append(s.entry, c)
		switch c {
		case '"':
			err = s.restOfString()
		case '\n':
			s.line++
		case '[', '{':
			if depth++; depth > maxDepth {
				return false, fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
			}
		case ']', '}':
			if depth--; depth < 0 {
				return false, fmt.Errorf("bad JSON: %c closes nothing", c)
			}
		case 'N':
			if before, ok := bytes.CutSuffix(s.entry, []byte("NaN")); ok { // as Python writes a missing number
				s.entry = append(s.entry[:len(before)], "null"...)
			}
		}
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the file ends too soon; was the download cut short?")
	case err == nil:
		err = fmt.Errorf("larger than the limit of %d MiB", maxEntryBytes>>20)
	}
	return false, err
}

func (s *splitter) restOfString() error {
	for len(s.entry) <= maxEntryBytes {
		part, err := s.in.ReadSlice('"')
		s.entry = append(s.entry, part...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			return err
		}
		text := s.entry[:len(s.entry)-1]
		if backslashes := len(text) - len(bytes.TrimRight(text, `\`)); backslashes%2 == 0 {
			break
		}
	}
	return nil
}
