package method

import (
	"math/rand/v2"
	"slices"
	"testing"

	"arlarena/rl"
)

func TestShortcutImitatesWinsWithoutTheirSlips(t *testing.T) {
	g := walks("", "ab!", "acab!", "abx.", "ade!", "ab")
	g.Episodes[3].Turns[1].Valid = false
	wantNear(t, "advantages", advantagesOf(t, named(t, "shortcut"), g), 1, 1 /**/, 0, 0, 1, 1 /**/, 0, 0, 0 /**/, 1, 0, 1 /**/, 0)
}

// chatOf is a walk whose prompts grow: each holds the states and replies before it.
func chatOf(states string) rl.Episode {
	e := walk(states)
	var said []int32
	for k := range e.Turns {
		t := &e.Turns[k]
		t.Prompt.Tokens = slices.Concat(said, t.Prompt.Tokens)
		said = slices.Concat(t.Prompt.Tokens, t.Tokens)
	}
	return e
}

func TestShortcutTeachesAWinAsIfItHadNoLoops(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var states, straight []byte
		for range 1 + rng.IntN(12) {
			state := byte('a' + rng.IntN(6))
			if at := slices.Index(straight, state); at >= 0 {
				straight = straight[:at]
			}
			states, straight = append(states, state), append(straight, state)
		}
		for _, play := range []func(string) rl.Episode{walk, chatOf} {
			g := rl.Group{Episodes: []rl.Episode{play(string(states) + "!")}}
			advantagesOf(t, named(t, "shortcut"), g)
			taught := slices.DeleteFunc(g.Episodes[0].Turns, func(t rl.Turn) bool { return t.Advantage == 0 })
			if !slices.EqualFunc(taught, play(string(straight)+"!").Turns, func(a, b rl.Turn) bool {
				return slices.Equal(a.Prompt.Tokens, b.Prompt.Tokens) && slices.Equal(a.Tokens, b.Tokens)
			}) {
				t.Fatalf("%s is not taught as %s", states, straight)
			}
		}
	}
}

func TestShortcutPlaysOneBatchInTenToItsEnd(t *testing.T) {
	m, whole := named(t, "shortcut"), 0
	for i := 1; i <= 20; i++ {
		b, r, e := batchOf(m), rl.Round{}, walk("ababa")
		b.Iteration = i
		if m.Choose(b, &r); r.Enough == nil {
			whole++
		} else if once := walk("aba"); !r.Enough(&e) || r.Enough(&once) {
			t.Fatal("an episode is to end at its second return, and no sooner")
		}
	}
	if whole != 2 {
		t.Errorf("%d of 20 batches were played out", whole)
	}
}
