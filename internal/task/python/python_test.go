package python_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"arlarena/env"
	"arlarena/env/envtest"
	"arlarena/internal/task/python"
	"arlarena/internal/worker/workertest"
)

const (
	sums  = `{"prompt": "2+2", "answer": "4"}` + "\n" + `{"prompt": "3+3", "answer": "6"}`
	chats = `{"prompt": [{"role": "user", "content": "Count"}], "answer": "3", "target": 2}` + "\n" + `{"prompt": "Other", "answer": "", "target": 1}`
)

func named(names string) (objects []string) {
	for name := range strings.FieldsSeq(names) {
		objects = append(objects, "testdata/task.py:"+name)
	}
	return objects
}

func options(t *testing.T, rewards, tools, factory string) *python.Options {
	t.Helper()
	o := python.Kind.Defaults().(*python.Options)
	o.Python, o.Reward, o.Tools, o.Factory = workertest.Python(t), named(rewards), named(tools), strings.Join(named(factory), "")
	return o
}

func try(t *testing.T, o *python.Options, rows string) (env.Source, error) {
	t.Helper()
	s := env.Settings{MaxTurns: 9, History: 2, Grouped: true}
	if rows != "" {
		s.Data = filepath.Join(t.TempDir(), "rows.jsonl")
		if err := os.WriteFile(s.Data, []byte(rows), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	source, err := o.Open(t.Context(), s)
	if err == nil {
		t.Cleanup(func() { source.(io.Closer).Close() })
	}
	return source, err
}

func open(t *testing.T, o *python.Options, rows string) env.Source {
	t.Helper()
	source, err := try(t, o, rows)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// play gives replies on the first task.
func play(t *testing.T, source env.Source, replies ...string) (env.Played, []env.Step) {
	t.Helper()
	e, first, err := source.Start(t.Context(), source.Tasks()[0].ID, 1)
	if err != nil {
		t.Fatal(err)
	}
	steps := []env.Step{{Observation: first}}
	for _, reply := range replies {
		step, err := e.Step(t.Context(), e.Read(reply).Action)
		if err != nil {
			t.Fatal(err)
		}
		steps = append(steps, step)
	}
	return env.Played{Episode: e}, steps
}

func judge(t *testing.T, source env.Source, group []env.Played, want ...env.Verdict) {
	t.Helper()
	if got, err := source.(env.Judge).Judge(t.Context(), group); err != nil || !slices.Equal(got, want) {
		t.Errorf("the verdicts are %+v, %v; want %+v", got, err, want)
	}
}

func wantMetrics(t *testing.T, p env.Played, want map[string]float64) {
	t.Helper()
	if got := p.Episode.(env.Measured).Metrics(); !maps.Equal(got, want) {
		t.Errorf("the metrics are %v, want %v", got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%q is not in the error: %v", part, err)
		}
	}
}

func call(name, arguments string) string {
	return fmt.Sprintf(`<tool_call>{"name": %q, "arguments": {%s}}</tool_call>`, name, arguments)
}

func TestRewardsAreWeightedAndMayAbstain(t *testing.T) {
	t.Parallel()
	o := options(t, "correct short", "", "")
	o.RewardWeights = []float64{2, 0.25}
	source := open(t, o, sums)
	var group []env.Played
	for _, reply := range []string{"4", "5", "it is 4"} {
		p, _ := play(t, source, reply)
		group = append(group, p)
	}
	judge(t, source, group, env.Verdict{Reward: 2.25, Success: true}, env.Verdict{Reward: 0.25}, env.Verdict{})
	wantMetrics(t, group[1], map[string]float64{"reward/correct": 0, "reward/short": 1, "task/size": 3})
	wantMetrics(t, group[2], map[string]float64{"reward/correct": 0, "task/size": 3})

	source = open(t, options(t, "short", "", ""), sums)
	p, _ := play(t, source, "it is 4")
	judge(t, source, []env.Played{p}, env.Verdict{Unscored: true})
}

func TestVerlsReward(t *testing.T) {
	t.Parallel()
	const row = `{"prompt": [{"role": "user", "content": "%s"}], "reward_model": {"ground_truth": "4"}, "extra_info": {"bonus": 0.25}}` + "\n"
	source := open(t, options(t, "score", "", ""), fmt.Sprintf(row, "a")+fmt.Sprintf(row, "b"))
	right, _ := play(t, source, "4")
	wrong, _ := play(t, source, "5")
	judge(t, source, []env.Played{right, wrong}, env.Verdict{Reward: 0.75, Success: true}, env.Verdict{Reward: 0.75})
	wantMetrics(t, right, map[string]float64{"reward/score": 0.75, "task/acc": 1})
}

func TestAToolsExceptionGoesBackToTheModel(t *testing.T) {
	t.Parallel()
	source := open(t, options(t, "said", "add", ""), chats)
	sum := call("add", `"a": 1, "b": 2`)
	p, steps := play(t, source, call("add", `"a": -1, "b": 2`), call("add", `"a": 1, "b": 2, "c": 3`), sum+call("sub", ""), "It is 3")
	for i, want := range []string{"{'error': 'no negatives'}", "unexpected keyword", "3\n{'error': 'Tool sub not found.'}"} {
		if s := steps[i+1]; !strings.Contains(s.Text, want) || s.Anchor != s.Text || s.Done || s.Invalid != (i > 0) {
			t.Errorf("step %d is %+v, want %q", i+1, s, want)
		}
	}
	// An episode that runs out of turns is not paid for what its tool said.
	cut, _ := play(t, source, sum)
	judge(t, source, []env.Played{p, cut}, env.Verdict{Reward: 1, Success: true}, env.Verdict{})
	wantMetrics(t, p, map[string]float64{"reward/said": 1, "tools/calls": 4, "tools/errors": 3})
	if r := p.Episode.Read(`<tool_call>{"name": "add", `); r.WellFormed || r.Valid || !steps[4].Done {
		t.Errorf("a broken call reads as %+v, and the last step is %+v", r, steps[4])
	}
}

func TestSlowToolsRunSideBySide(t *testing.T) {
	t.Parallel()
	source := open(t, options(t, "said", "meet", ""), chats)
	var all errgroup.Group
	for range 64 {
		p, _ := play(t, source)
		all.Go(func() error {
			if step, err := p.Episode.Step(t.Context(), call("meet", "")); step.Text != "met" {
				return fmt.Errorf("%q, %w", step.Text, err)
			}
			return nil
		})
	}
	if err := all.Wait(); err != nil {
		t.Error(err)
	}
}

func TestTRLsEnvironment(t *testing.T) {
	t.Parallel()
	source := open(t, options(t, "", "", "Counter"), chats)
	up := call("up", "")
	twice, steps := play(t, source, up, up, "done")
	once, _ := play(t, source, up, "done")
	if steps[0].Text != "Count to 2" || steps[0].Anchor != "at 0" || steps[2].Anchor != "at 2" {
		t.Errorf("the steps are %+v", steps)
	}
	judge(t, source, []env.Played{twice, once}, env.Verdict{Reward: 1, Success: true}, env.Verdict{})
}

func TestGymEpisodesKeepTheirOwnRandomNumbers(t *testing.T) {
	t.Parallel()
	source := open(t, options(t, "", "", "Dice"), "")
	p, alone := play(t, source, "a", "bad", "b", "win")
	if last := alone[4]; !last.Done || !last.Success || last.Score != 1 || !alone[2].Invalid || alone[1].Anchor != alone[1].Text {
		t.Errorf("the steps are %+v", alone)
	}
	if prompt := p.Episode.Prompt(); len(prompt) != 5 || prompt[0].Content != alone[0].Text || prompt[1].Content != "b" {
		t.Errorf("with a history of 2 the prompt is %+v", prompt)
	}
	// The second also needs the main thread half way through a step.
	first, _ := play(t, source)
	second, _ := play(t, source)
	for k, replies := range [][]string{{"a", "a"}, {"a", "alarm"}, {"a", "a"}} {
		for i, p := range []env.Played{first, second} {
			if step, err := p.Episode.Step(t.Context(), replies[i]); err != nil || step.Text != alone[k+1].Text {
				t.Fatalf("episode %d, turn %d: %q, %v; want %q", i, k+1, step.Text, err, alone[k+1].Text)
			}
		}
	}
	wantMetrics(t, second, map[string]float64{"task/turns": 3})
}

func TestContract(t *testing.T) {
	o := options(t, "", "", "Dice")
	o.Tasks = 20
	if err := (envtest.Suite{Options: o, Settings: env.Settings{MaxTurns: 3, History: 2}, Episodes: 50}).Check(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestBadInputIsRefusedOnOpening(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ rewards, tools, factory, rows, want string }{
		{"", "", "", sums, "needs env.reward or env.factory"},
		{"correct", "", "", "", "set env.data"},
		{"corect", "", "", sums, "did you mean correct?"},
		{"wrong_signature", "", "", sums, "wrong_signature(reply) has neither TRL's signature"},
		{"wants_column", "", "", sums, "needs solution, and env.data has no such column; it has prompt, answer"},
		{"looks_up_column", "", "", sums, "needs solution"},
		{"score", "", "", `{"prompt": "a"}`, "rows.jsonl:1"},
		{"correct", "", "", sums + "\n" + `{"question": "a"}`, "rows.jsonl:3"},
		{"correct", "", "", `{"prompt": [{"role": "user", "content": [{"type": "image"}]}]}`, `message 1: its content has a part of the type "image"`},
		{"correct", "bare", "", sums, "the tool bare has no docstring"},
		{"", "", "Counter", sums, "Counter.reset needs target"},
		{"", "add", "Dice", "", "env.tools cannot be used with Dice"},
	} {
		_, err := try(t, options(t, c.rewards, c.tools, c.factory), c.rows)
		wantError(t, err, c.want)
	}
}

func TestAFaultInARewardEndsTheRun(t *testing.T) {
	t.Parallel()
	for reward, want := range map[string][]string{
		"raises":  {"the reward raises raised ZeroDivisionError", "return [1 / 0]"},
		"nan":     {"the reward nan gave NaN"},
		"too_few": {"gave 0 rewards for 1 completions"},
		"hangs":   {"the reward hangs has not returned", "time.sleep(3600)"},
		"spins":   {"env.timeout"},
		"exits":   {"exit status 3"},
	} {
		t.Run(reward, func(t *testing.T) {
			t.Parallel()
			o := options(t, reward, "", "")
			if reward == "hangs" || reward == "spins" {
				o.Timeout = time.Second
			}
			source := open(t, o, sums)
			p, _ := play(t, source, "4")
			_, err := source.(env.Judge).Judge(t.Context(), []env.Played{p})
			if wantError(t, err, want...); !errors.Is(err, env.ErrDown) {
				t.Errorf("%v would cost only an episode", err)
			}
		})
	}
}
