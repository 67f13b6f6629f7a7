package dataset

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestGet(t *testing.T) {
	row := Row{JSON: []byte(`{"Golden Answers":1.50,"blank":" ","none":null,"a":{"B":{"c":true}},"flat.b":{"c":"x"},` +
		`"text":"{\"b\":\"y\"}","python":"{'b': 'it\\'s'}","interval":"[0, 1]"}`)}
	for _, c := range []struct {
		names []string
		want  string
	}{
		{[]string{"absent", "blank", "none", "golden_answers", "a.b.c"}, "1.50"},
		{[]string{"a.c", "a.b.c"}, "true"},
		{[]string{"flat.b.c"}, "x"},
		{[]string{"text.b"}, "y"},
		{[]string{"python.b"}, "it's"},
		{[]string{"interval"}, "[0, 1]"},
		{[]string{"interval.b", "none.b"}, ""},
	} {
		if got, err := row.Get(c.names...).Text(); got != c.want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", c.names, got, err, c.want)
		}
	}
}

func TestListsAsPythonPrintsThem(t *testing.T) {
	for text, want := range map[string]string{
		`['a', "b's", 'c\xa0\n\\', 1.5]`: `["a","b's","c` + "\u00a0" + `\n\\",1.5]`,
		"['a' 'b'\n 'c']":                `["a","b","c"]`,
		`[{'t': array(['a', 'b'], dtype=object), 'x': None}, True]`: `[{"t":["a","b"],"x":null},true]`,
		`[citation needed]`: "",
		`['open`:            "",
		`[1] and [2]`:       "",
	} {
		if got := Value(appendString(nil, text)).List(); !reflect.DeepEqual(got, Value(want).List()) {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func FuzzValue(f *testing.F) {
	f.Add(`[{'a': array(['b' "c"], dtype=object)}, None]`)
	f.Add(`{"a":{"b":[1]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		v := Value(appendString(nil, text))
		for _, found := range append(v.List(), v.Get("a.b", "a")) {
			if found != nil && !json.Valid(found) {
				t.Fatalf("found %q", found)
			}
		}
	})
}
