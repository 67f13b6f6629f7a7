package searchqa

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"arlarena/env"
	"arlarena/internal/dataset"
)

// TestMain keeps indexes out of the user's cache.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "searchqa")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		os.Setenv(name, dir)
	}
	m.Run()
}

func dataPath(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("ARLARENA_DATA")
	if root == "" {
		t.Skip("set ARLARENA_DATA to the folder of recorded data")
	}
	return filepath.Join(root, "search", name)
}

func records[T any](t testing.TB, name string, want int) (all []T) {
	t.Helper()
	err := dataset.ReadRows(dataPath(t, name), func(row dataset.Row) error {
		all = append(all, *new(T))
		return json.Unmarshal(row.JSON, &all[len(all)-1])
	})
	if err != nil || len(all) != want {
		t.Fatalf("%s has %d records, want %d: %v", name, len(all), want, err)
	}
	return all
}

// saved writes files, given as names and contents in turn, to a new folder. It returns the path of the first.
func saved(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, files[0])
}

func with(changes ...func(*options)) *options {
	o := Kind.Defaults().(*options)
	for _, change := range changes {
		change(o)
	}
	return o
}

func settings(data string) env.Settings {
	return env.Settings{Data: data, MaxTurns: Kind.MaxTurns, History: Kind.History}
}

func open(t testing.TB, data string, changes ...func(*options)) *source {
	t.Helper()
	s, err := with(changes...).Open(t.Context(), settings(data))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.(*source).Close() })
	return s.(*source)
}

// play returns an episode of the source's nth task after some actions, and the last step.
func play(t testing.TB, s *source, n int, actions ...string) (e *episode, last env.Step) {
	t.Helper()
	started, _, err := s.Start(t.Context(), s.tasks[n].ID, 0)
	for i := 0; i < len(actions) && err == nil; i++ {
		last, err = started.Step(t.Context(), actions[i])
	}
	if err != nil {
		t.Fatal(err)
	}
	return started.(*episode), last
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}
