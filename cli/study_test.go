package cli_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"arlarena/internal/rundir"
)

const smallStudy = `tasks: [small.yaml]
methods: [grpo, sampo]
seeds: 2
set: {train: {iterations: 8, lr: 3e-3, warmup: 0, passes: 1}, eval.tasks: 24, clone.steps: 60, methods.all.max_rounds: 2}
findings: [{claim: SAMPO plays more, of: sampo, minus: grpo, measure: tokens}]
`

// studyFolder has the files of a small study.
type studyFolder struct {
	*testing.T
	dir string
}

func newStudyFolder(t *testing.T) studyFolder {
	f := studyFolder{t, t.TempDir()}
	for name, text := range map[string]string{"small.yaml": small, "s.yaml": smallStudy} {
		if err := os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

func (f studyFolder) command(line string) *exec.Cmd {
	cmd := exec.Command("arlarena", strings.Fields(line)...)
	cmd.Dir, cmd.Env = f.dir, append(os.Environ(), "TMPDIR="+f.dir)
	return cmd
}

func (f studyFolder) run(line string) {
	f.Helper()
	if out, err := f.command(line).CombinedOutput(); err != nil {
		f.Fatalf("%s: %v\n%s", line, err, out)
	}
}

func (f studyFolder) until(what string, done func() bool) {
	f.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("waited in vain for %s", what)
		}
	}
}

// stop signals a study once one of its runs has a checkpoint after its first, and waits until that run is let go of.
func (f studyFolder) stop(line, run string, signal os.Signal) (output string) {
	f.Helper()
	var out bytes.Buffer
	cmd, dir := f.command(line), filepath.Join(f.dir, run)
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		f.Fatal(err)
	}
	defer func() { _ = cmd.Process.Kill() }()
	f.until("a checkpoint", func() bool {
		saved, _ := (&rundir.Folder{Dir: dir}).Checkpoints()
		return len(saved) > 1
	})
	if err := cmd.Process.Signal(signal); err != nil || cmd.Wait() == nil {
		f.Fatalf("the study was not stopped: %v\n%s", err, &out)
	}
	f.until("the run's process to end", func() bool {
		lock, err := rundir.Lock(dir)
		return err == nil && lock.Close() == nil
	})
	return out.String()
}

func TestStudyReportsTheSameHoweverItWasRun(t *testing.T) {
	f := newStudyFolder(t)
	f.run("study s.yaml --out whole --jobs 3")

	f.stop("study s.yaml --out killed --jobs 1", "killed/runs/small/sampo/seed-0", os.Kill)
	f.run("study s.yaml --out killed")

	// Two shards share a folder at the same time. The third is copied in later, and splits a seed with its neighbour.
	first := f.command("study s.yaml --out sharded --shard 1/3")
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	f.run("study s.yaml --out sharded --shard 3/3")
	f.run("study s.yaml --out elsewhere --shard 2/3")
	if err := first.Wait(); err != nil {
		t.Fatal(err)
	}
	sharded := filepath.Join(f.dir, "sharded")
	if err := os.Remove(filepath.Join(sharded, "study.json")); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(sharded, os.DirFS(filepath.Join(f.dir, "elsewhere"))); err != nil {
		t.Fatal(err)
	}
	f.run("report sharded")

	for _, name := range []string{"report.html", "report.md", "report.csv", "report.tex", "report.svg"} {
		want, err := os.ReadFile(filepath.Join(f.dir, "whole", name))
		if err != nil || name == "report.md" && !bytes.Contains(want, []byte("Runs finished: 4 of 4")) {
			t.Fatalf("%v\n%s", err, want)
		}
		for _, other := range []string{"killed", "sharded"} {
			if got, _ := os.ReadFile(filepath.Join(f.dir, other, name)); !bytes.Equal(got, want) {
				t.Errorf("%s/%s differs:\n%s", other, name, got)
			}
		}
	}
}

// The run is far too long to end by itself.
func TestRunsEndWithTheirStudy(t *testing.T) {
	const line = "study s.yaml train.iterations=99999999 seeds=1 --jobs 1 --out "
	f := newStudyFolder(t)
	if f.stop(line+"a", "a/runs/small/grpo/seed-0", os.Kill); runtime.GOOS == "windows" {
		return
	}
	out := f.stop(line+"b", "b/runs/small/grpo/seed-0", os.Interrupt)
	log, _ := os.ReadFile(filepath.Join(f.dir, "b/runs/small/grpo/seed-0.log"))
	if !strings.Contains(out, "interrupted; the same command") || strings.Contains(out, "failed") || !bytes.Contains(log, []byte("is saved")) {
		t.Errorf("%s\n%s", out, log)
	}
}
