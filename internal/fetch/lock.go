package fetch

import (
	"context"
	"fmt"
	"os"
	"time"
)

// Lock waits for an exclusive lock on a file, which it creates. Closing the file, or dying, releases it.
func Lock(ctx context.Context, path string) (*os.File, error) {
	for {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		locked, err := TryLock(f)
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
