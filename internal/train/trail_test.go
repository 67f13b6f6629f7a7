package train

import (
	"context"
	"fmt"
	"testing"

	"arlarena/env"
	"arlarena/internal/rundir"
	"arlarena/internal/seed"
)

// maze is a task whose map would mislead. Its held-out tasks repeat the others.
type maze struct {
	Trap string `yaml:"trap"`
}

var mazeKind = env.Kind{Name: "maze", Defaults: func() env.Options { return &maze{} }, MaxTurns: 4}

func (*maze) Validate() error                                          { return nil }
func (m *maze) Open(context.Context, env.Settings) (env.Source, error) { return m, nil }
func (*maze) Info() env.Info                                           { return env.Info{Digest: "maze", Generated: true} }
func (*maze) Tasks() []env.Task                                        { return (*doors).Tasks(nil) }

func (m *maze) Start(_ context.Context, _ string, s uint64) (env.Episode, env.Observation, error) {
	w := &wander{maze: m, luck: seed.Seed(s)}
	return w, w.look(), nil
}

// wander is won for sure by three moves through the door b.
type wander struct {
	*maze
	room int
	luck seed.Seed
}

func (w *wander) look() env.Observation {
	seen := env.Observation{Text: fmt.Sprint("room ", w.room), Anchor: fmt.Sprint("room ", w.room)}
	switch w.Trap {
	case "merged":
		seen.Anchor = "a room"
	case "short-cut":
		seen.Anchor = fmt.Sprint("room ", w.room%2)
	}
	return seen
}

func (w *wander) Prompt() []env.Message { return []env.Message{{Role: "user", Content: w.look().Text}} }
func (w *wander) Close() error          { return nil }

func (w *wander) Read(reply string) env.Reading {
	return env.Reading{Action: reply[:min(1, len(reply))], WellFormed: true, Valid: true}
}

func (w *wander) Step(_ context.Context, action string) (env.Step, error) {
	w.luck = w.luck.For(action)
	lucky := w.luck.Rand().Float64()
	switch {
	case w.Trap == "gamble" && action == "a": // a short cut that wins one time in three
		if w.room = 3; lucky > 1.0/3 {
			return env.Step{Observation: env.Observation{Text: "a pit", Anchor: "a pit"}, Done: true}, nil
		}
	case w.Trap == "slippery" && lucky < 0.2:
	case action == "b":
		w.room++
	}
	if w.room < 3 {
		return env.Step{Observation: w.look()}, nil
	}
	return env.Step{Observation: w.look(), Reward: 1, Score: 1, Done: true, Success: true}, nil
}

func TestTrailIsNoWorseThanGRPOWhereItsMapWouldMislead(t *testing.T) {
	for _, trap := range []string{"slippery", "gamble", "merged", "short-cut"} {
		var success [2]float64
		for i, method := range []string{"grpo", "trail"} {
			for seed := range 3 {
				keys := fmt.Sprintf("env.name=maze env.trap=%s train.tokens=12000 eval.samples=64 method=%s seed=%d", trap, method, seed)
				success[i] += column(t, toy(t, keys).succeeds(t).Dir, "eval", "success")[1].(float64) / 3
			}
		}
		if t.Logf("%s: grpo wins %.2f, and trail %.2f", trap, success[0], success[1]); success[1] < success[0]-0.03 {
			t.Errorf("trail is worse on %s", trap)
		}
	}
}

func TestABranchOntoOtherTasksForgetsThePoolAndTheLessons(t *testing.T) {
	parent := branch(t, "method=trail").succeeds(t)
	for keys, remembers := range map[string]bool{"": true, "env.draws=300": false} {
		a := branch(t, "method=trail "+keys)
		a.From = &rundir.Parent{Run: parent.Dir, Iteration: 2}
		a.adjust = func(tr *Trainer) {
			if got := tr.state.RL["lessons"] != nil; got != remembers {
				t.Errorf("with %q, it remembers: %v", keys, got)
			}
		}
		a.succeeds(t)
	}
}
