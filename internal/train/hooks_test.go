package train

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"arlarena/rl"
)

// everything fills the stages that no built-in method does, and fails the run if the loop does not serve it.
type everything struct {
	Everything bool `yaml:"everything" doc:"for tests"`
}

func init() { rl.Register("everything", everything{}) }

func (h *everything) On() bool { return h.Everything }
func (*everything) Needs() rl.Needs {
	return rl.Needs{Anchors: true, Expert: true, Forks: true, Reference: true}
}

func (*everything) Choose(b *rl.Batch, r *rl.Round) { r.Tasks = b.Tasks()[:2] }

// Branch cuts a trunk after one turn, and grows the group from there.
func (*everything) Branch(ctx context.Context, b *rl.Batch, r rl.Round) ([]rl.Group, error) {
	size := r.Size
	r.Size, r.Enough = 1, func(*rl.Episode) bool { return true }
	trunks, err := b.Play(ctx, r)
	if err != nil {
		return nil, err
	}
	r.Enough = nil
	for g, trunk := range trunks {
		for slot := range size {
			r.Forks = append(r.Forks, rl.Fork{Group: g, Slot: 1 + slot, Turns: trunk.Episodes[0].Turns})
		}
	}
	groups, err := b.Play(ctx, r)
	for g, group := range groups {
		for _, e := range group.Episodes {
			if trunk := trunks[g].Episodes[0]; len(trunk.Turns) != 1 || e.Copied != 1 || !reflect.DeepEqual(e.Turns[0], trunk.Turns[0]) || e.Turns[1].Anchor != trunk.LastAnchor {
				return nil, fmt.Errorf("%+v is no fork of %+v", e, trunk)
			}
		}
	}
	return groups, err
}

func (*everything) Score(ctx context.Context, b *rl.Batch) error {
	turn := b.Turns()[0]
	scores, err := b.Score(ctx, rl.Policy, []rl.Sequence{turn.Sequence()})
	if err == nil && !slices.Equal(scores[0].Logprobs, turn.Old.Logprobs) {
		err = fmt.Errorf("a pass gave %v, not %v", scores[0].Logprobs, turn.Old.Logprobs)
	}
	return err
}

// Schedule adds a rehearsal of the expert after the run's own updates.
func (*everything) Schedule(ctx context.Context, b *rl.Batch, plan rl.Plan, take func(*rl.Update) error) error {
	shown, err := b.Demonstrate(ctx, rl.Round{Tasks: b.Tasks()[:1], Size: 1, MaxTurns: 1})
	if err == nil {
		err = plan(take)
	}
	if err != nil {
		return err
	}
	return b.Imitate(ctx, []rl.Sequence{shown[0].Episodes[0].Turns[0].Sequence()}, 1)
}

func TestAHookCanFillEveryStage(t *testing.T) {
	a := toy(t, "method=grpo dials.everything=true train.iterations=1 train.minibatches=1").succeeds(t)
	if line := lines(t, a.Dir, "train")[0]; line["episodes"] != 2.0+2*6 || line["updates"] != 2.0 {
		t.Errorf("it logged %v", line)
	}
	if calls := strings.Join(a.Config.Engine.Options.(*table).calls, ", "); !strings.Contains(calls, "accumulate 1, step") {
		t.Errorf("no rehearsal in %s", calls)
	}
}

func TestNeedsAreCheckedBeforeAnyWork(t *testing.T) {
	for keys, want := range map[string]string{
		"method=opd dials.teacher=":               "needs a teacher",
		"method=tree-grpo train.group_size=5":     "train.group_size is 5",
		"method=grpo":                             "dials.kl_coef is 0.01, but the engine holds no reference",
		"method=ppo dials.kl_coef=0":              "needs a value head",
		"dials.everything=true dials.kl_coef=0":   "needs a reference",
		"method=grpo-decoupled":                   "needs a sampler with its own copy of the weights",
		"train.optimizer=muon":                    "has only adamw",
		"dials.kl_coef=0 rollout.temperature=0.7": "set rollout.temperature=1",
	} {
		if a := toy(t, "engine.plain=true clone.steps=5 "+keys).fails(t, want); len(a.Config.Engine.Options.(*table).calls) > 0 {
			t.Errorf("%s: it began work", keys)
		}
	}
}
