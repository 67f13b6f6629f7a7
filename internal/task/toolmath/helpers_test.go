package toolmath

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"arlarena/env"
	"arlarena/internal/dataset"
	"arlarena/internal/sandbox"
)

// runnerFunc stands in for the sandbox.
type runnerFunc func(ctx context.Context, script string) (sandbox.Result, error)

func (f runnerFunc) Run(ctx context.Context, script string) (sandbox.Result, error) {
	return f(ctx, script)
}

// silent stands in for a sandbox that the test does not depend on.
var silent runnerFunc = func(context.Context, string) (sandbox.Result, error) { return sandbox.Result{OK: true}, nil }

func defaults() *options {
	o := Kind.Defaults().(*options)
	o.Problems, o.Timeout = 100, 120 // some tests put thousands of scripts in one
	return o
}

// open gives a source the runner, or with nil the real sandbox.
func open(t testing.TB, o *options, data string, runner sandbox.Runner) *source {
	t.Helper()
	opened, err := o.Open(t.Context(), env.Settings{Data: data, MaxTurns: Kind.MaxTurns})
	if err != nil {
		t.Fatal(err)
	}
	s := opened.(*source)
	s.python.runner = runner
	return s
}

func start(t testing.TB, s *source, i int) *episode {
	t.Helper()
	e, _, err := s.Start(t.Context(), s.tasks[i].ID, 0)
	if err != nil {
		t.Fatal(err)
	}
	return e.(*episode)
}

func step(t testing.TB, e *episode, reply string) env.Step {
	t.Helper()
	s, err := e.Step(t.Context(), e.Read(reply).Action)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func code(script string) string { return "```python\n" + script + "\n```" }

// file writes a file in a folder, or in a new one.
func file(t testing.TB, folder, name, content string) string {
	t.Helper()
	if folder == "" {
		folder = t.TempDir()
	}
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func needsSandbox(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	if out, err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").CombinedOutput(); err != nil {
		t.Skipf("bubblewrap is not installed, or not allowed here: %v %s", err, out)
	}
}

func dataPath(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("ARLARENA_DATA")
	if root == "" {
		t.Skip("set ARLARENA_DATA to the folder of recorded data")
	}
	return filepath.Join(root, "math", name)
}

func records[T any](t *testing.T, name string) (all []T) {
	t.Helper()
	err := dataset.ReadRows(dataPath(t, name), func(row dataset.Row) error {
		all = append(all, *new(T))
		return json.Unmarshal(row.JSON, &all[len(all)-1])
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("%d records in %s: %v", len(all), name, err)
	}
	return all
}
