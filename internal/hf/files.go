package hf

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errLFSPointer = errors.New("this is a Git LFS pointer, not the file itself; run `git lfs pull` in its folder")

func isLFSPointer(start []byte) bool {
	return bytes.HasPrefix(start, []byte("version https://git-lfs"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// textLimit bounds a file that is read whole. Only two of them grow with the model.
func textLimit(path string) int64 {
	if name := filepath.Base(path); name == tokenizerFile || name == indexFile {
		return 128 << 20
	}
	return 16 << 20
}

func tooLarge(limit int64) error { return fmt.Errorf("larger than the limit of %d MiB", limit>>20) }

// readText returns a file as UTF-8, whichever byte order mark an editor gave it.
func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	limit := textLimit(path)
	if info, err := f.Stat(); err == nil && info.Size() > limit {
		return nil, fmt.Errorf("%s: %w", path, tooLarge(limit))
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1)) // a pipe or a device has no size
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s: %w", path, tooLarge(limit))
	}
	if isLFSPointer(data) {
		return nil, fmt.Errorf("%s: %w", path, errLFSPointer)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// ReadJSON decodes a JSON file of a model folder into v. Errors name the file and the line.
func ReadJSON(path string, v any) error {
	data, err := readText(path)
	if err != nil {
		return err
	}
	return locate(path, data, json.Unmarshal(data, v))
}

// locate prefixes an error about a JSON file with its path, and with the line if the error knows it.
func locate(path string, data []byte, err error) error {
	if err == nil {
		return nil
	}
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte{'\n'}) }
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: %w", path, line(e.Offset), err)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && e.Field != "" {
		return fmt.Errorf("%s: %s cannot be a JSON %s", path, e.Field, e.Value)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// writeWhole replaces path by what write produces, or leaves it as it was. If path is a link into the hub's cache,
// the link is replaced and the cache is not touched.
func writeWhole(path string, write func(io.Writer) error) error {
	temp := path + "." + rand.Text()[:8] + ".tmp"
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if err = write(f); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func writeFile(path string, data []byte) error {
	return writeWhole(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// indentedJSON encodes values that we built ourselves, and that therefore cannot fail to encode.
func indentedJSON(v any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return text.Bytes()
}
