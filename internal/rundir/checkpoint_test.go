package rundir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// advance does what an iteration of training does to the folder.
func advance(r *Run, iteration int) error {
	return errors.Join(
		r.Log("train", iteration, map[string]any{"loss": 1 / float64(iteration+1)}, nil),
		r.WriteEpisodes("train", iteration, slices.Values([]any{iteration})),
		r.Save(iteration, iteration*10, weights(fmt.Sprint("w", iteration))),
	)
}

func runTo(t *testing.T, last int) *Run {
	t.Helper()
	r := newRun(t)
	for i := range last + 1 {
		check(t, advance(r, i))
	}
	return r
}

func wantCheckpoints(t *testing.T, r *Run, want ...int) {
	t.Helper()
	if got, err := r.Checkpoints(); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got checkpoints %v, %v; want %v", got, err, want)
	}
}

func TestSaveReplacesWholeOrNotAtAll(t *testing.T) {
	r := runTo(t, 1)
	check(t, r.Save(1, 7, weights("new")))
	wantError(t, r.Save(1, 8, func(string) error { return errors.New("disk full") }), "000001", "disk full")
	var state int
	dir, err := r.Checkpoint(1, &state)
	check(t, err)
	if names, _ := list(r.path(checkpointsDir)); state != 7 || get(t, filepath.Join(dir, "weights")) != "new" || len(names) != 2 {
		t.Errorf("got state %d in %v", state, names)
	}
	_, err = r.Checkpoint(5, nil)
	wantError(t, err, "no checkpoint at iteration 5; it has 0, 1")
}

func TestKilledBetweenTheRenamesOfAReplacement(t *testing.T) {
	r := runTo(t, 1)
	check(t, r.Export(weights("model")))
	for _, path := range []string{r.checkpointPath(1), r.path(modelDir)} {
		check(t, os.Rename(path, prefixed(oldPrefix, path)))
		put(t, filepath.Join(temporary(path), "weights"), "new")
	}
	put(t, filepath.Join(prefixed(oldPrefix, r.checkpointPath(0)), "weights"), "replaced")
	wantEarlier := func(f *Folder) {
		iteration, dir, err := f.Latest(nil, func(m string) { t.Error(m) })
		check(t, err)
		if iteration != 1 || get(t, filepath.Join(dir, "weights")) != "w1" || get(t, filepath.Join(f.ModelDir(), "weights")) != "model" {
			t.Errorf("got iteration %d in %s", iteration, dir)
		}
	}
	wantEarlier(&r.Folder)
	r = reopen(t, r)
	wantEarlier(&r.Folder)
	if names, _ := list(r.path(checkpointsDir)); !slices.Equal(names, []string{"000000", "000001"}) || !exists(r.path(modelDir)) {
		t.Errorf("left %v", names)
	}
}

func TestAnyDamageFallsBack(t *testing.T) {
	r := runTo(t, 2)
	rapid.Check(t, func(rt *rapid.T) {
		name := rapid.SampledFrom([]string{"engine/weights", stateFile, checksumsFile}).Draw(rt, "file")
		path := filepath.Join(r.checkpointPath(2), name)
		sound := get(t, path)
		defer put(t, path, sound)
		at := rapid.IntRange(0, len(sound)-2).Draw(rt, "at")
		switch rapid.IntRange(0, 2).Draw(rt, "damage") {
		case 0:
			check(t, os.Remove(path))
		case 1:
			put(t, path, sound[:at])
		case 2:
			put(t, path, sound[:at]+string(sound[at]^1)+sound[at+1:])
		}
		var state int
		var said string
		iteration, _, err := r.Latest(&state, func(m string) { said += m })
		if err != nil || iteration != 1 || state != 10 || !strings.Contains(said, "000002") {
			rt.Fatalf("got iteration %d, state %d, %v, warning %q", iteration, state, err, said)
		}
	})
}

func TestLatestWithNothingSound(t *testing.T) {
	r := newRun(t)
	if iteration, _, err := r.Latest(nil, nil); iteration != None || err != nil {
		t.Fatalf("got %d, %v", iteration, err)
	}
	check(t, advance(r, 0))
	check(t, os.Rename(r.checkpointPath(0), r.checkpointPath(4)))
	_, _, err := r.Latest(nil, nil)
	wantError(t, err, "not the state of iteration 4", "no earlier one")
}

func TestRewind(t *testing.T) {
	r := newRun(t)
	check(t, r.WriteEpisodes("clone", 500, slices.Values([]any{0})))
	check(t, advance(r, 1))
	metrics, events := get(t, r.path(metricsFile)), get(t, eventFiles(r.path(eventsDir))[0])
	check(t, r.WriteEpisodes("eval", 1, slices.Values([]any{0})))
	check(t, advance(r, 2))
	put(t, r.path(metricsFile), get(t, r.path(metricsFile))+`{"phase":"tr`)

	r = reopen(t, r)
	check(t, r.Rewind(1))
	wantCheckpoints(t, r, 1)
	files := eventFiles(r.path(eventsDir))
	if get(t, r.path(metricsFile)) != metrics || len(files) != 1 || get(t, files[0]) != events {
		t.Error("the logs are not as they were at the checkpoint, wall times included")
	}
	if names, _ := list(r.path(episodesDir)); !slices.Equal(names, []string{"clone-000500.jsonl.gz", "train-000001.jsonl.gz"}) {
		t.Errorf("got episodes %v", names)
	}

	check(t, r.Rewind(None))
	wantCheckpoints(t, r)
	if names, _ := list(r.path(episodesDir)); len(names) > 0 || get(t, r.path(metricsFile)) != "" {
		t.Errorf("got episodes %v and metrics %q", names, get(t, r.path(metricsFile)))
	}
}

func TestRewindRefusesAlteredMetrics(t *testing.T) {
	r := reopen(t, runTo(t, 2))
	lines := strings.SplitAfter(get(t, r.path(metricsFile)), "\n")
	for _, altered := range []string{lines[0], lines[0] + "\x00" + lines[1][1:] + lines[2]} {
		put(t, r.path(metricsFile), altered)
		wantError(t, r.Rewind(1), "metrics.jsonl:2", "--from")
		wantCheckpoints(t, r, 0, 1, 2)
	}
}

func TestPrune(t *testing.T) {
	r := runTo(t, 5)
	check(t, r.Prune(0))
	check(t, r.Prune(9))
	wantCheckpoints(t, r, 0, 1, 2, 3, 4, 5)
	check(t, r.Prune(2, 0, 2, 5, 77))
	wantCheckpoints(t, r, 0, 2, 4, 5)
}
