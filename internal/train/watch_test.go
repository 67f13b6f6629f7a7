package train

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"arlarena/internal/rundir"
	"arlarena/internal/setup"
)

// wrecking collapses at once: tolerant clipping, many stale updates and a high rate.
const wrecking = "method=cispo train.iterations=8 train.minibatches=8 train.passes=4 train.lr=2e-2 checkpoint.keep=1 "

// alarms returns the lines on which the guard acted.
func alarms(t *testing.T, a *attempt) []map[string]any {
	return slices.DeleteFunc(lines(t, a.Dir, "train"), func(line map[string]any) bool { return line["guard"] == nil })
}

func TestGuardWarnsOnceAndChangesNothing(t *testing.T) {
	warned, off := branch(t, wrecking+"guard=warn").succeeds(t), branch(t, wrecking+"guard=off").succeeds(t)
	for _, want := range []string{"looks like a collapse", "dials.seq_mask=all", "--from " + warned.Dir + "@0"} {
		if strings.Count(warned.warnings, want) != 1 {
			t.Errorf("want %q once in %q", want, warned.warnings)
		}
	}
	if weightsIn(t, warned.Dir, "model") != weightsIn(t, off.Dir, "model") || len(alarms(t, warned)) != 1 || len(alarms(t, off)) != 0 {
		t.Error("a warning should add one alarm to the metrics, and nothing else")
	}
	muted := branch(t, wrecking+"guard=stop train.iterations=20")
	muted.From = &rundir.Parent{Run: warned.Dir, Iteration: 8}
	muted.fails(t, "The guard stopped the run")
	if sound := branch(t, "guard=warn train.lr=1e-4 train.iterations=8").succeeds(t); sound.warnings != "" {
		t.Errorf("a sound run was warned: %s", sound.warnings)
	}
}

func TestGuardStopsWithTheLastHealthyWeights(t *testing.T) {
	// The rate reaches its wrecking level late, so that some checkpoints are sound and pruning must spare one.
	a := branch(t, wrecking+"guard=stop train.iterations=40 train.warmup=4000").fails(t, "The guard stopped the run")
	alarm := alarms(t, a)[0]
	healthy := int(alarm["guard_checkpoint"].(float64))
	if healthy == 0 || float64(healthy) >= alarm["iteration"].(float64)-1 {
		t.Fatalf("the alarm at iteration %v went back to %d", alarm["iteration"], healthy)
	}
	if weightsIn(t, a.Dir, "model") != weightsIn(t, a.Dir, "checkpoints", fmt.Sprintf("%06d", healthy), "engine") {
		t.Error("the exported model is not the healthy checkpoint")
	}
}

func TestAdvisedCheckpointOutlivesPruning(t *testing.T) {
	a := branch(t, "guard=warn train.lr=1e-4 train.iterations=6 checkpoint.keep=1")
	a.adjust = func(t *Trainer) { t.state.Advised = []int{2} }
	if a.succeeds(t); !exists(a.Dir+"/checkpoints/000002") || exists(a.Dir+"/checkpoints/000003") {
		t.Error("pruning should spare checkpoint 2, and not 3")
	}
}

func TestGuardRecoversInStagesAndRepeatably(t *testing.T) {
	const keys = wrecking + "guard=recover train.iterations=16 recover.attempts=9"
	a := branch(t, keys).succeeds(t)
	var remedies []any
	for _, alarm := range alarms(t, a) {
		remedies = append(remedies, alarm["guard_remedy"])
	}
	want := []any{"sequence masking, 4 updates per rollout instead of 32, more weight on wins", "a quarter of the learning rate"}
	if len(remedies) < 2 || !reflect.DeepEqual(remedies[:2], want) {
		t.Fatalf("remedies: %q", remedies)
	}
	if last := lines(t, a.Dir, "train")[15]; last["updates"] != 4.0 || last["lr"].(float64) > 1e-2 || last["masked_frac"] == 0.0 || last["lessons"] == nil || last["rounds"] == 1.0 {
		t.Errorf("the remedies are not in force at the end: %v", last)
	}

	// Interrupted after every iteration, and so between an alarm and the next checkpoint too.
	broken := branch(t, keys+" threads=2")
	broken.Resume = true
	for err := setup.ErrInterrupted; errors.Is(err, setup.ErrInterrupted); {
		ctx, cancel := context.WithCancel(t.Context())
		broken.progress = func(p setup.Progress) {
			if p.Activity == "updating" {
				cancel()
			}
		}
		err = broken.run(ctx)
		cancel()
	}
	if weightsIn(t, broken.Dir, "model") != weightsIn(t, a.Dir, "model") || !reflect.DeepEqual(lines(t, broken.Dir, ""), lines(t, a.Dir, "")) {
		t.Error("a recovering run does not repeat across interruptions")
	}

	branch(t, keys+" recover.attempts=1").fails(t, "No recovery is left")
}
