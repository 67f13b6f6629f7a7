package grammar

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

var (
	testSchema = Schema{
		Actions: []Signature{{"look", []string{"r"}}},
		Relation: func(name string) (index, arity int, ok bool) {
			index = slices.Index([]string{"open", "in"}, name)
			return index, index + 1, index >= 0
		},
	}
	testScene = Scene{
		Names:  []string{"box 1", "pen 2", "pen 1", "cup 1", "", "bin 1"},
		IDs:    []string{"b", "p", "q", "c", "ghost", "x"},
		Facts:  [][][4]uint16{{{0}}, {{1, 0}, {1, 5}, {2, 0}, {3, 0}}},
		Filler: "dust.",
	}
)

const testGrammar = `# A comment.
grammar :: """{
  "intro": [{"rhs": "replaced"}],
  "state": [{"condition": "open(r:receptacle)", "rhs": "open"}, {"rhs": "shut"}],
  "any": [{"condition": "in(o:object, r:receptacle)", "rhs": "[{o | in(o:object, r:receptacle)}]"}],
  "item(o)": [{"rhs": "{o.definite} {o.name}"}],
  "loop": [{"rhs": "#loop#"}],
  "unused": [{"rhs": "#missing# {"}],
  "list_empty": [{"rhs": "nothing"}], "list_separator": [{"rhs": ", "}], "list_last_separator": [{"rhs": ", and "}]
}""";
action Look {
  template :: "look {r}";
  feedback :: "#tried#";
  grammar :: """{"intro": [{"rhs": "hello"}], "tried": [{"rhs": TEXT}]}""";
}
action Spare { template :: "#missing#"; }`

func withText(text string) string {
	quoted, _ := json.Marshal(text)
	return strings.Replace(testGrammar, "TEXT", string(quoted), 1)
}

// feedback expands the feedback of looking at an entity.
func feedback(file string, entity uint16) (string, error) {
	g, err := Parse(file, testSchema)
	if err != nil {
		return "", err
	}
	var w Writer
	w.Reset(g, testScene)
	w.Write(&g.Actions[0].Feedback, []uint16{entity})
	return string(w.Bytes), w.Err
}

func TestExpansion(t *testing.T) {
	const contents = "[{o.indefinite + ' ' + o.name | in(o:object, r:receptacle)}]"
	for _, c := range []struct {
		text   string
		entity uint16
		want   string
	}{
		{"\n  #intro#, {r} } ", 0, "hello, box 1 } "},
		{"#state#", 0, "open"},
		{"#state#", 5, "shut"},
		{contents, 0, "a pen 2, a pen 1, and a cup 1"},
		{contents, 5, "a pen 2"},
		{contents, 3, "nothing"},
		{"#any#", 0, "pen 2, pen 1, and cup 1"}, // a condition binds nothing
		{"[{#item(o)# | in(o:object, x:receptacle)}]", 3, "the pen 2, the pen 2, and the pen 1"}, // the cup is taken, by r
		{"{o.id | open(r:receptacle) & in(o:object, r:receptacle)}", 0, "pqc"},
		{"{r.name or r.id}", 4, "ghost"},
		{"{r.name or r.id}", 0, "box 1"},
		{"Task: " + Hole, 0, "Task: dust."},
	} {
		if got, err := feedback(withText(c.text), c.entity); got != c.want || err != nil {
			t.Errorf("%q on %d: got %q and %v, want %q", c.text, c.entity, got, err, c.want)
		}
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	good := withText("fine")
	for file, want := range map[string]string{
		withText("#nowhere#"):                                  `rule "tried": there is no rule "nowhere"`,
		withText("{r"):                                         `rule "tried": want {...} at "{r"`,
		withText("{r +}"):                                      "cannot read the expression",
		withText("{r.colour}"):                                 "r.colour: want name",
		withText("[{o | on(o:object)}]"):                       "declares no predicate on",
		withText("[{o | in(o:object)}]"):                       "in has 1 arguments and takes 2",
		withText("[{o | in(o:object}]"):                        "cannot read the query",
		withText("{o}"):                                        "the variable o has no value",
		withText("#loop#"):                                     `rule "loop": rules are nested deeper than the limit`,
		withText("#any#"):                                      `rule "any": no alternative applies`,
		withText(strings.Repeat("x", 2*maxBytes) + "{r}"):      "passes a limit",
		strings.Replace(good, `"loop": [`, `"loop" [`, 1):      "line 7: invalid character",
		strings.Replace(good, `"#loop#"`, `7`, 1):              "line 7: want rules of the form",
		strings.Replace(good, `"look {r}";`, `"look {r}"`, 1):  "line 13: want ; after the text",
		strings.Replace(good, "action Look", "action Peek", 1): "action look: the domain has this action",
		good + "\nrubbish":                                     `line 17: want "grammar" or "action"`,
	} {
		if _, err := feedback(file, 3); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(withText("#state# [{#item(o)# | in(o:object, r:receptacle) & open(r:receptacle)}]"), "{r.name or 'x' + r.id}")
	f.Fuzz(func(t *testing.T, file, text string) {
		for _, file := range []string{file, withText(text)} {
			if got, err := feedback(file, 0); err == nil && len(got) > maxBytes+len(file) {
				t.Fatalf("%d bytes were written", len(got))
			}
		}
	})
}
