package dataset

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"
)

func parquetRows(path string, data io.ReaderAt, size int64, visit func(Row) error) error {
	var reader *parquet.Reader //nolint:staticcheck // the generic reader needs a Go type for the schema
	err := unpanicked(func() error {
		if err := checkParquet(data, size); err != nil {
			return err
		}
		file, err := parquet.OpenFile(data, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err == nil {
			reader = parquet.NewReader(file)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: the Parquet file is damaged or cut short: %w", path, err)
	}
	defer reader.Close()
	for n := int64(1); n <= reader.NumRows(); n++ {
		row := Row{Place: fmt.Sprintf("%s: row %d", path, n)}
		err := unpanicked(func() (err error) {
			values := map[string]any{}
			if err = reader.Read(&values); err == nil {
				row.JSON, err = appendJSON(nil, values, reader.Schema())
			}
			if len(row.JSON) > maxRow {
				return errLongRow
			}
			return err
		})
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return fmt.Errorf("%s: cannot read the Parquet data: %w", row.Place, err)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

// unpanicked turns a panic into an error: the library panics on some damaged files.
func unpanicked(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return f()
}

// appendJSON writes a value with the fields of each struct in the schema's order. Null fields are left out, because
// Parquet gives every row each field that any row has. NaN, which is how pandas says "missing", counts as null.
func appendJSON(out []byte, value any, node parquet.Node) (_ []byte, err error) {
	if len(out) > maxRow {
		return nil, errLongRow
	}
	switch v := value.(type) {
	case []any:
		if node.Leaf() {
			break // a column of the JSON type
		}
		out = append(out, '[')
		for _, item := range v {
			if out, err = appendJSON(separated(out), item, element(node)); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	case map[string]any:
		if node.Leaf() || wrapsRepeated(node) && node.Type().LogicalType() != nil {
			break // a column of the JSON type, or a map
		}
		out = append(out, '{')
		for _, field := range node.Fields() {
			if missing(v[field.Name()]) {
				continue
			}
			out = appendKey(out, field.Name())
			if out, err = appendJSON(out, v[field.Name()], field); err != nil {
				return nil, fmt.Errorf("%s: %w", field.Name(), err)
			}
		}
		return append(out, '}'), nil
	}
	if missing(value) {
		value = nil
	}
	buf := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buf)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(value)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

func missing(value any) bool {
	switch v := value.(type) {
	case float32:
		return math.IsNaN(float64(v))
	case float64:
		return math.IsNaN(v)
	}
	return value == nil
}

// wrapsRepeated reports whether a node has the shape of a list or a map: a group around one repeated field.
func wrapsRepeated(node parquet.Node) bool {
	return len(node.Fields()) == 1 && node.Fields()[0].Repeated()
}

// element returns the schema of a list's items. Old writers leave out one or both of the levels around it.
func element(list parquet.Node) parquet.Node {
	if list.Repeated() || !wrapsRepeated(list) {
		return list
	}
	repeated := list.Fields()[0]
	if len(repeated.Fields()) != 1 {
		return repeated
	}
	return repeated.Fields()[0]
}
