package hf

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// A model's folder in the cache holds:
//
//	blobs/ETAG              each file once, whichever commits have it
//	snapshots/COMMIT/NAME   links to the blobs
//	refs/REVISION           the commit that a branch or tag last stood for
//	.no_exist/COMMIT/NAME   empty, for files that the commit is known to lack

func (r *repo) folderName() string { return "models--" + strings.ReplaceAll(r.id, "/", "--") }

func (r *repo) path(parts ...string) string {
	return filepath.Join(r.hub.Cache, r.folderName(), filepath.Join(parts...))
}

func (r *repo) snapshot() string                 { return r.path("snapshots", r.commit) }
func (r *repo) absenceMarker(name string) string { return r.path(".no_exist", r.commit, name) }

// markAbsent only saves a request next time, so a cache that cannot be written is no error.
func (r *repo) markAbsent(name string) {
	marker := r.absenceMarker(name)
	if os.MkdirAll(filepath.Dir(marker), 0o777) == nil {
		_ = os.WriteFile(marker, nil, 0o666)
	}
}

// cachedCommit returns the commit that the cache has for the revision, or "".
func (r *repo) cachedCommit() string {
	commit := r.revision
	if saved, err := os.ReadFile(r.path("refs", r.revision)); err == nil {
		commit = strings.TrimSpace(string(saved))
	}
	if !commitHash.MatchString(commit) || !exists(r.path("snapshots", commit, configFile)) {
		return ""
	}
	return commit
}

func (r *repo) saveRef() error {
	if r.cachedCommit() == r.commit {
		return nil
	}
	ref := r.path("refs", r.revision)
	if err := os.MkdirAll(filepath.Dir(ref), 0o777); err != nil {
		return err
	}
	return writeFile(ref, []byte(r.commit))
}

// store puts a file into the snapshot, downloading its blob unless the cache has it.
func (r *repo) store(ctx context.Context, file remoteFile) error {
	blob, entry := r.path("blobs", file.etag), filepath.Join(r.snapshot(), file.name)
	lockPath := filepath.Join(r.hub.Cache, ".locks", r.folderName(), file.etag+".lock")
	for _, path := range []string{blob, entry, lockPath} {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
	}
	held, err := lock(ctx, lockPath)
	if err != nil {
		return err
	}
	defer held.Close()
	if info, err := os.Stat(blob); err != nil || file.size >= 0 && info.Size() != file.size {
		if err := r.download(ctx, file, blob); err != nil {
			return err
		}
	}
	return link(blob, entry)
}

// lock takes the lock that huggingface_hub takes for the same blob. Closing the file, or dying, releases it.
func lock(ctx context.Context, path string) (*os.File, error) {
	for {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		locked, err := tryLock(f)
		if locked && stillAt(f, path) {
			return f, nil
		}
		_ = f.Close()
		if err != nil {
			return nil, fmt.Errorf("locking %s: %w", path, err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// stillAt is false if the last holder removed the lock file after we opened it.
func stillAt(f *os.File, path string) bool {
	opened, _ := f.Stat()
	named, _ := os.Stat(path)
	return os.SameFile(opened, named)
}

// link makes entry a relative link to blob, or a copy where there are no links.
func link(blob, entry string) error {
	if exists(entry) {
		return nil
	}
	_ = os.Remove(entry) // a link whose blob has gone
	if target, err := filepath.Rel(filepath.Dir(entry), blob); err == nil && os.Symlink(target, entry) == nil {
		return nil
	}
	source, err := os.Open(blob)
	if err != nil {
		return err
	}
	defer source.Close()
	return writeWhole(entry, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}

var errDamaged = errors.New("the download is damaged")

// download fetches a blob, going on from whatever an earlier attempt left.
func (r *repo) download(ctx context.Context, file remoteFile, blob string) error {
	partial := blob + ".incomplete"
	f, err := os.OpenFile(partial, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	// A second round, from nothing, in case it was the earlier attempt's bytes that were bad.
	for range 2 {
		var furthest int64
		err = r.hub.retry(ctx, maxAttempts, func() (bool, error) {
			size, err := r.receive(ctx, file, f)
			advanced := size > furthest
			furthest = max(furthest, size)
			return advanced, err
		})
		if err == nil {
			err = verify(f, file)
		}
		if !errors.Is(err, errDamaged) || f.Truncate(0) != nil {
			break
		}
	}
	if err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(partial, blob)
}

// receive appends to f what it lacks of the file, and returns the size that f has reached.
func (r *repo) receive(ctx context.Context, file remoteFile, f *os.File) (int64, error) {
	done, err := f.Seek(0, io.SeekEnd)
	if err != nil || file.size >= 0 && done >= file.size {
		return done, err
	}
	if file.size < 0 {
		done = 0 // we could not tell a whole file from a part
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(r.hub.stall, func() { cancel(fmt.Errorf("nothing arrived for %v", r.hub.stall)) })
	defer watchdog.Stop()
	response, err := r.request(ctx, http.MethodGet, r.commit, file.name, done)
	if err != nil {
		return done, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusPartialContent {
		done = 0
		if err := f.Truncate(0); err != nil {
			return 0, err
		}
	}
	buffer := make([]byte, 1<<18)
	for {
		n, readErr := response.Body.Read(buffer)
		watchdog.Reset(r.hub.stall)
		if _, err := f.WriteAt(buffer[:n], done); err != nil {
			return done, err
		}
		done += int64(n)
		if r.hub.Progress != nil && n > 0 {
			r.hub.Progress(file.name, done, file.size)
		}
		switch {
		case file.size >= 0 && done > file.size, readErr == io.EOF && done >= file.size:
			return done, nil
		case readErr != nil:
			return done, transient{error: fmt.Errorf("the download broke off after %d bytes: %w", done, readErr)}
		}
	}
}

var sha256Hash = regexp.MustCompile(`^[0-9a-f]{64}$`)

// verify checks a download's size, and its content if the ETag is a hash, as it is on the hub.
func verify(f *os.File, file remoteFile) error {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var sum hash.Hash
	switch {
	case file.size >= 0 && size != file.size:
		return fmt.Errorf("%w: it has %d bytes and should have %d", errDamaged, size, file.size)
	case sha256Hash.MatchString(file.etag):
		sum = sha256.New()
	case commitHash.MatchString(file.etag):
		sum = sha1.New()
		_, _ = fmt.Fprintf(sum, "blob %d\x00", size)
	default:
		return nil
	}
	if _, err := io.Copy(sum, io.NewSectionReader(f, 0, size)); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != file.etag {
		return fmt.Errorf("%w: its hash is %s and should be %s", errDamaged, got, file.etag)
	}
	return nil
}
