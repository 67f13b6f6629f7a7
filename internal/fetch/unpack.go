package fetch

import (
	"archive/tar"
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

const maxEntries = 100_000

// archive says how to unpack a zip file or a gzipped tar.
type archive struct {
	strip int   // leading folders to drop from each name
	limit int64 // on the bytes that come out
}

// unpack writes the plain files of an archive into dir, which it empties first. It refuses links, devices and names that
// lead outside, and gives no file the mode that the archive asks for.
func (a archive) unpack(ctx context.Context, source, dir string, progress func(done, total int64)) error {
	f, err := os.Open(source)
	if err != nil {
		return err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o777)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	u := &unpacker{archive: a, root: root}
	packed := &metered{ctx: ctx, file: f, size: size, progress: progress}
	if strings.HasSuffix(source, ".zip") {
		return u.zip(packed)
	}
	return u.tar(packed)
}

// metered reports how much of an archive has been read, and lets a context stop the reading.
type metered struct {
	ctx        context.Context
	file       io.ReaderAt
	done, size int64
	progress   func(done, total int64)
}

func (m *metered) ReadAt(p []byte, offset int64) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.file.ReadAt(p, offset)
	m.done = min(m.done+int64(n), m.size)
	m.progress(m.done, m.size)
	return n, err
}

type unpacker struct {
	archive
	root    *os.Root
	entries int
	written int64
}

func (u *unpacker) zip(packed *metered) error {
	reader, err := zip.NewReader(packed, packed.size)
	if err != nil {
		return err
	}
	for _, entry := range reader.File {
		content, err := entry.Open()
		if err == nil {
			err = errors.Join(u.write(entry.Name, entry.Mode(), content), content.Close())
		}
		if err != nil {
			return fmt.Errorf("%q: %w", entry.Name, err)
		}
	}
	return nil
}

func (u *unpacker) tar(packed *metered) error {
	plain, err := gzip.NewReader(io.NewSectionReader(packed, 0, packed.size))
	if err != nil {
		return err
	}
	for reader := tar.NewReader(plain); ; {
		entry, err := reader.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, io.LimitReader(plain, 1<<20)) // gzip's checksum comes after tar's padding
			return err
		}
		if err != nil {
			return err
		}
		mode := fs.ModeIrregular
		switch entry.Typeflag {
		case tar.TypeReg:
			mode = 0
		case tar.TypeDir, tar.TypeXGlobalHeader:
			mode = fs.ModeDir
		}
		if err := u.write(entry.Name, mode, reader); err != nil {
			return fmt.Errorf("%q: %w", entry.Name, err)
		}
	}
}

func (u *unpacker) write(name string, mode fs.FileMode, content io.Reader) error {
	switch u.entries++; {
	case u.entries > maxEntries:
		return fmt.Errorf("the archive has more than %d entries", maxEntries)
	case mode.IsDir():
		return nil // the files bring the folders that they need
	case !mode.IsRegular():
		return errors.New("it is a link or a device, and only plain files are unpacked")
	case !filepath.IsLocal(name) || strings.Contains(name, `\`):
		return errors.New("its name leads outside the folder")
	}
	parts := strings.Split(path.Clean(name), "/")
	name = filepath.Join(parts[min(u.strip, len(parts)-1):]...)
	if err := u.root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	f, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	n, err := io.Copy(f, io.LimitReader(content, u.limit-u.written+1))
	if u.written += n; u.written > u.limit {
		err = fmt.Errorf("the archive holds more than the limit of %d bytes", u.limit)
	}
	return errors.Join(err, f.Close())
}
