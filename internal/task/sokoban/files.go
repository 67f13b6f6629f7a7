package sokoban

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"arlarena/internal/dataset"
)

var levelExtensions = []string{".txt", ".xsb", ".sok"}

// readLevels reads a level file, or every level file under a folder.
func readLevels(ctx context.Context, path string) ([]entry, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return readFolder(ctx, path)
	}
	entries, err := readFile(path, filepath.Base(path))
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("%s: no Sokoban level found; want rows such as #@$.# in the XSB or Boxoban format", path)
	}
	return entries, err
}

// readFile gives each level the id "name#number".
func readFile(path, name string) ([]entry, error) {
	text, err := dataset.ReadText(path)
	if err != nil {
		return nil, err
	}
	levels, err := parseXSB(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	entries := make([]entry, len(levels))
	for i, l := range levels {
		entries[i] = entry{id: name + "#" + strconv.Itoa(l.number), board: l.board}
	}
	return entries, nil
}

// readFolder takes from each path within the folder what the Boxoban set says there: the difficulty, and whether the
// file is for evaluation.
func readFolder(ctx context.Context, root string) ([]entry, error) {
	names, err := dataset.Walk(ctx, root)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !slices.Contains(levelExtensions, filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")))
	})
	files, errs := make([][]entry, len(names)), make([]error, len(names))
	err = inBlocks(ctx, len(names), 1, func(i, _ int) {
		files[i], errs[i] = readFile(filepath.Join(root, filepath.FromSlash(names[i])), names[i])
		difficulty := wordIn(names[i], "unfiltered", "medium", "hard")
		reserved := wordIn(names[i], "valid", "validation", "test") != ""
		for k := range files[i] {
			files[i][k].taskType, files[i][k].reserved = difficulty, reserved
		}
	})
	for _, err := range append(errs, err) {
		if err != nil {
			return nil, err
		}
	}
	entries := slices.Concat(files...)
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s: no Sokoban level found in a %s file", root, strings.Join(levelExtensions, ", "))
	}
	if !slices.ContainsFunc(entries, func(e entry) bool { return !e.reserved }) {
		for i := range entries {
			entries[i].reserved = false // or nothing would be left to train on
		}
	}
	return entries, nil
}

// wordIn returns the first whole word of a path that is one of the choices, or "".
func wordIn(path string, choices ...string) string {
	for word := range strings.FieldsFuncSeq(strings.ToLower(path), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if slices.Contains(choices, word) {
			return word
		}
	}
	return ""
}
