package dataset

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Row is one record of a table.
type Row struct {
	Place string          // "file:line", or "file: row N" (from 1) where lines cannot tell
	JSON  json.RawMessage // an object, with its keys in the file's order
}

// ReadRows calls visit on each row of a JSON Lines file, a JSON array or a Parquet file, in order. The content decides
// the format, whatever the name; the encodings and the size limit are those of [ReadText]. An error from visit ends the
// reading, and is returned with the row's place in front.
func ReadRows(path string, visit func(Row) error) error {
	data, err := readBytes(path, maxBytes)
	if err != nil {
		return err
	}
	return visitRows(path, data, visit)
}

func visitRows(path string, data []byte, visit func(Row) error) error {
	placed := func(row Row) error {
		if err := visit(row); err != nil {
			return fmt.Errorf("%s: %w", row.Place, err)
		}
		return nil
	}
	if bytes.HasPrefix(data, []byte("PAR1")) {
		return parquetRows(path, data, placed)
	}
	text, err := decodeText(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if strings.HasPrefix(text, "version https://git-lfs") {
		return fmt.Errorf("%s: this is a Git LFS pointer, not the data; run git lfs pull", path)
	}
	return (&jsonRows{path: path, rest: text, line: 1}).each(placed)
}

// jsonRows reads objects that follow one another or sit in an array. An object may span lines.
type jsonRows struct {
	path string
	rest string
	line int // of the start of rest
}

func (r *jsonRows) each(visit func(Row) error) error {
	r.skipBlanks()
	inArray := r.take("[")
	for n, lastLine := 1, 0; ; n++ {
		if inArray && r.take("]") {
			if r.rest != "" {
				return fmt.Errorf("%s:%d: text follows the end of the JSON array", r.path, r.line)
			}
			return nil
		}
		if r.rest == "" {
			if inArray {
				return fmt.Errorf("%s:%d: the JSON array is never closed", r.path, r.line)
			}
			return nil
		}
		row := Row{Place: fmt.Sprintf("%s:%d", r.path, r.line)}
		if inArray && r.line == lastLine {
			row.Place = fmt.Sprintf("%s: row %d", r.path, n)
		}
		lastLine = r.line
		var err error
		if row.JSON, err = r.object(); err != nil {
			return fmt.Errorf("%s: %w", row.Place, err)
		}
		if err := visit(row); err != nil {
			return err
		}
		r.take(",")
	}
}

func (r *jsonRows) object() (json.RawMessage, error) {
	if r.rest[0] != '{' {
		line, _, _ := strings.Cut(r.rest, "\n")
		return nil, fmt.Errorf("want a JSON object, found %.40q", line)
	}
	var raw json.RawMessage
	err := json.NewDecoder(strings.NewReader(r.rest)).Decode(&raw)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("bad JSON: the row is never closed")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if later := strings.Count(r.rest[:syntax.Offset-1], "\n"); later > 0 {
			return nil, fmt.Errorf("bad JSON in the row that starts here: on line %d, %w", r.line+later, err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("bad JSON: %w", err)
	}
	r.skip(len(raw))
	r.skipBlanks()
	return raw, nil
}

func (r *jsonRows) skip(n int) {
	r.line += strings.Count(r.rest[:n], "\n")
	r.rest = r.rest[n:]
}

// skipBlanks passes byte order marks too: joining files with cat leaves them between rows.
func (r *jsonRows) skipBlanks() {
	after := strings.TrimLeftFunc(r.rest, func(c rune) bool { return unicode.IsSpace(c) || c == '\ufeff' })
	r.skip(len(r.rest) - len(after))
}

// take passes a token, and the blanks after it, if it comes next.
func (r *jsonRows) take(token string) bool {
	if !strings.HasPrefix(r.rest, token) {
		return false
	}
	r.skip(len(token))
	r.skipBlanks()
	return true
}
