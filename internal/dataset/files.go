package dataset

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// File is one table of a user's data.
type File struct {
	Path string
	Name string // its path within the folder given, or its base name, without extensions: "gsm8k/test"
}

var tableExtensions = slices.Concat(jsonExtensions, []string{".csv", ".tsv", ".parquet"})

// Files returns a file itself, or the tables under a folder in order of name. It leaves out hidden files and the
// descriptions that the datasets library writes beside its data.
func Files(root string) (files []File, err error) {
	if info, err := os.Stat(root); err != nil {
		return nil, fileError(root, err)
	} else if !info.IsDir() {
		return []File{{root, stem(filepath.Base(root))}}, nil
	}
	names, err := Walk(context.Background(), root)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		about := slices.Contains([]string{"dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"}, path.Base(name))
		if !about && slices.Contains(tableExtensions, extension(name)) {
			files = append(files, File{filepath.Join(root, filepath.FromSlash(name)), stem(name)})
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: the folder has no %s file", root, strings.Join(tableExtensions, ", "))
	}
	return files, nil
}

func stem(name string) string {
	if strings.EqualFold(path.Ext(name), ".gz") {
		name = name[:len(name)-len(".gz")]
	}
	return strings.TrimSuffix(name, path.Ext(name))
}
