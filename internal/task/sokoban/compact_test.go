package sokoban

import (
	"slices"
	"strings"
	"testing"

	"arlarena/env"
)

func TestCompactFormat(t *testing.T) {
	for _, c := range []struct{ name, level, prompt, reply string }{
		{"one box", strings.Join(small, "\n"), "____\n#O_P\n##X_\n##__", "<think>(2,4)(3,3)(2,2)+1-1-1-1</think><action>down</action>"},
		{"indented, corners left out", "    ####\n   ##  #\n  ##@$.#\n  ######", "##__\n#PXO", "<think>(2,2)(2,3)(2,4)+0+1+0+1</think><action>right</action>"},
		{"several boxes", "#######\n#*@$ .#\n#######", "*PX_O", "<think>(1,2)(1,3)(1,5)+0+1+0+2</think><action>right</action>"},
		{"no outer wall", "#@$.", "PXO", "<think>(1,1)(1,2)(1,3)+0+1+0+1</think><action>right</action>"},
	} {
		e, _ := begin(t, compact(), env.Settings{History: 2}, c.level)
		step(t, e, "still")
		if reply, _ := e.Demonstrate(); e.Prompt()[0].Content != c.prompt || reply != c.reply {
			t.Errorf("%s: got %q and %q", c.name, e.Prompt()[0].Content, reply)
		}
	}
}

func TestCompactRepliesAreTwelveWords(t *testing.T) {
	o := compact()
	o.Draws = 500
	s := open(t, o, env.Settings{})
	list := s.Info().Words
	for _, task := range s.tasks {
		e, _, err := s.Start(t.Context(), task.ID, 0)
		if err != nil {
			t.Fatal(err)
		}
		reply, _ := e.(env.Expert).Demonstrate()
		n := 0
		for rest := reply; rest != ""; n++ {
			i := slices.IndexFunc(list, func(word string) bool { return strings.HasPrefix(rest, word) })
			if i < 0 {
				t.Fatalf("%s: no word starts %q", task.ID, rest)
			}
			rest = rest[len(list[i]):]
		}
		if prompt := e.Prompt()[0].Content; n != 12 || len(prompt) != 19 {
			t.Fatalf("%s: %d words in %q, for %q", task.ID, n, reply, prompt)
		}
	}
	if e, _ := begin(t, compact(), env.Settings{}, "#+$*#"); !slices.Equal(e.source.Info().Words, list) {
		t.Error("a file has other words than generated levels")
	}
}
