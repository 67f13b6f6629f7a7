package dataset

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxCells is well above the 16,384 columns of a spreadsheet.
const maxCells = 100_000

// records cuts CSV text into cells. encoding/csv either refuses the quotes that people type, as in
//
//	"Hamlet" is by whom?,Shakespeare
//
// or, with LazyQuotes, silently joins the rows after them into one cell. Here such quotes are text.
type records struct {
	text      *bufio.Reader
	separator byte
	line      int // lines read so far
}

// nextLine returns io.EOF only when there is no more text.
func (r *records) nextLine() (string, error) {
	var line []byte
	for len(line) <= maxRow {
		part, err := r.text.ReadSlice('\n')
		line = append(line, part...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if errors.Is(err, io.EOF) && len(line) > 0 {
			err = nil
		}
		r.line++
		return strings.TrimSuffix(string(line), "\n"), err
	}
	return "", errLongRow
}

// next reads a record. Cells lose the white space around them, except within quotes.
func (r *records) next() (cells []string, err error) {
	rest, err := r.nextLine()
	if err != nil {
		return nil, err
	}
	rest = strings.TrimLeft(rest, "\ufeff")
	for more, size := true, 0; more; {
		var cell string
		quoted := false
		if inside, ok := strings.CutPrefix(r.unpadded(rest), `"`); ok {
			var after string
			if cell, after, quoted, err = r.quoted(inside); err != nil {
				return nil, err
			}
			if quoted {
				_, rest, more = strings.Cut(after, string(r.separator))
			}
		}
		if !quoted {
			cell, rest, more = strings.Cut(rest, string(r.separator))
			cell = strings.TrimSpace(cell)
		}
		if size += len(cell); size > maxRow {
			return nil, errLongRow
		}
		if cells = append(cells, cell); len(cells) > maxCells {
			return nil, fmt.Errorf("the row has more cells than the limit of %d", maxCells)
		}
	}
	return cells, nil
}

func (r *records) unpadded(text string) string {
	return strings.TrimLeftFunc(text, func(c rune) bool { return (c == ' ' || c == '\t') && c != rune(r.separator) })
}

// quoted reads on from an opening quote. It returns false if that quote turns out to be part of the text.
func (r *records) quoted(rest string) (cell, after string, ok bool, err error) {
	var b strings.Builder
	for start := r.line; b.Len() <= maxRow; {
		part, after, found := strings.Cut(rest, `"`)
		b.WriteString(part)
		switch end := r.unpadded(after); {
		case !found:
			b.WriteByte('\n')
			if rest, err = r.nextLine(); errors.Is(err, io.EOF) {
				err = errors.New("a double quote is never closed")
			}
			if err != nil {
				return "", "", false, err
			}
		case strings.HasPrefix(after, `"`):
			b.WriteByte('"')
			rest = after[1:]
		case end == "" || end[0] == r.separator:
			return b.String(), end, true, nil
		case strings.HasSuffix(part, `\`):
			return "", "", false, errors.New(`a quoted cell has \"; CSV writes a double quote as ""`)
		case r.line > start:
			return "", "", false, fmt.Errorf("a double quote is not closed before the next one, on line %d", r.line)
		default:
			return "", "", false, nil
		}
	}
	return "", "", false, errLongRow
}
