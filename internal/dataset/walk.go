package dataset

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Walk lists the files under root in order of name, as paths within it with slashes. It leaves out hidden files and
// what macOS adds to an archive. It follows links, since large data is often linked in, but enters no folder twice.
func Walk(ctx context.Context, root string) (names []string, err error) {
	visited := map[string]bool{}
	var walk func(dir, within string) error
	walk = func(dir, within string) error {
		resolved, err := filepath.EvalSymlinks(dir)
		if err == nil {
			resolved, err = filepath.Abs(resolved)
		}
		if err != nil {
			return fileError(dir, err)
		} else if visited[resolved] {
			return nil
		}
		visited[resolved] = true
		items, err := os.ReadDir(dir)
		if err != nil {
			return fileError(dir, err)
		}
		for _, item := range items {
			switch name := item.Name(); {
			case strings.HasPrefix(name, "."), name == "__MACOSX":
			case !isFolder(item, filepath.Join(dir, name)):
				names = append(names, path.Join(within, name))
			default:
				if err := walk(filepath.Join(dir, name), path.Join(within, name)); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	}
	err = walk(root, "")
	return names, err
}

func isFolder(item fs.DirEntry, path string) bool {
	if item.Type()&fs.ModeSymlink == 0 {
		return item.IsDir()
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
