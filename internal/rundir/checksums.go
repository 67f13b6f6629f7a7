package rundir

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const checksumsFile = "checksums.json"

// errDamaged marks a checkpoint whose files are not what was written, as opposed to one that cannot be read just now.
var errDamaged = errors.New("damaged checkpoint")

// checksum describes one file. CRC-32C runs at the speed of memory, and is there to catch accidents, not forgery.
type checksum struct {
	Size   int64  `json:"size"`
	CRC32C string `json:"crc32c"`
}

func sumFile(path string) (checksum, error) {
	f, err := os.Open(path)
	if err != nil {
		return checksum{}, err
	}
	defer f.Close()
	h := crc32.New(castagnoli)
	size, err := io.Copy(h, f)
	return checksum{size, fmt.Sprintf("%08x", h.Sum32())}, err
}

// writeChecksums records every file under dir.
func writeChecksums(dir string) error {
	sums := map[string]checksum{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			sums[name], err = sumFile(filepath.Join(dir, name))
		}
		return err
	})
	if err != nil {
		return err
	}
	return writeSynced(filepath.Join(dir, checksumsFile), indented(sums))
}

// verify checks the state file of the checkpoint in dir and, if all is set, its other files too.
func verify(dir string, all bool) error {
	damaged := func(name, cause string) error {
		return fmt.Errorf("%w: %s %s", errDamaged, filepath.Join(dir, name), cause)
	}
	data, err := os.ReadFile(filepath.Join(dir, checksumsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return damaged(checksumsFile, "is missing")
	} else if err != nil {
		return err
	}
	var sums map[string]checksum
	if err := json.Unmarshal(data, &sums); err != nil || sums[stateFile].Size == 0 {
		return damaged(checksumsFile, "is not a list of the checkpoint's files")
	}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		if !all && name != stateFile {
			continue
		}
		if _, err := filepath.Localize(name); err != nil {
			return damaged(checksumsFile, fmt.Sprintf("lists %q, which is not inside the checkpoint", name))
		}
		switch got, err := sumFile(filepath.Join(dir, name)); {
		case errors.Is(err, fs.ErrNotExist):
			return damaged(name, "is missing")
		case err != nil:
			return err
		case got.Size != sums[name].Size:
			return damaged(name, fmt.Sprintf("has %d bytes, not %d", got.Size, sums[name].Size))
		case got != sums[name]:
			return damaged(name, "does not match its checksum")
		}
	}
	return nil
}
