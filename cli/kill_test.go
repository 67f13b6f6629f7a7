package cli_test

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"
)

var killRounds = flag.Int("kill-rounds", 1, "how many runs to kill, nine times each")

// A run is killed again and again, with another number of threads each time, at points from cloning to the export.
func TestKilledRunResumesToTheSameBytes(t *testing.T) {
	train, whole := unbroken(t)
	const cloning = 80 // lines of metrics
	rng, total, kills := rand.New(rand.NewPCG(1, 2)), bytes.Count(metrics(whole), []byte("\n")), 0
	for range *killRounds {
		broken, points := filepath.Join(t.TempDir(), "broken"), []int{0, rng.IntN(cloning), cloning, total}
		for range 5 {
			points = append(points, cloning+rng.IntN(total-cloning))
		}
		slices.Sort(points)
		for i, lines := range points {
			if killAt(t, train(broken, 1+i%3), broken, lines, time.Duration(rng.IntN(5000))*time.Microsecond) {
				kills++
			}
		}
		if out, err := train(broken, 2).CombinedOutput(); err != nil || kills < 3 {
			t.Fatalf("after %d kills: %v\n%s", kills, err, out)
		}
		sameRun(t, broken, whole)
	}
	t.Logf("%d kills", kills)
}

// The disk fills at points from the first lines of cloning to the last checkpoints. The folder then moves to a larger one.
func TestRunOnAFullDiskResumesToTheSameBytes(t *testing.T) {
	if err := exec.Command("bwrap", "--dev-bind", "/", "/", "true").Run(); err != nil {
		t.Skip("a small disk needs bubblewrap:", err)
	}
	train, whole := unbroken(t)
	for _, kib := range []int{20, 200, 700, 1100, 1500} {
		disk, moved := t.TempDir(), filepath.Join(t.TempDir(), "moved")
		out, err := exec.Command("bwrap", append([]string{
			"--dev-bind", "/", "/", "--size", strconv.Itoa(kib << 10), "--tmpfs", disk,
			"sh", "-c", `from=$1 to=$2; shift 2; "$@"; echo "exit $?"; cp -a "$from" "$to"`, "sh", disk, moved,
		}, train(disk, 1).Args...)...).CombinedOutput()
		if !regexp.MustCompile(`(?s)arlarena: [^\n]*`+regexp.QuoteMeta(disk)+`/\S+: no space left on device.*--resume\nexit 1\n`).Match(out) || err != nil {
			t.Fatalf("%d KiB: %v\n%s", kib, err, out)
		}
		if out, err := train(moved, 1).CombinedOutput(); err != nil {
			t.Fatalf("%d KiB: %v\n%s", kib, err, out)
		}
		sameRun(t, moved, whole)
	}
}

// unbroken returns the command that starts or resumes a small run, and a folder in which it ran through.
func unbroken(t *testing.T) (train func(out string, threads int) *exec.Cmd, whole string) {
	dir := t.TempDir()
	config, whole := filepath.Join(dir, "small.yaml"), filepath.Join(dir, "whole")
	if err := os.WriteFile(config, []byte(small), 0o644); err != nil {
		t.Fatal(err)
	}
	train = func(out string, threads int) *exec.Cmd {
		return exec.Command("arlarena", "train", config, "train.iterations=30", "threads="+strconv.Itoa(threads), "--out", out, "--resume")
	}
	if out, err := train(whole, 1).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return train, whole
}

func sameRun(t *testing.T, run, whole string) {
	t.Helper()
	if !bytes.Equal(metrics(run), metrics(whole)) {
		t.Error("the metrics differ")
	}
	for _, name := range []string{"model/model.safetensors", "checkpoints/000030/engine/training.safetensors", "episodes/train-000016.jsonl.gz"} {
		want, err := os.ReadFile(filepath.Join(whole, name))
		if got, _ := os.ReadFile(filepath.Join(run, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s differs (%v)", name, err)
		}
	}
}

// killAt starts cmd, and kills it a little after the run has that many lines of metrics. It may have finished by then.
func killAt(t *testing.T, cmd *exec.Cmd, run string, lines int, delay time.Duration) (killed bool) {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && bytes.Count(metrics(run), []byte("\n")) < lines {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(delay)
	_ = cmd.Process.Kill()
	return <-ended != nil
}

var clock = regexp.MustCompile(`"time":\{.*`)

// metrics are a run's, without the timings.
func metrics(run string) []byte {
	data, _ := os.ReadFile(filepath.Join(run, "metrics.jsonl"))
	return clock.ReplaceAll(data, nil)
}
