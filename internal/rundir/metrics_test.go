package rundir

import (
	"bytes"
	"compress/gzip"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestMetricsLine(t *testing.T) {
	r := newRun(t)
	check(t, r.Log("train", 3, map[string]any{
		"z": 0.5, "a": 2, "big": uint64(math.MaxUint64), "f32": float32(0.1), "nan": math.NaN(), "inf": math.Inf(-1),
		"ok": true, "why": "<a>\n",
	}, map[string]float64{"total": 1.5, "rate": math.Inf(1)}))
	check(t, r.Log("eval", 0, nil, nil))
	wantError(t, r.Log("eval", 1, map[string]any{"list": []int{1}}, nil), "list is a []int")
	wantError(t, r.Log("eval", 1, map[string]any{"time": 1}, nil), "time is reserved")
	want := `{"phase":"train","iteration":3,"a":2,"big":18446744073709551615,"f32":0.1,"inf":null,"nan":null,` +
		`"ok":true,"why":"<a>\n","z":0.5,"time":{"rate":null,"total":1.5}}` + "\n" +
		`{"phase":"eval","iteration":0,"time":{}}` + "\n"
	if got := get(t, r.path(metricsFile)); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestEventRecord(t *testing.T) {
	if got := versionEvent(0)[:recordHead]; string(got) != "\x18\x00\x00\x00\x00\x00\x00\x00\xa3\x7f\x4b\x22" {
		t.Errorf("the first record starts % x", got)
	}
	event, err := scalarEvent([]byte(`{"phase":"p","iteration":7,"x":0,"no":null,"ok":true,"s":"","time":{"t":1}}`), 2)
	check(t, err)
	const plugin = "\x4a\x0b\x0a\x09\x0a\x07scalars"
	want := "\x09\x00\x00\x00\x00\x00\x00\x00\x40" + "\x10\x07" + "\x2a\x37" +
		"\x0a\x1c" + "\x0a\x08p/time/t" + "\x15\x00\x00\x80\x3f" + plugin +
		"\x0a\x17" + "\x0a\x03p/x" + "\x15\x00\x00\x00\x00" + plugin
	if payload, rest, ok := nextRecord(event); !ok || len(rest) > 0 || string(payload) != want {
		t.Errorf("got  %q\nwant %q", payload, want)
	}
}

func TestEpisodes(t *testing.T) {
	r := newRun(t)
	rows := []any{map[string]any{"reply": "<action>up</action>"}, []int{1, 2}}
	check(t, r.WriteEpisodes("train", 1, slices.Values(rows)))
	check(t, r.WriteEpisodes("train", 2, slices.Values(rows)))
	wantError(t, r.WriteEpisodes("train", 2, slices.Values([]any{1, math.NaN()})), "train-000002.jsonl.gz:2", "NaN")
	data := get(t, r.path(episodesDir, "train-000002.jsonl.gz"))
	if names, _ := list(r.path(episodesDir)); len(names) != 2 || data != get(t, r.path(episodesDir, names[0])) {
		t.Fatalf("want two equal files, got %v", names)
	}
	zipped, err := gzip.NewReader(strings.NewReader(data))
	check(t, err)
	text, err := io.ReadAll(zipped)
	check(t, err)
	if want := `{"reply":"<action>up</action>"}` + "\n[1,2]\n"; !bytes.Equal(text, []byte(want)) {
		t.Errorf("got %s", text)
	}
}
