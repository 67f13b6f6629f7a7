package cli_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

// A run is killed again and again, with another number of threads each time, at points from cloning to the export.
func TestKilledRunResumesToTheSameBytes(t *testing.T) {
	dir := t.TempDir()
	config, whole, broken := filepath.Join(dir, "small.yaml"), filepath.Join(dir, "whole"), filepath.Join(dir, "broken")
	if err := os.WriteFile(config, []byte(small), 0o644); err != nil {
		t.Fatal(err)
	}
	train := func(out, threads string) *exec.Cmd {
		return exec.Command("arlarena", "train", config, "train.iterations=30", "threads="+threads, "--out", out, "--resume")
	}
	metrics := func(run string) []byte {
		data, _ := os.ReadFile(filepath.Join(run, "metrics.jsonl"))
		return regexp.MustCompile(`"time":\{.*`).ReplaceAll(data, nil)
	}
	if out, err := train(whole, "1").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	rng, kills := rand.New(rand.NewPCG(1, 2)), 0
	for i, lines := range []int{0, 30, 80, 84, 91, 99, 107, 116, 126} {
		cmd := train(broken, []string{"2", "1", "3"}[i%3])
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for len(ended) == 0 && bytes.Count(metrics(broken), []byte("\n")) < lines {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Duration(rng.IntN(5000)) * time.Microsecond)
		_ = cmd.Process.Kill() // it may have finished
		if <-ended != nil {
			kills++
		}
	}
	if out, err := train(broken, "2").CombinedOutput(); err != nil || kills < 3 {
		t.Fatalf("after %d kills: %v\n%s", kills, err, out)
	}

	if !bytes.Equal(metrics(broken), metrics(whole)) {
		t.Error("the metrics differ")
	}
	for _, name := range []string{"model/model.safetensors", "checkpoints/000030/engine/training.safetensors", "episodes/train-000016.jsonl.gz"} {
		want, err := os.ReadFile(filepath.Join(whole, name))
		if got, _ := os.ReadFile(filepath.Join(broken, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s differs (%v)", name, err)
		}
	}
}
