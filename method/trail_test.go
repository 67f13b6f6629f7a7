package method

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"testing"

	"arlarena/env"
	"arlarena/rl"
)

// walk is an episode through states of one letter each, in which an action is named after where it is meant to lead. It
// is won if it ends in !, lost if in ., and otherwise stopped.
func walk(states string) rl.Episode {
	last := states[len(states)-1:]
	e := rl.Episode{LastState: last, Success: last == "!", Done: last == "!" || last == "."}
	for k := range len(states) - 1 {
		t := turn(0, 0)
		t.State, t.Action, t.Prompt = states[k:k+1], states[k+1:k+2], &rl.Prompt{Tokens: []int32{int32(states[k])}}
		t.Tokens[0], e.Turns = int32(states[k+1]), append(e.Turns, t)
	}
	if e.Stopped = !e.Done; e.Success {
		e.Turns[len(e.Turns)-1].Reward = 10
	}
	return e
}

func walks(task string, all ...string) rl.Group {
	g := rl.Group{Task: env.Task{ID: task}}
	for _, states := range all {
		g.Episodes = append(g.Episodes, walk(states))
	}
	return g
}

func TestTrailCreditsWhatBringsAWinNearer(t *testing.T) {
	got := advantagesOf(t, named(t, "trail"), walks("", "ab!", "acdb!", "abxy.", "aab!"))
	wantNear(t, "advantages", got, 1, 1 /**/, 0, 1, 1, 1 /**/, 1, -1, 0, 0 /**/, -1, 1, 1)
}

func TestTrailFallsBackOnGRPO(t *testing.T) {
	chance, graded, partial := walks("", "ab!", "ac."), walks("", "a!", "ab!"), walks("", "a.", "ab.", "ac.")
	chance.Episodes[1].Turns[0].Action = "b"
	graded.Episodes[1].Turns[1].Reward = 20
	partial.Episodes[1].Turns[0].Reward = 0.5
	for name, g := range map[string]rl.Group{"a move with two ends": chance, "a longer win that pays more": graded, "no win": partial} {
		want := advantagesOf(t, with(t, `"stats_over": "episode"`), g)
		if wantNear(t, name, advantagesOf(t, named(t, "trail"), g), want...); slices.Max(want) == 0 {
			t.Errorf("%s teaches nothing", name)
		}
	}
}

func TestTrailComesBackToAHalfWonTaskWithItsMap(t *testing.T) {
	m := named(t, "trail")
	chosen := func() string {
		r := rl.Round{Tasks: []env.Task{{ID: "x", Part: "other"}, {ID: "y"}}}
		m.Choose(batchOf(m), &r)
		return r.Tasks[0].ID + " " + r.Tasks[1].ID
	}
	credited(t, m, walks("won", "a!", "a!"), walks("half", "abc!", "ad."), walks("lost", "a.", "a."))
	for range 2 {
		if got := chosen(); got != "x half" {
			t.Fatalf("it chose %s", got)
		}
		wantNear(t, "advantages", advantagesOf(t, m, walks("half", "abe", "abc!"))[:2], 1, -1)
	}
	if got := chosen(); got != "x y" {
		t.Errorf("after two more plays it chose %s", got)
	}
}

func TestWithoutItsMapTrailSetsAWinAgainstThoseThatCircled(t *testing.T) {
	got := advantagesOf(t, with(t, `"advantage": "trail", "trail_graph": false`), walks("", "a!", "acaca"))
	if got[0] <= 0 || got[1] >= 0 {
		t.Errorf("the advantages are %v", got)
	}
}

func TestUnderALagATaskKeepsItsMapWhileItIsPlayed(t *testing.T) {
	m, plays := named(t, "trail"), map[string]int{}
	var waiting *rl.Batch
	for i := 1; i <= 60; i++ {
		next, r := batchOf(m), rl.Round{}
		for j := range 8 {
			r.Tasks = append(r.Tasks, env.Task{ID: strconv.Itoa(8*i + j)})
		}
		next.Iteration = i
		m.Choose(next, &r)
		for _, task := range r.Tasks {
			if plays[task.ID]++; plays[task.ID] > 3 {
				t.Fatalf("task %s is played a fourth time", task.ID)
			}
			next.Groups = append(next.Groups, walks(task.ID, "ab!", "ac."))
		}
		if waiting != nil {
			must(t, m.Credit(t.Context(), waiting))
		}
		waiting = next
	}
	if len(plays) > 8*60-100 {
		t.Errorf("%d tasks were played, so hardly any came back", len(plays))
	}
}

func TestTrailsMemoryIsBoundedAndSurvivesACheckpoint(t *testing.T) {
	const keys = `"advantage": "trail", "rehearse": 3, "rehearse_tokens": 20`
	m, r := with(t, keys), seeded(1)
	for i := range 200 {
		b := credited(t, m, walks(strconv.Itoa(i), "a"+string(rune('b'+r.IntN(20)))+"!", "az."))
		must(t, m.Schedule(t.Context(), b, func(func(*rl.Update) error) error { return nil }, nil))
		if b.Metrics["lessons"] > 10 {
			t.Fatalf("it holds %v lessons of two tokens", b.Metrics["lessons"])
		}
	}
	written := func(m *rl.Method) []byte {
		s, err := m.State()
		must(t, err)
		data, err := json.Marshal(s)
		must(t, err)
		return data
	}
	var stored rl.State
	var pool []trailMap
	decode(t, written(m), &stored)
	decode(t, stored["trail_pool"].(json.RawMessage), &pool)
	other := with(t, keys)
	if must(t, other.Restore(stored)); len(pool) != 4 || !bytes.Equal(written(other), written(m)) {
		t.Errorf("the pool has %d tasks, and the state\n%s\ncame back as\n%s", len(pool), written(m), written(other))
	}
}

func TestLessonsKeepTheNewestReplyToEachPrompt(t *testing.T) {
	var l lessons
	r, newest := seeded(2), map[int32][]int32{}
	for range 1000 {
		s := rl.Sequence{Prompt: []int32{r.Int32N(30)}, Reply: make([]int32, 1+r.IntN(5))}
		l.put(s)
		l.trim(50)
		newest[s.Prompt[0]] = s.Reply
		tokens, prompts := 0, map[int32]bool{}
		for _, s := range l.list {
			if tokens += sizeOf(s); prompts[s.Prompt[0]] || len(s.Reply) != len(newest[s.Prompt[0]]) {
				t.Fatalf("%v is a repeat, or not the newest", s)
			}
			prompts[s.Prompt[0]] = true
		}
		if tokens != l.tokens || tokens > 50 {
			t.Fatalf("it holds %d tokens, and counts %d", tokens, l.tokens)
		}
	}
}
