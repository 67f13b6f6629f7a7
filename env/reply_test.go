package env_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"arlarena/env"
)

func ExampleParseReply() {
	fmt.Printf("%+v\n", env.ParseReply("<think>The box is above.</think>\n<action> Up </action>"))
	fmt.Printf("%+v\n", env.ParseReply("Sure! <action>left</action>"))
	// Output:
	// {Action:Up HasAction:true WellFormed:true}
	// {Action:left HasAction:true WellFormed:false}
}

func TestParseReply(t *testing.T) {
	good := func(action string) env.Reply { return env.Reply{Action: action, HasAction: true, WellFormed: true} }
	bad := func(action string) env.Reply { return env.Reply{Action: action, HasAction: true} }
	for text, want := range map[string]env.Reply{
		" \n<THINK></Think>\u00a0<Action>Go</ACTION>\n":         good("Go"),
		"<think>1 < 2 <b> 想</think><action>a<b</action>":        good("a<b"),
		"<think></think><action></action>":                      good(""),
		"<think></think><action>a</action> done":                bad("a"),
		"<think></think>so<action>a</action>":                   bad("a"),
		"<think></think><action>a</action><action>b</action>":   bad("a"),
		"<think><action>a</action></think><action>b</action>":   bad("a"),
		"<action>a</action><think></think>":                     bad("a"),
		"<think></think>< action >a</ action >":                 bad("a"),
		"<think>< /think ></think><action>a</action>":           bad("a"),
		"<think></think></action><action>a</action>":            bad("a"),
		"<think></think><action>a":                              {},
		"<think></think><actions>a</actions><action x></action": {},
		"": {},
	} {
		if got := env.ParseReply(text); got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

const (
	space  = `[\t-\r\x{85}\p{Z}]*`
	think  = `[tT][hH][iI][nN][kK]` // (?i) would take the Kelvin sign for a K
	action = `[aA][cC][tT][iI][oO][nN]`
)

var (
	shape  = regexp.MustCompile(`(?s)^` + space + `<` + think + `>.*</` + think + `>` + space + `<` + action + `>.*</` + action + `>` + space + `$`)
	anyTag = regexp.MustCompile(`<` + space + `/?` + space + `(` + think + `|` + action + `)` + space + `>`)
	block  = regexp.MustCompile(`(?s)<` + space + action + space + `>(.*?)<` + space + `/` + space + action + space + `>`)
)

// agrees holds the parser to the same rules written as regular expressions.
func agrees(t *testing.T, text string) env.Reply {
	want := env.Reply{WellFormed: shape.MatchString(text) && len(anyTag.FindAllString(text, -1)) == 4}
	if m := block.FindStringSubmatch(text); m != nil {
		want.Action, want.HasAction = strings.TrimSpace(m[1]), true
	}
	if got := env.ParseReply(text); got != want {
		t.Fatalf("%q: got %+v, want %+v", text, got, want)
	}
	return want
}

func TestParseReplyAgreesWithRegexps(t *testing.T) {
	noise := []string{"", " ", "\n", "x", "<", "/", ">", "\xff", "<THINK>", "</think>", "<action>", "< / Action >", "< action>"}
	random := rand.New(rand.NewPCG(1, 2))
	wellFormed := 0
	for range 5000 {
		var b strings.Builder
		for _, piece := range []string{"", "<think>", "", "</think>", "", "<action>", "up", "</action>", ""} {
			if random.IntN(4) == 0 {
				piece = noise[random.IntN(len(noise))]
			}
			b.WriteString(piece)
		}
		if agrees(t, b.String()).WellFormed {
			wellFormed++
		}
	}
	if wellFormed < 500 || wellFormed > 4500 {
		t.Errorf("%d of 5000 replies were well formed: the test no longer covers both kinds", wellFormed)
	}
}

func FuzzParseReply(f *testing.F) {
	f.Add("<think>a</think> <action>b</action>")
	f.Add("< ACTION >b< /action ></think>")
	f.Fuzz(func(t *testing.T, text string) { agrees(t, text) })
}
