package rundir

import (
	"fmt"
	"os"
	"path/filepath"

	"arlarena/internal/fetch"
)

// lock makes this process the only writer of dir until the file is closed. The system lets go of the lock when the
// process dies, so there is never a stale one.
func lock(dir string) (*os.File, error) {
	f, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	locked, err := fetch.TryLock(f)
	if locked {
		return f, nil
	}
	f.Close()
	if err == nil {
		return nil, fmt.Errorf("%s is in use: another process is writing to this run", dir)
	}
	return nil, fmt.Errorf("lock %s: %w", f.Name(), err)
}
