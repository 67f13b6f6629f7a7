package sokoban

import (
	"slices"
	"strings"
	"testing"

	"arlarena/env"
	"arlarena/env/envtest"
)

var small = []string{"######", "#    #", "##. @#", "###$ #", "###  #", "######"}

func TestContract(t *testing.T) {
	file := write(t, t.TempDir(), "mixed.xsb", "@$.#\n\n######\n#+$ *#\n#    #\n######\n\n####\n#@*#\n####\n")
	generated, tiny := defaults(), compact()
	generated.Draws, generated.Boxes, tiny.Draws = 100, 2, 1500
	for name, suite := range map[string]envtest.Suite{
		"official": {Options: generated, Settings: env.Settings{MaxTurns: 60, History: 2}},
		"compact":  {Options: tiny, Settings: env.Settings{MaxTurns: 15, History: 2}},
		"file":     {Options: compact(), Settings: env.Settings{Data: file, MaxTurns: 15}},
	} {
		if err := suite.Check(t.Context()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRewards(t *testing.T) {
	for _, c := range []struct {
		name, row, actions string
		rewards            []float64
		done, won          bool
	}{
		{"a win pays once", "#@$ .#", "right right right", []float64{-0.1, 10.9, 0}, true, true},
		{"on and off a target", "#@$. #.$#", "right right", []float64{0.9, -1.1}, false, false},
		{"two boxes do not move", "#@$$..#", "right", []float64{-0.1}, false, false},
		{"off the grid is wall", "@$ .#", "left up down", []float64{-0.1, -0.1, -0.1}, true, false},
		{"still is not a move", "#@$.#", "still jump still up", []float64{-0.1, -0.1, -0.1, -0.1}, false, false},
		{"a box that starts on a target", "#*@$.#", "still up up", []float64{-0.1, 0.9, -0.1}, false, false},
		{"the first name in order wins", "#.$@#", "right,LEFT", []float64{10.9}, true, true},
	} {
		e, _ := begin(t, defaults(), env.Settings{MaxTurns: 3}, c.row)
		var rewards []float64
		var last env.Step
		for action := range strings.FieldsSeq(c.actions) {
			last = step(t, e, action)
			rewards = append(rewards, last.Reward)
		}
		if !slices.Equal(rewards, c.rewards) || last.Done != c.done || last.Success != c.won {
			t.Errorf("%s: rewards %v, last step %+v", c.name, rewards, last)
		}
	}
}

func TestRead(t *testing.T) {
	e, _ := begin(t, defaults(), env.Settings{}, small...)
	for reply, want := range map[string]env.Reading{
		"<think>up</think><action>Go LEFT</action>": {Action: "left", WellFormed: true, Valid: true},
		"<think></think><action>still</action>":     {Action: "still", WellFormed: true, Valid: true},
		"<think></think><action>jump</action>":      {Action: "still", WellFormed: true},
		"<ACTION>down</ACTION><action>up</action>":  {Action: "down"},
		"</action><action>up</action>":              {Action: "still"},
		"<think></think><action>up":                 {Action: "still"},
	} {
		if got := e.Read(reply); got != want {
			t.Errorf("%q: got %+v, want %+v", reply, got, want)
		}
	}
}

func TestOfficialPrompt(t *testing.T) {
	e, first := begin(t, defaults(), env.Settings{History: 2}, small...)
	if got, want := e.Prompt(), (env.Message{Role: "user", Content: instructions + "Board:\n" + officialText(small)}); got[0] != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if first.Anchor != officialText(small) || !slices.Equal(first.Actions, []string{"up", "down", "left", "right"}) {
		t.Errorf("first observation: %+v", first)
	}
	moved := step(t, e, "up").Text
	step(t, e, "jump")
	now := step(t, e, "left").Text
	want := instructions + "Board:\n" + moved + "\nYour move: Still\nBoard:\n" + moved + "\nYour move: Left\nBoard:\n" + now +
		"\nThat is the board now. Turns taken: 3."
	if got := e.Prompt()[0].Content; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	const reply = "<think>I am at row 2, column 4. The box at row 4, column 4 must go up. " +
		"I walk right to get behind it.</think><action>right</action>"
	if got, _ := e.Demonstrate(); got != reply {
		t.Errorf("got %q", got)
	}
}

func TestTemplate(t *testing.T) {
	o := compact()
	o.Template = "{{.Turn}}/{{.MaxTurns}} {{.Taken}} {{.Actions}}{{range .History}} {{.Turn}}:{{.Board}}:{{.Action}}{{end}} {{.Board}}"
	e, _ := begin(t, o, env.Settings{MaxTurns: 9, History: 1}, "######", "#@$ .#", "######")
	step(t, e, "up")
	step(t, e, "right")
	if got, want := e.Prompt()[0].Content, "3/9 2 [up down left right] 2:PX_O:Right _PXO"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTemplateThatFailsLateIsAToolingError(t *testing.T) {
	o := defaults()
	o.Template = "{{.Board}}{{if eq .Turn 5}}{{.Missing}}{{end}}"
	e, _ := begin(t, o, env.Settings{}, small...)
	for range 4 {
		step(t, e, "up")
	}
	e.Prompt()
	_, err := e.Step(t.Context(), "up")
	wantError(t, err, "env.template", "Missing")
}

func TestExpertKeepsItsPlanAndRecovers(t *testing.T) {
	e, _ := begin(t, defaults(), env.Settings{}, "#######", "#     #", "#@$  .#", "#     #", "#######")
	follow := func() env.Step {
		reply, ok := e.Demonstrate()
		if !ok {
			t.Fatal("the expert gave up")
		}
		return step(t, e, e.Read(reply).Action)
	}
	follow()
	step(t, e, "still")
	if !slices.Equal(e.plan, []move{right, right}) {
		t.Errorf("the plan is %v", e.plan)
	}
	step(t, e, "up")
	follow()
	follow()
	if !follow().Success {
		t.Error("no win after a detour")
	}
	e, _ = begin(t, defaults(), env.Settings{}, "#.@$ #")
	if reply, ok := e.Demonstrate(); ok {
		t.Errorf("a lost level gets %q", reply)
	}
}
