// Package dataset reads the files that users bring: text in any common encoding, tables of rows (JSON Lines, a JSON
// array or Parquet), and chats. Every error names the file, the place and the cause.
package dataset

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// maxBytes bounds a file that is read whole, so that a wrong path gives an error and does not exhaust memory.
const maxBytes = 512 << 20

// ReadText returns a text file as UTF-8 with "\n" line ends, however it was saved: gzipped or not; UTF-8, UTF-16 or
// Latin-1 (read as Windows-1252), with or without a byte order mark; with LF, CRLF or CR. A file of more than 512 MiB
// after decompression is refused.
func ReadText(path string) (string, error) {
	data, err := readBytes(path, maxBytes)
	if err != nil {
		return "", err
	}
	text, err := decodeText(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// readBytes returns a file's content, decompressed if it is gzip. It does not seek, so pipes work too.
func readBytes(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	defer f.Close()
	data, err := readAtMost(f, limit)
	if err != nil {
		return nil, fileError(path, err)
	}
	if !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return data, nil
	}
	z, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = readAtMost(z, limit)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot decompress: %w", path, err)
	}
	return data, nil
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

func decodeText(data []byte) (string, error) {
	if order, ok := utf16Order(data); ok {
		if len(data)%2 != 0 {
			return "", errors.New("not a text file, or UTF-16 that was cut short")
		}
		var err error
		if data, err = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(data); err != nil {
			return "", err
		}
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("not a text file (it holds zero bytes)")
	}
	text := strings.TrimLeft(toUTF8(data), "\ufeff")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), nil
}

// utf16Order recognises UTF-16 by its byte order mark, or else by the zero halves of its ASCII characters.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.BigEndian, true
	}
	head := data[:min(len(data), 1024)]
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

// toUTF8 reads each byte that is not part of valid UTF-8 as Windows-1252. Deciding byte by byte keeps one stray byte
// from garbling the rest of a UTF-8 file.
func toUTF8(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	var b strings.Builder
	b.Grow(len(data))
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		b.WriteRune(r)
		data = data[size:]
	}
	return b.String()
}
