package webshop

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"arlarena/env"
)

// startGoal starts the task whose goal begins with a text.
func startGoal(t *testing.T, s *source, text string) *episode {
	for _, task := range s.tasks {
		if e, _ := start(t, s, task.ID); strings.HasPrefix(e.goal.text, text) {
			return e
		}
	}
	t.Fatalf("no goal %q", text)
	return nil
}

const bootsGoal = "Find me boots with color: red, and size: navy | teal"

func TestPages(t *testing.T) {
	e := startGoal(t, open(t, defaults(), folder(t, nil)), bootsGoal)
	const (
		results = "Page 1 (Total results: 1);Next >;A1;Trail Boots;$1020.5 to $1030.0"
		item    = "< Prev;size;8;navy | teal;color;red;8;Trail Boots;Price: $1020.5 to $1030.0;Rating: N.A.;Description;Features;Reviews;Buy Now"
	)
	for _, c := range [][2]string{
		{"search[LEATHER boot] and more", results},
		{"click[Next >]", "Page 2 (Total results: 1);< Prev;Next >"},
		{"click[a1]", "Page 2 (Total results: 1);< Prev;Next >"},
		{"click[< prev]", results},
		{"click[A1]", item},
		{"click[ features]", item},
		{"click[features]", "< Prev;Dry feet;"},
		{"click[< prev]", item},
		{"click[description]", `< Prev;Café-brown "leather" \`},
		{"search[<q> boots ]", results},
		{"search[<c> garden tools]", "Page 1 (Total results: 1);Next >;A2;Tea Mug;$100.0"},
		{"search[<c>]", "Page 1 (Total results: 0);Next >"},
		{"search[<a> waterproof]", "Page 1 (Total results: 0);Next >"},
	} {
		want := strings.ReplaceAll("Instruction:;"+bootsGoal+";Back to Search;"+c[1], ";", separator)
		if got := play(t, e, c[0]).Text; got != want {
			t.Fatalf("after %s:\n got %s\nwant %s", c[0], got, want)
		}
	}
	if got := play(t, e, "search[<r>]").Text; !strings.Contains(got, "Total results: 2") {
		t.Errorf("a random search gives %s", got)
	}
	if got := play(t, e, "click[back to search]"); got.Anchor != "'Search'" || got.Actions[0] != "search[<your query>]" {
		t.Errorf("the start page is %+v", got)
	}
}

func TestChoicesAndScore(t *testing.T) {
	s := open(t, defaults(), folder(t, nil))
	for clicks, want := range map[string]float64{
		"":                                 0.5,
		"red,navy | teal":                  1,
		"navy | teal,red,8":                0.75, // 8 is under both names, so it is a colour
		"red,reviews,< prev,navy | teal":   1,
		"red,navy | teal,< prev,a1":        0.5,
		"red,navy | teal,search,elsewhere": 1,
	} {
		e := startGoal(t, s, bootsGoal)
		play(t, e, "search[boots]", "click[a1]")
		for name := range strings.SplitSeq(clicks, ",") {
			play(t, e, click(name))
		}
		got := play(t, e, click(buyButton))
		if !got.Done || got.Score != want || got.Success != (want == 1) || (got.Reward == 10) != got.Success {
			t.Errorf("%s: got %+v, want a score of %v", clicks, got, want)
		}
		if after := play(t, e, "search[mug]"); after.Reward != 0 || !after.Done || after.Score != want {
			t.Errorf("after the end: %+v", after)
		}
	}
	e := startGoal(t, s, bootsGoal)
	if got := play(t, e, "search[mug]", "click[a2]", click(buyButton)); got.Score != 0 {
		t.Errorf("a mug scores %v as boots", got.Score)
	}
	o := defaults()
	o.Goals = "human"
	e = startGoal(t, open(t, o, folder(t, nil)), "dark red boots, please")
	if got := play(t, e, "search[boots]", "click[a1]", "click[red]", click(buyButton)); !got.Success || len(e.source.tasks) != 1 {
		t.Errorf("the one human goal gives %+v", got)
	}
}

func FuzzAction(f *testing.F) {
	for _, action := range []string{"click[a]", "a[b[c]]d]\n[e]", "[x]", "x[]]", "x[[]", "x[]"} {
		f.Add(action)
	}
	official := regexp.MustCompile(`^(.+)\[(.+)\]`)
	f.Fuzz(func(t *testing.T, action string) {
		want := append(official.FindStringSubmatch(action), "", "", "")
		if verb, argument := parseAction(action); verb != want[1] || argument != lower(want[2]) {
			t.Fatalf("got %q and %q, want %q", verb, argument, want[1:3])
		}
	})
}

// followExpert reports whether the expert took the task on. If it did, it must win.
func followExpert(t *testing.T, s *source, id string) bool {
	e, _ := start(t, s, id)
	if _, ok := e.Demonstrate(); !ok {
		return false
	}
	if !expertWins(t, e, maxOptions) {
		t.Fatalf("the expert does not win %q", e.goal.text)
	}
	return true
}

func expertWins(t *testing.T, e *episode, turns int) bool {
	for range turns {
		reply, ok := e.Demonstrate()
		r := e.Read(reply)
		if !ok || !r.Valid {
			return false
		}
		if step := play(t, e, r.Action); step.Done {
			return step.Success
		}
	}
	return false
}

// wander takes a few random actions, of the page's own and the searches, and buys nothing.
func wander(test *testing.T, t *rapid.T, e *episode, searches ...string) {
	for range rapid.IntRange(0, 8).Draw(t, "turns") {
		actions := slices.DeleteFunc(slices.Clone(e.seen.Actions), func(a string) bool { return a == click(buyButton) })
		play(test, e, rapid.SampledFrom(append(actions, searches...)).Draw(t, "action"))
	}
}

func TestExpertTakesOverFromAnyPage(test *testing.T) {
	s := open(test, defaults(), "")
	rapid.Check(test, func(t *rapid.T) {
		e, _ := start(test, s, rapid.SampledFrom(s.tasks).Draw(t, "task").ID)
		wander(test, t, e, "search[red mugs]", "search["+e.goal.text+"]")
		if !expertWins(test, e, 15) {
			t.Fatal("the expert does not win")
		}
	})
}

func TestExpertOnOfficialGoals(t *testing.T) {
	s, won, turns := official(t), 0, 0
	for _, task := range s.tasks[:heldOut] {
		e, _ := start(t, s, task.ID)
		if _, ok := e.Demonstrate(); !ok {
			continue
		}
		if won++; !expertWins(t, e, Kind.MaxTurns) {
			t.Errorf("the expert does not win %q", e.goal.text)
		}
		turns += e.turns
	}
	t.Logf("won %d of %d, in %.1f turns each", won, heldOut, float64(turns)/float64(won))
	if won < 450 { // about 7% of the goals cannot be won with their own product
		t.Error("want at least 450")
	}
}

func promptOf(e env.Episode) string { return e.Prompt()[0].Content }

func TestOfficialPrompt(t *testing.T) {
	long := strings.Replace(sample[smallProducts], "Café", strings.Repeat("é", maxPromptCharacters), 1)
	e := startGoal(t, open(t, defaults(), folder(t, map[string]string{smallProducts: long})), bootsGoal)
	play(t, e, "wait", "search[zebra]", "click[back to search]")
	want := instructions + "Request: " + bootsGoal + `
Turns taken: 3. The last 2:
[Observation 2: ''Search'', Action 2: 'search[zebra]']
[Observation 3: ''Back to Search' [SEP] 'Page 1 (Total results: 0)' [SEP] 'Next >'', Action 3: 'click[back to search]']
Turn 4. Page: 'Search'
Actions:
'search[<your query>]',
'click[search]',`
	if got := promptOf(e); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if play(t, e, "search[boots]", "click[a1]", "click[description]", "click[< prev]"); strings.Contains(promptOf(e), "Observation") {
		t.Error("an overlong prompt keeps its history")
	}
}

func TestCompactPrompt(t *testing.T) {
	o := defaults()
	o.Prompt = "compact"
	e := startGoal(t, open(t, o, folder(t, nil)), bootsGoal)
	for _, c := range [][2]string{
		{"click[1]", "search"},
		{"search[zebra]", "no results"},
		{"search[boots]", "1. Trail Boots $1020.5 to $1030.0"},
		{"click[1]", "Trail Boots $1020.5 to $1030.0\nsize: 8|navy | teal\ncolor: red|8\nchosen: "},
		{"click[red]", "Trail Boots $1020.5 to $1030.0\nsize: 8|navy | teal\ncolor: red|8\nchosen: red"},
	} {
		play(t, e, e.Read("<think></think><action>"+c[0]+"</action>").Action)
		if got := promptOf(e); got != bootsGoal+"\n"+c[1] {
			t.Errorf("after %s: %q", c[0], got)
		}
	}
}

func TestPlainPrompt(t *testing.T) {
	e := startGoal(t, openPlain(t, folder(t, nil)), bootsGoal)
	if got := promptOf(e); got != e.seen.Text {
		t.Errorf("the prompt is %q, and the shop's text %q", got, e.seen.Text)
	}
	//nolint:gocritic // the spaces round a reply are part of the case
	for reply, valid := range map[string]bool{" Search[boots]\n": true, "<think>a\nb</think>click[a1]": true, "click[a1]\nclick[red]": false, "buy[a1]": false, "": false} {
		if e.Read(reply).Valid != valid {
			t.Errorf("%q: valid is %v", reply, !valid)
		}
	}
	var replies, pages []string
	var step env.Step
	for !step.Done {
		reply, _ := e.Demonstrate()
		step = play(t, e, e.Read(reply).Action)
		replies, pages = append(replies, reply), append(pages, e.Follow()[0].Content)
		if len(replies) == 2 && !strings.HasSuffix(promptOf(e), pages[0]+"\n> click[a1]\n"+pages[1]) {
			t.Errorf("the window is %q", promptOf(e))
		}
	}
	if !step.Success || replies[1] != "click[A1]" || !strings.HasPrefix(pages[1], "Back to Search [SEP] < Prev") || pages[2] != samePage {
		t.Errorf("the expert said %q, and saw %q", replies, pages)
	}
}

func TestTemplate(t *testing.T) {
	o := defaults()
	o.Template = "{{.Goal}}|{{range .History}}{{.Action}}{{end}}|{{.Turn}}/{{.MaxTurns}}|{{.Page}}|{{index .Actions 0}}"
	e := startGoal(t, open(t, o, folder(t, nil)), bootsGoal)
	if play(t, e, "{{wait}}"); promptOf(e) != bootsGoal+"|{{wait}}|2/15|'Search'|search[<your query>]" {
		t.Errorf("got %q", promptOf(e))
	}
	for text, want := range map[string]string{"{{.Goal}}": "never shows {{.Page}}", "{{.Page}}": "never shows {{.Goal}}", "{{.Board}}": "Board"} {
		if o.Template = text; o.Validate() == nil || !strings.Contains(o.Validate().Error(), want) {
			t.Errorf("%s: got %v", text, o.Validate())
		}
	}
}
