package train

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"arlarena/internal/engine"
	"arlarena/rl"
)

// spy keeps what each iteration learns from.
type spy struct {
	Spy bool `yaml:"spy" doc:"for tests"`
}

func init() { rl.Register("spy", spy{}) }

func (h *spy) On() bool { return h.Spy }

// spied has, for each iteration, the turns that it learnt from.
var spied [][]rl.Turn

func (*spy) Credit(_ context.Context, b *rl.Batch) error {
	var turns []rl.Turn
	for _, t := range b.Turns() {
		turns = append(turns, *t)
	}
	spied = append(spied, turns)
	return nil
}

func TestABatchIsPlayedByTheWeightsOfItsLag(t *testing.T) {
	for _, lag := range []int{1, 2} {
		spied = nil
		a := toy(t, fmt.Sprint("method=grpo dials.spy=true checkpoint.every=1 checkpoint.keep=0 dials.max_lag=", lag)).succeeds(t)
		after := func(iteration int) *table {
			e := &table{}
			must(t, e.Load(t.Context(), filepath.Join(a.Dir, "checkpoints", fmt.Sprintf("%06d", max(0, iteration)), "engine")))
			return e
		}
		for i, turns := range spied {
			player, learner := after(i-lag), after(i)
			for _, turn := range turns {
				b := engine.Batch{Temperature: 1}
				if !slices.Equal(turn.Logprobs, player.scores(rl.Policy, b, turn.Sequence()).Logprobs) ||
					!slices.Equal(turn.Old.Logprobs, learner.scores(rl.Policy, b, turn.Sequence()).Logprobs) {
					t.Fatalf("with a lag of %d, iteration %d was played or scored by other weights", lag, i+1)
				}
			}
		}
		if last := lines(t, a.Dir, "train")[5]; len(spied) != 6 || last["staleness_max"] != float64(3*lag+2) || last["sampler_gap"] == 0.0 {
			t.Errorf("with a lag of %d it logged %v", lag, last)
		}
	}
}

func TestEveryMethodRepeatsAndResumesWithALag(t *testing.T) {
	for _, method := range rl.Methods() {
		keys := "dials.max_lag=2 method=" + method
		whole, cut := toy(t, keys).succeeds(t), toy(t, keys+" train.iterations=3").succeeds(t)
		cut.Resume, cut.keys = true, whole.keys
		if method != "holderpo" && weightsIn(t, cut.succeeds(t).Dir, "model") != weightsIn(t, whole.Dir, "model") { // whose exponent follows the run's length
			t.Errorf("%s: the weights differ from the unbroken run's", method)
		}
	}
}

func TestALagResumesOnTheNativeEngineWithMuon(t *testing.T) {
	const keys = "method=grpo-decoupled train.optimizer=muon train.iterations=5 "
	whole, cut := branch(t, keys+"threads=2").succeeds(t), branch(t, keys+"train.iterations=2").succeeds(t)
	cut.Resume, cut.keys = true, keys
	if weightsIn(t, cut.succeeds(t).Dir, "model") != weightsIn(t, whole.Dir, "model") || !reflect.DeepEqual(lines(t, cut.Dir, "train"), lines(t, whole.Dir, "train")) {
		t.Error("the weights or metrics differ from the unbroken run's")
	}
}

func TestTurnsWithoutAGradientAreLeftOutAndChangeNothing(t *testing.T) {
	const keys = "method=grpo dials.invalid_penalty=0 dials.kl_coef=0 "
	// So small a bonus is lost in rounding, but has every turn computed.
	all, some := toy(t, keys+"dials.entropy_coef=1e-300").succeeds(t), toy(t, keys+"dials.entropy_coef=0").succeeds(t)
	computed := func(a *attempt) (n int) {
		for _, call := range a.Config.Engine.Options.(*table).calls {
			turns, _ := strconv.Atoi(strings.TrimPrefix(call, "accumulate "))
			n += turns
		}
		return n
	}
	for _, name := range []string{"grad_norm", "policy_loss", "success", "out_low"} {
		if got, want := column(t, some.Dir, "train", name), column(t, all.Dir, "train", name); !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	if computed(some) >= computed(all) {
		t.Errorf("%d turns were computed, of %d", computed(some), computed(all))
	}
}

func TestEvaluationsAreSpreadOverABudget(t *testing.T) {
	a := toy(t, "train.tokens=4000 eval.times=4 method=grpo").succeeds(t)
	spent, evaluated := column(t, a.Dir, "train", "tokens_total"), column(t, a.Dir, "eval", "iteration")
	for quarter, iteration := range evaluated[1:] {
		if at, mark := int(iteration.(float64))-1, 1000*float64(quarter+1); len(evaluated) != 5 || spent[at].(float64) < mark || spent[at-1].(float64) >= mark {
			t.Errorf("it evaluated after the iterations %v, which ended at %v tokens", evaluated, spent)
		}
	}
}
