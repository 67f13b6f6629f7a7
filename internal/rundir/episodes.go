package rundir

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

const episodesSuffix = ".jsonl.gz"

// WriteEpisodes writes rows as JSON, one a line, to the phase's file for this iteration. Equal rows give equal bytes.
func (r *Run) WriteEpisodes(phase string, iteration int, rows iter.Seq[any]) error {
	return writeRows(r.path(episodesDir, phase+"-"+padded(iteration)+episodesSuffix), rows)
}

func writeRows(path string, rows iter.Seq[any]) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return replaceFile(path, func(w io.Writer) error {
		zipped, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
		if err != nil {
			return err
		}
		encoder := json.NewEncoder(zipped)
		encoder.SetEscapeHTML(false)
		line := 0
		for row := range rows {
			line++
			if err := encoder.Encode(row); err != nil {
				return fmt.Errorf("%s:%d: %w", path, line, err)
			}
		}
		return zipped.Close()
	})
}

// episodeFiles returns the sorted names of the episode files.
func (r *Run) episodeFiles() ([]string, error) {
	names, err := list(r.path(episodesDir))
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasSuffix(name, episodesSuffix) || strings.HasPrefix(name, tempPrefix)
	}), err
}
