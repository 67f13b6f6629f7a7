package hf

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
)

func TestSetTemplate(t *testing.T) {
	const other = "{% for m in messages %}{{ m.content }}<end>{% endfor %}"
	dir := t.TempDir()
	for _, given := range []string{other, put(t, dir, "t.jinja", other+"\n"), put(t, dir, "t.json", `{"chat_template": "`+other+`"}`)} {
		tok, saved := must(load(t, files{templateFile: "a\n{{ b", processorTemplateFile: `{"chat_template": "old"}`})), t.TempDir()
		wantError(t, tok.CheckTemplate(nil), "chat_template.jinja: line 2", "chat_template=FILE")
		if err := tok.SetTemplate(must(ReadTemplate(given))); err != nil || tok.CheckTemplate(nil) != nil || tok.Save(saved) != nil {
			t.Fatal(err)
		}
		for _, each := range []*Tokenizer{tok, must(LoadTokenizer(saved))} {
			if got := must(each.Render(probe[:1], ChatOptions{})); got != "First question<end>" || !slices.Equal(each.EndTokens(), []int32{5, 6}) {
				t.Errorf("%s: got %q, and the ends %v", given, got, each.EndTokens())
			}
		}
	}
	for want, path := range map[string]string{
		"missing.jinja": "missing.jinja", "holds no Jinja template": put(t, dir, "empty.json", "{}"), "bad.jinja: line 1": put(t, dir, "bad.jinja", "{{ 1 + }}"),
	} {
		_, err := ReadTemplate(path)
		wantError(t, err, want)
	}
	wantError(t, must(load(t, files{templateFile: "{{ prompt }}"})).CheckTemplate(nil), "leaves out the user's message")
}

func TestAVisionTemplateGetsParts(t *testing.T) {
	tok := must(load(t, files{processorTemplateFile: `{"chat_template":
		"{% for m in messages %}{% for p in m.content %}{% if p['type'] == 'text' %}{{ p['text'] }}{% endif %}{% endfor %};{% endfor %}"}`}))
	if got := must(tok.Render(probe[:2], ChatOptions{})); got != "First question;PROBEREPLY;" {
		t.Errorf("got %q", got)
	}
}

func TestNothingIsLeftOutOfAPrompt(t *testing.T) {
	const call = "<tool_call>\n{\"name\": \"probe_tool\", \"arguments\": {\"text\": \"PROBECALL\"}}\n</tool_call>"
	system := "Be brief.\n\n" + fmt.Sprintf(toolsPrompt, `{"name": "f"}`)
	const result = "<tool_response>\nPROBERESULT\n</tool_response>"
	for template, want := range map[string]string{
		"{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}":                                                                         "[system]" + system + "[user]First question[assistant]" + call + "[tool]PROBERESULT[tool]PROBERESULT",
		"{% for m in messages %}{{ raise_exception('no') if (m.role == 'user') != (loop.index is odd) }}[{{ m.role }}]{{ m.content }}{% endfor %}": "[user]" + system + "\n\nFirst question[assistant]" + call + "[user]" + result + "\n\n" + result,
	} {
		tok := must(NewTokenizer(nil))
		if err := cmp.Or(tok.SetTemplate(template), tok.CheckCalls()); err != nil {
			t.Fatal(err)
		}
		messages := slices.Concat([]Message{{Role: "system", Content: "Be brief."}}, toolProbe, toolProbe[2:])
		if got := must(tok.Render(messages, ChatOptions{Tools: []byte(`[{"name":"f"}]`)})); got != want {
			t.Errorf("%s: got %q", template, got)
		}
	}
}

func TestAnUnknownSpellingOfCallsIsRefused(t *testing.T) {
	tok := must(NewTokenizer(nil))
	if err := cmp.Or(tok.CheckCalls(), tok.SetTemplate("{% for m in messages %}{{ m.content }}CALL {{ m.tool_calls }}{% endfor %}")); err != nil {
		t.Fatal(err)
	}
	wantError(t, tok.CheckCalls(), "spells tool calls")
}

func TestARunawayTemplateIsTriedOnce(t *testing.T) {
	tok := must(load(t, files{templateFile: "{% macro m() %}{{ m() }}{% endmacro %}{{ m() if messages | length > 1 }}{{ messages }}"}))
	wantError(t, tok.CheckTemplate(nil), "chat_template.jinja", "100 deep")
}

func TestAnEmptyTemplateFileDoesNotPassForNone(t *testing.T) {
	_, err := load(t, files{templateFile: ""})
	wantError(t, err, "chat_template.jinja is empty")
}
