package dataset

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWalkFollowsLinksOnceAndLeavesOutClutter(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"root/b/1", "root/a", "root/.git/x", "root/b/.hidden", "root/__MACOSX/a", "elsewhere/2"} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, nil, 0o666) != nil {
			t.Fatal("cannot write", path)
		}
	}
	if os.Symlink("../elsewhere", filepath.Join(dir, "root/c")) != nil || os.Symlink("..", filepath.Join(dir, "root/b/loop")) != nil {
		t.Skip("no symbolic links here")
	}
	if names, err := Walk(t.Context(), filepath.Join(dir, "root")); err != nil || !slices.Equal(names, []string{"a", "b/1", "c/2"}) {
		t.Errorf("got %q, %v", names, err)
	}
}
