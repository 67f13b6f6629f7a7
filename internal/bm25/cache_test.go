package bm25

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var corpus = []string{"red shoes", "", strings.Repeat("blue hat ", pageSize/4), "red hat"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// freshKey gives the test a cache folder of its own and a source that is large enough to be cached.
func freshKey(t *testing.T) (key Key, cacheFile string) {
	home := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	key = Key{Name: "test", Files: []string{filepath.Join(t.TempDir(), "corpus")}}
	must(t, os.WriteFile(key.Files[0], make([]byte, minCachedBytes), 0o644))
	cacheFile, _, _ = key.locate()
	return key, cacheFile
}

// open checks the index and reports whether it had to be built.
func open(t *testing.T, key Key) (built bool) {
	t.Helper()
	x, err := Open(t.Context(), key, func(w *Builder) error { built = true; return addAll(corpus...)(w) })
	must(t, err)
	defer x.Close()
	if hits := x.Search("red hats", 2); len(hits) != 2 || hits[0].Doc != 3 || x.Len() != 4 || string(x.Summary()) != "4" {
		t.Errorf("hits %v of %d documents, summary %q", hits, x.Len(), x.Summary())
	}
	for doc, want := range corpus {
		if got, err := x.Record(doc); string(got) != want || err != nil {
			t.Errorf("record %d is %.20q, %v", doc, got, err)
		}
	}
	return built
}

func TestCacheFollowsItsSources(t *testing.T) {
	key, file := freshKey(t)
	for _, change := range []func(){
		func() {},
		func() { key.Version++ },
		func() { must(t, os.Chtimes(key.Files[0], time.Time{}, time.Unix(1e9, 0))) },
	} {
		if change(); !open(t, key) || open(t, key) {
			t.Error("want one build after a change, and then none")
		}
	}
	if left, _ := os.ReadDir(filepath.Dir(file)); len(left) != 1 {
		t.Errorf("the cache holds %v", left)
	}
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	key, file := freshKey(t)
	open(t, key)
	sound, err := os.ReadFile(file)
	must(t, err)
	damaged := [][]byte{nil, sound[:len(sound)/2], sound[1:]}
	for _, fromEnd := range []int{1, 10, footerSize - 7, footerSize, footerSize + 5, len(sound)} {
		flipped := append([]byte{}, sound...)
		flipped[len(sound)-fromEnd] ^= 0x41
		damaged = append(damaged, flipped)
	}
	for i, data := range damaged {
		if must(t, os.WriteFile(file, data, 0o644)); !open(t, key) || open(t, key) {
			t.Errorf("damage %d: want one build, and then none", i)
		}
	}
}

func TestWorksWithoutACache(t *testing.T) {
	key, file := freshKey(t)
	folder := filepath.Dir(file)
	must(t, os.MkdirAll(filepath.Dir(folder), 0o755))
	must(t, os.WriteFile(folder, nil, 0o644)) // blocks the folder even for root
	for range 2 {
		if !open(t, key) {
			t.Error("nothing was built")
		}
	}
}

func TestInterruptedBuildLeavesNothing(t *testing.T) {
	key, file := freshKey(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, key, addAll(corpus...)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(filepath.Dir(file)); len(left) != 0 {
		t.Errorf("the cache holds %v", left)
	}
}
