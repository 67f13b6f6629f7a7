package train

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/setup"
	"arlarena/rl"
)

// interruptCloning stops a run after a step of cloning.
func interruptCloning(t *testing.T, a *attempt, step int) *attempt {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	a.progress = func(p setup.Progress) {
		if p.Phase == "clone" && p.Done == step {
			cancel()
		}
	}
	if err := a.run(ctx); !errors.Is(err, setup.ErrInterrupted) || !strings.Contains(err.Error(), "is saved") {
		t.Fatalf("got %v", err)
	}
	a.Resume = true
	a.progress = func(p setup.Progress) {
		if p.Phase == "collect" || p.Phase == "clone" && p.Done < step {
			t.Errorf("it did the work again: %+v", p)
		}
	}
	return a
}

func TestInterruptedCloningKeepsItsSteps(t *testing.T) {
	a := interruptCloning(t, interruptCloning(t, anew(t, ""), 30), 50)
	sameAsCloned(t, a.succeeds(t))
	if _, err := os.Stat(filepath.Join(a.Dir, "checkpoints", "cloning")); err == nil {
		t.Error("the checkpoint of cloning was left behind")
	}
}

func TestInterruptedCloningKeepsItsLessonsAndSettings(t *testing.T) {
	const keys = "clone.source=self clone.episodes=200 clone.steps=8 clone.batch=4 clone.lr=0.1 "
	a := interruptCloning(t, toy(t, keys), 4)
	first := a.keys
	a.keys = first + "clone.lr=0.2"
	a.fails(t, "clone.lr was 0.1 and is now 0.2")
	a.keys = first + "method=gspo train.lr=0.2"
	if !reflect.DeepEqual(lines(t, a.succeeds(t).Dir, ""), lines(t, toy(t, keys+"method=gspo train.lr=0.2").succeeds(t).Dir, "")) {
		t.Error("the metrics differ from the unbroken run's")
	}
}

// failing is an engine whose sampler fails while down says so.
type failing struct {
	engine.Engine
	down func() bool
}

func (e failing) Sample(ctx context.Context, r engine.Request) (engine.Completion, error) {
	if e.down() {
		return engine.Completion{}, errors.New("the sampler is down")
	}
	return e.Engine.Sample(ctx, r)
}

func TestAFailedEvaluationLosesNoTraining(t *testing.T) {
	for keys, iteration := range map[string]int{"eval.every=0": 6, "eval.every=4": 4} {
		a, down := toy(t, keys), false
		a.progress = func(p setup.Progress) { down = p.Done == iteration }
		a.adjust = func(tr *Trainer) {
			tr.Player.Sampler = failing{tr.Engine, func() bool {
				a.mu.Lock()
				defer a.mu.Unlock()
				return down
			}}
		}
		a.fails(t, "is saved")
		a.Resume, a.adjust = true, nil
		a.progress = func(p setup.Progress) {
			if p.Done < iteration {
				t.Errorf("%s: it went back to iteration %d", keys, p.Done)
			}
		}
		if !reflect.DeepEqual(lines(t, a.succeeds(t).Dir, ""), lines(t, toy(t, keys).succeeds(t).Dir, "")) {
			t.Errorf("%s: the metrics differ from the unbroken run's", keys)
		}
	}
}

func TestFailedEpisodesAreLossesInEachSplitAndEveryCauseIsNamed(t *testing.T) {
	a := toy(t, "env.solved=true env.broken=true eval.split=valid,test train.iterations=1").succeeds(t)
	line := lines(t, a.Dir, "eval")[0]
	for name, want := range map[string]float64{"success": 0.75, "success/valid": 0.75, "success/test": 0.75, "episodes": 256, "episodes_failed": 64} {
		if line[name] != want {
			t.Errorf("%s is %v, not %v", name, line[name], want)
		}
	}
	if strings.Count(a.warnings, "no key") != 1 || strings.Count(a.warnings, "no light") != 1 {
		t.Errorf("it warned: %s", a.warnings)
	}
	toy(t, "eval.split=valid,valid").fails(t, "twice")
}

func TestOneBrokenTaskStopsNoMethod(t *testing.T) {
	for _, method := range rl.Methods() {
		toy(t, "env.broken=true train.iterations=2 method="+method).succeeds(t)
	}
}

func TestANearSamplerIsSparedAPassAndStillChecked(t *testing.T) {
	const keys = "method=grpo engine.inexact=true engine.near=true train.minibatches=1 "
	calls := func(a *attempt) string { return strings.Join(a.Config.Engine.Options.(*table).calls, ", ") }
	if a := toy(t, keys).succeeds(t); strings.Contains(calls(a), "score policy") || lines(t, a.Dir, "train")[5]["sampler_gap"] != 0.0 {
		t.Errorf("the loop asked for %s", calls(a))
	}
	for _, updates := range []string{"train.minibatches=1", "train.minibatches=2"} {
		exact, rounded := toy(t, keys+updates).succeeds(t), toy(t, keys+updates+" engine.bias=1e-7").succeeds(t)
		if weightsIn(t, exact.Dir, "model") != weightsIn(t, rounded.Dir, "model") {
			t.Errorf("with %s, the sampler's rounding reached the weights", updates)
		}
	}
	if a := toy(t, keys+"engine.bias=-0.5").fails(t, "0.5 nats a token from the learner"); strings.Contains(calls(a), "step") {
		t.Errorf("the loop asked for %s", calls(a))
	}
}
