// Package dataset reads the files that users bring: text in any common encoding, tables of rows (JSON Lines, JSON, CSV,
// TSV or Parquet), tasks with their splits, and chats. Every error names the file, the place and the cause.
package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxWhole bounds a file that is read whole, so that a wrong path gives an error and does not exhaust memory.
	maxWhole = 512 << 20
	// window is the size of the buffers, and so how far ahead one can look to tell a format.
	window = 64 << 10
)

// ReadText returns a text file as UTF-8 with "\n" line ends, however it was saved: gzipped or not; UTF-8, UTF-16 or
// Latin-1 (read as Windows-1252), with or without a byte order mark; with LF, CRLF or CR. A file of more than 512 MiB
// after decompression is refused.
func ReadText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", fileError(path, err)
	}
	defer f.Close()
	text, err := readText(f, maxWhole)
	if err != nil {
		return "", fileError(path, err)
	}
	return text, nil
}

func readText(r io.Reader, limit int64) (string, error) {
	data, err := decompressed(r)
	if err != nil {
		return "", err
	}
	text, err := readAtMost(decoded(data), limit)
	return strings.TrimLeft(string(text), "\ufeff"), err
}

// decompressed undoes gzip, if it is there. It does not seek, so pipes work too.
func decompressed(r io.Reader) (*bufio.Reader, error) {
	data := bufio.NewReaderSize(r, window)
	head, err := data.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(head) != "\x1f\x8b" {
		return data, nil
	}
	z, err := gzip.NewReader(data)
	if err != nil {
		return nil, gzipError(err)
	}
	return bufio.NewReaderSize(gunzip{z}, window), nil
}

type gunzip struct{ io.Reader }

func (g gunzip) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = gzipError(err)
	}
	return n, err
}

func gzipError(err error) error {
	return fmt.Errorf("cannot decompress; the file is damaged or cut short: %w", err)
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}

// fileError puts the path first and leaves out the name of the system call.
func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// decoded gives UTF-8 with "\n" line ends.
func decoded(data *bufio.Reader) io.Reader {
	head, _ := data.Peek(1024) // an error comes again when it is reached
	if order, ok := utf16Order(head); ok {
		return transform.NewReader(data, transform.Chain(wholeUnits{}, unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder(), plainText{}))
	}
	return transform.NewReader(data, plainText{})
}

// utf16Order recognises UTF-16 by its byte order mark, or else by the zero halves of its ASCII characters.
func utf16Order(head []byte) (unicode.Endianness, bool) {
	switch {
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(head, []byte{0xfe, 0xff}):
		return unicode.BigEndian, true
	}
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	if zeros[0] > zeros[1] {
		return unicode.BigEndian, zeros[0]-zeros[1] > len(head)/8
	}
	return unicode.LittleEndian, zeros[1]-zeros[0] > len(head)/8
}

// wholeUnits refuses an odd number of bytes, for which the UTF-16 decoder would make up a character.
type wholeUnits struct{ transform.NopResetter }

func (wholeUnits) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	n := copy(dst, src) &^ 1
	switch {
	case len(src)-n > 1:
		err = transform.ErrShortDst
	case n < len(src) && atEOF:
		err = errors.New("not a text file, or UTF-16 that was cut short")
	case n < len(src):
		err = transform.ErrShortSrc
	}
	return n, n, err
}

// plainText mends line ends, and reads each byte that is not part of valid UTF-8 as Windows-1252. Deciding byte by byte
// keeps one stray byte from garbling the rest of a UTF-8 file.
type plainText struct{ transform.NopResetter }

func (plainText) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		if c := src[read]; c < utf8.RuneSelf && c != '\r' && c != 0 {
			dst[written] = c
			written, read = written+1, read+1
			continue
		}
		rest := src[read:]
		r, size := utf8.DecodeRune(rest)
		switch {
		case r == 0:
			return written, read, errors.New("not a text file (it holds zero bytes)")
		case !atEOF && (!utf8.FullRune(rest) || string(rest) == "\r"):
			return written, read, transform.ErrShortSrc
		case bytes.HasPrefix(rest, []byte("\r\n")):
			r, size = '\n', 2
		case r == '\r':
			r = '\n'
		case r == utf8.RuneError && size == 1:
			r = charmap.Windows1252.DecodeByte(rest[0])
		}
		written, read = written+utf8.EncodeRune(dst[written:], r), read+size
	}
	return written, read, nil
}
