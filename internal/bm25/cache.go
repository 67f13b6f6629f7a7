package bm25

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// format changes with the layout of the file or the analyser's rules.
const format = "bm25 2"

// minCachedBytes is the size of sources from which reopening saves a noticeable time.
const minCachedBytes = 2 << 20

// A cache file is the records, the parts, and a footer: the size of each part, the stamp, and a checksum of all before.
const footerSize = partCount*8 + sha256.Size + 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var errCache = errors.New("the cache file cannot be used")

// Key says what an index is made from.
type Key struct {
	Name    string // starts the name of the cache file, such as "webshop"
	Version int    // raise it when the same files would give other texts, records or another summary
	Files   []string
}

// Open is [Build] with a cache under arlarena/index in the user's cache folder. It calls fill only if the cache has no
// sound index of the key's files as they are now. Where the cache cannot be written, for sources under 2 MiB, and for
// pipes, the index stays in memory. If the disk fills up midway, fill is called a second time and must start afresh.
func Open(ctx context.Context, key Key, fill func(*Builder) error) (*Index, error) {
	path, stamp, ok := key.locate()
	if !ok {
		return Build(ctx, fill)
	}
	if x, err := load(path, stamp); err == nil {
		return x, nil
	}
	x, err := buildFile(ctx, path, stamp, fill)
	if errors.Is(err, errCache) {
		return Build(ctx, fill)
	}
	return x, err
}

// locate names the cache file by the sources' paths, so that the index of an edited file replaces the old one. The
// stamp covers their sizes, times and first bytes.
func (k Key) locate() (path string, stamp []byte, ok bool) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", nil, false
	}
	name, state := sha256.New(), sha256.New()
	fmt.Fprintln(state, format, k.Version)
	var total int64
	for _, file := range k.Files {
		abs, err := filepath.Abs(file)
		if err != nil {
			return "", nil, false
		}
		info, err := os.Stat(abs)
		if err != nil || !info.Mode().IsRegular() || copyHead(state, abs) != nil {
			return "", nil, false
		}
		total += info.Size()
		fmt.Fprintf(name, "%q", abs)
		fmt.Fprintln(state, info.Size(), info.ModTime().UnixNano())
	}
	path = filepath.Join(dir, "arlarena", "index", fmt.Sprintf("%s-%x.bm25", k.Name, name.Sum(nil)[:8]))
	return path, state.Sum(nil), total >= minCachedBytes
}

func copyHead(dst io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(dst, io.LimitReader(f, 1<<16))
	return err
}

func buildFile(ctx context.Context, path string, stamp []byte, fill func(*Builder) error) (*Index, error) {
	temp, err := createBeside(path)
	if err != nil {
		return nil, errCache
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	sum := crc32.New(castagnoli)
	out := bufio.NewWriterSize(io.MultiWriter(temp, sum), 1<<20)
	w := newBuilder(ctx, out)
	if err = fill(w); w.failed != nil {
		return nil, errCache
	}
	if err != nil {
		return nil, err
	}
	x := w.finish()
	var footer []byte
	for _, part := range x.parts {
		_, _ = out.Write(part) // Flush reports it
		footer = le.AppendUint64(footer, uint64(len(part)))
	}
	_, _ = out.Write(append(footer, stamp...))
	if err = out.Flush(); err == nil {
		_, err = temp.Write(le.AppendUint32(nil, sum.Sum32()))
	}
	// No sync: a file that a crash leaves incomplete fails its checksum.
	if err != nil || temp.Close() != nil || os.Rename(temp.Name(), path) != nil {
		return nil, errCache
	}
	f, _, _, err := openStamped(path, stamp)
	if err != nil {
		return nil, errCache
	}
	x.records = f
	return x, nil
}

// createBeside also removes what killed processes have left.
func createBeside(path string) (*os.File, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasSuffix(entry.Name(), ".partial") && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return os.CreateTemp(dir, filepath.Base(path)+".*.partial")
}

// openStamped opens a cache file if it was made from the sources that the stamp describes.
func openStamped(path string, stamp []byte) (f *os.File, size int64, footer []byte, err error) {
	if f, err = os.Open(path); err != nil {
		return nil, 0, nil, err
	}
	footer = make([]byte, footerSize)
	if size, err = f.Seek(0, io.SeekEnd); err == nil {
		_, err = f.ReadAt(footer, size-footerSize)
	}
	if err != nil || string(footer[partCount*8:footerSize-4]) != string(stamp) {
		f.Close()
		return nil, 0, nil, errCache
	}
	return f, size, footer, nil
}

func load(path string, stamp []byte) (*Index, error) {
	f, size, footer, err := openStamped(path, stamp)
	if err != nil {
		return nil, err
	}
	x := &Index{records: f}
	if err := x.readParts(size, footer); err != nil {
		f.Close()
		return nil, err
	}
	x.setDamping()
	return x, nil
}

// readParts passes the whole file through the checksum, and keeps all but the records.
func (x *Index) readParts(size int64, footer []byte) error {
	records := size - footerSize
	for i := range x.parts {
		n := le.Uint64(footer[i*8:])
		if n > uint64(records) {
			return errCache
		}
		records -= int64(n)
	}
	sum := crc32.New(castagnoli)
	in := io.TeeReader(io.NewSectionReader(x.records, records, size-records), sum)
	if _, err := io.CopyBuffer(sum, io.NewSectionReader(x.records, 0, records), make([]byte, 1<<18)); err != nil {
		return err
	}
	for i := range x.parts {
		x.parts[i] = make([]byte, le.Uint64(footer[i*8:]))
		if _, err := io.ReadFull(in, x.parts[i]); err != nil {
			return err
		}
	}
	sum.Write(footer[:footerSize-4])
	if sum.Sum32() != le.Uint32(footer[footerSize-4:]) {
		return errCache
	}
	return nil
}
