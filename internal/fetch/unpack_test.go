package fetch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type entry struct {
	name, content string
	mode          fs.FileMode
}

// Writing to memory does not fail.
func zipped(entries ...entry) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate}
		header.SetMode(e.mode | 0o755)
		f, _ := w.CreateHeader(header)
		_, _ = f.Write([]byte(e.content))
	}
	_ = w.Close()
	return b.Bytes()
}

func tarred(entries ...entry) []byte {
	var b bytes.Buffer
	packed := gzip.NewWriter(&b)
	w := tar.NewWriter(packed)
	for _, e := range entries {
		kind := map[fs.FileMode]byte{0: tar.TypeReg, fs.ModeDir: tar.TypeDir, fs.ModeSymlink: tar.TypeSymlink, fs.ModeIrregular: tar.TypeLink}[e.mode]
		_ = w.WriteHeader(&tar.Header{Name: e.name, Typeflag: kind, Size: int64(len(e.content)), Mode: 0o755})
		_, _ = w.Write([]byte(e.content))
	}
	_, _ = w.Close(), packed.Close()
	return b.Bytes()
}

var formats = map[string]func(...entry) []byte{"set.zip": zipped, "set.tar.gz": tarred}

func packedSet(name string) Set {
	return Set{Name: "sums", Path: "data/train.jsonl", Files: []File{{Name: name, archive: &archive{strip: 1, limit: 100_000}}}}
}

var good = entry{name: "top/data/train.jsonl", content: string(payload)}

func TestUnpack(t *testing.T) {
	for name, pack := range formats {
		m := newMirror(t, pack(entry{name: "top/", mode: fs.ModeDir}, good))
		put(t, filepath.Join(m.Dir, "sums.partial/unpacked/data/train.jsonl"), []byte("left by a run that was killed"))
		m.wantPayload(t, packedSet(name))
		if info, err := os.Stat(filepath.Join(m.Dir, "sums/data/train.jsonl")); err != nil || info.Mode()&0o111 != 0 {
			t.Errorf("%s: the file is executable, or %v", name, err)
		}
	}
}

func TestCorpusIsATar(t *testing.T) {
	set := Find("search-corpus")[0]
	file := set.Files[0]
	set.Files = []File{{Name: file.Name, archive: file.archive}}
	member := entry{name: "data00/jiajie_jin/flashrag_indexes/wiki_dpr_100w/wiki_dump.jsonl", content: string(payload)}
	newMirror(t, tarred(member)).wantPayload(t, set)
}

func TestUnsafeArchives(t *testing.T) {
	for name, pack := range formats {
		for _, c := range []struct {
			entry
			want string
		}{
			{entry{name: "top/../../escaped"}, "leads outside"},
			{entry{name: filepath.ToSlash(filepath.Join(t.TempDir(), "escaped"))}, "leads outside"},
			{entry{name: `top\..\..\escaped`}, "leads outside"},
			{entry{name: "top/link", mode: fs.ModeSymlink}, "is a link"},
			{entry{name: "top/bomb", content: strings.Repeat("0", 90_000)}, "more than the limit"},
			{good, "exists"},
		} {
			newMirror(t, pack(good, c.entry)).wantError(t, packedSet(name), c.want)
		}
		newMirror(t, pack(entry{name: "top/other"})).wantError(t, packedSet(name), "has no data/train.jsonl")
		whole := pack(good)
		newMirror(t, whole[:len(whole)-4]).wantError(t, packedSet(name), "unpacking")
	}
	newMirror(t, tarred(entry{name: "top/hard", mode: fs.ModeIrregular})).wantError(t, packedSet("set.tar.gz"), "is a link")
}

func TestTooManyEntries(t *testing.T) {
	u := unpacker{entries: maxEntries - 1}
	if u.write("a", fs.ModeDir, nil) != nil || u.write("b", fs.ModeDir, nil) == nil {
		t.Error("the limit is not where it should be")
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add("top/a", "top/../../b", true)
	f.Add("./a/b", "a/b/c", false)
	f.Fuzz(func(t *testing.T, first, second string, asZip bool) {
		dir, name := t.TempDir(), "set.tar.gz"
		if asZip {
			name = "set.zip"
		}
		if len(first)+len(second) > 1000 || strings.HasPrefix(first, "/") || strings.HasPrefix(second, "/") ||
			strings.Count(first+second, "..") > 2 {
			t.Skip("a fault would write outside the test's folder")
		}
		out := filepath.Join(dir, "a", "b", "out")
		put(t, filepath.Join(dir, "a", "b", name), formats[name](entry{name: first}, entry{name: second}))
		_ = archive{strip: 1, limit: 10}.unpack(t.Context(), filepath.Join(dir, "a", "b", name), out, func(int64, int64) {})
		for folder, want := range map[string]int{dir: 1, filepath.Join(dir, "a"): 1, filepath.Dir(out): 2} {
			if entries, _ := os.ReadDir(folder); len(entries) != want {
				t.Errorf("%s holds %v", folder, entries)
			}
		}
	})
}
