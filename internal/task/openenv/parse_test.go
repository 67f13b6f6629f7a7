package openenv

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"testing"
	"unicode/utf8"
)

var actionFields = []struct{ field, text, want string }{
	{`{"type":"string"}`, `[1]`, `{"a":"[1]"}`},
	{`{"anyOf":[{"type":"array"},{"type":"null"}]}`, `[1]`, `{"a":[1]}`},
	{`{"anyOf":[{"type":"array"},{"type":"string"}]}`, `[1]`, `{"a":"[1]"}`},
	{`{"$ref":"#/$defs/Move"}`, `{"x":1}`, `{"a":{"x":1}}`},
	{`{"$ref":"#/$defs/Colour"}`, `red`, `{"a":"red"}`},
	{`{"type":"array"}`, "[\"\xff\"]", ""},
}

func schemaWith(field string) []byte {
	return fmt.Appendf(nil, `{"action":{"$defs":{"Move":{"type":"object"},"Colour":{"type":"string"}},"properties":{"a":%s}}}`, field)
}

func TestActionsTakeTheirFieldsShape(t *testing.T) {
	for _, c := range actionFields {
		var s schemas
		must(t, json.Unmarshal(schemaWith(c.field), &s))
		f, err := s.choose("")
		must(t, err)
		if data, fits := f.encode(c.text); fits != (c.want != "") || fits && string(data) != c.want {
			t.Errorf("%s: got %s, %v, want %s", c.field, data, fits, c.want)
		}
	}
}

func TestThePromptHasWhatAFieldRefersTo(t *testing.T) {
	var s schemas
	must(t, json.Unmarshal(schemaWith(`{"$ref":"#/$defs/Move"}`), &s))
	f, err := s.choose(wholeObject)
	must(t, err)
	if want := `{"a":{"$ref":"#/$defs/Move"}}` + "\n" + `$defs: {"Colour":{"type":"string"},"Move":{"type":"object"}}`; f.schema != want {
		t.Errorf("got %s, want %s", f.schema, want)
	}
}

func TestOfferedActionsCanBeCopied(t *testing.T) {
	seen, err := fields{"legal_actions": json.RawMessage(`["up", 3, [0, 1], {"x": "y"}]`)}.observation("")
	if got := fmt.Sprint(seen.Actions); err != nil || got != `[up 3 [0,1] {"x":"y"}]` {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzActions(f *testing.F) {
	for _, c := range actionFields {
		f.Add(schemaWith(c.field), "", c.text)
	}
	f.Add(schemaWith("{}"), wholeObject, `{"a":1}`)
	f.Fuzz(func(t *testing.T, schema []byte, wanted, text string) {
		var s schemas
		if json.Unmarshal(schema, &s) != nil {
			return
		}
		field, err := s.choose(wanted)
		var sent fields
		if data, fits := field.encode(text); err == nil && fits {
			if json.Unmarshal(data, &sent) != nil || !utf8.Valid(data) || field.name != "" && len(sent) != 1 {
				t.Errorf("%+v would send %q", field, data)
			}
		}
	})
}

func FuzzAnswers(f *testing.F) {
	f.Add("", []byte(`{"type":"observation","data":{"observation":{"text":"a","actions":[1,[2]],"won":true},"reward":1e15,"done":true}}`))
	f.Add("b", []byte(`{"type":"observation","data":{"observation":{"b":[1],"score":2},"reward":true}}`))
	f.Add(wholeObject, []byte(`{"type":"error","data":{"code":"VALIDATION_ERROR","message":"m","errors":[{"loc":["text",0]}]}}`))
	f.Fuzz(func(t *testing.T, text string, frame []byte) {
		var s socket
		answer, err := s.decode(frame)
		if r, ok := errors.AsType[*refusal](err); ok {
			if !new(actionField).atFault(r, nil) || len(r.Error()) > 5000 {
				t.Errorf("the refusal is %v", r)
			}
		}
		if err != nil {
			return
		}
		e := episode{source: &source{options: options{Text: text}}, turns: 1}
		if step, err := e.see(answer); err == nil && (math.IsInf(step.Reward*step.Reward+step.Score*step.Score, 0) || e.Prompt() == nil) {
			t.Errorf("got %+v", step)
		}
	})
}
