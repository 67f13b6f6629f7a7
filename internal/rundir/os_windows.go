package rundir

import (
	"errors"
	"os"
)

func syncFile(path string) error {
	f, err := os.OpenFile(path, os.O_RDWR, 0) // Windows flushes only a handle that may write
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// syncDir does nothing: NTFS journals names itself.
func syncDir(string) error { return nil }
