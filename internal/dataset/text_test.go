package dataset

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"
	"unicode/utf8"
)

func saved(t *testing.T, data string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(data), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(data string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(data)) // a buffer cannot fail
	_ = z.Close()
	return b.String()
}

func asUTF16(order binary.AppendByteOrder, text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestReadTextHoweverSaved(t *testing.T) {
	const want = "café €5\n\nend\n"
	crlf := strings.ReplaceAll(want, "\n", "\r\n")
	for name, data := range map[string]string{
		"plain":            want,
		"BOM and CRLF":     "\ufeff" + crlf,
		"CR":               strings.ReplaceAll(want, "\n", "\r"),
		"Windows-1252":     "caf\xe9 \x805\n\nend\n",
		"one stray byte":   "caf\xe9 €5\n\nend\n",
		"UTF-16LE":         asUTF16(binary.LittleEndian, "\ufeff"+crlf),
		"UTF-16BE":         asUTF16(binary.BigEndian, "\ufeff"+want),
		"UTF-16LE, no BOM": asUTF16(binary.LittleEndian, want),
		"UTF-16BE, no BOM": asUTF16(binary.BigEndian, want),
		"gzipped UTF-16":   gzipped(asUTF16(binary.LittleEndian, "\ufeff"+crlf)),
		"two gzip members": gzipped(want[:4]) + gzipped(want[4:]),
	} {
		if got, err := ReadText(saved(t, data)); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestReadTextErrors(t *testing.T) {
	for data, want := range map[string]string{
		gzipped("some text")[:15]:             "cannot decompress",
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR": "not a text file",
		"\xff\xfea\x00b":                      "cut short",
	} {
		path := saved(t, data)
		_, err := ReadText(path)
		wantError(t, err, path+": ", want)
	}
	if _, err := ReadText(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestSizeLimitHoldsAfterDecompression(t *testing.T) {
	const limit = 1 << 20
	if _, err := readText(strings.NewReader(gzipped(strings.Repeat("a", limit))), limit); err != nil {
		t.Error(err)
	}
	_, err := readText(strings.NewReader(gzipped(strings.Repeat("a", limit+1))), limit)
	wantError(t, err, "limit of 1 MiB")
}

func FuzzDecodeText(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00"))
	f.Add([]byte("caf\xe9\r"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := readText(bytes.NewReader(data), 1<<20)
		if err != nil {
			return
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") {
			t.Fatalf("got %q", text)
		}
		if again, err := readText(iotest.OneByteReader(strings.NewReader(text)), 1<<22); again != text || err != nil {
			t.Fatalf("%q is read again as %q, %v", text, again, err)
		}
	})
}
