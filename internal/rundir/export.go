package rundir

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// exportedAfter, in the model folder, holds the iteration of the newest checkpoint at the time of the export.
const exportedAfter = ".checkpoint"

// ModelDir is where the exported policy is, once there is one.
func (f *Folder) ModelDir() string { return current(f.path(modelDir)) }

// Export has write fill an empty folder, which then becomes the model folder.
func (r *Run) Export(write func(dir string) error) error {
	newest, err := r.newestCheckpoint()
	if err != nil {
		return err
	}
	return replaceDir(r.path(modelDir), func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, exportedAfter), []byte(strconv.Itoa(newest)), 0o666); err != nil {
			return err
		}
		return write(dir)
	})
}

// Exported reports that there is a model folder, and that the run has not gone on to a later checkpoint since.
func (f *Folder) Exported() bool {
	text, _ := os.ReadFile(filepath.Join(f.ModelDir(), exportedAfter))
	after, unknown := strconv.Atoi(string(text))
	newest, _ := f.newestCheckpoint()
	return exists(f.ModelDir()) && (unknown != nil || after >= newest)
}

func (f *Folder) newestCheckpoint() (int, error) {
	saved, err := f.Checkpoints()
	return slices.Max(append(saved, None)), err
}
