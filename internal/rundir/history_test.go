package rundir

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const twoPhases = `{"phase":"train","iteration":1,"a":0.5,"time":{"t":2}}
{"phase": "eval", "iteration": 1, "ok": true}` + "\r\n\n" + `{"phase":"train","iteration":2,"a":null,"b":-1e3,"guard":"a \"b\"\u00e9","time":{}}
`

func shown(h *History) string { return fmt.Sprint(*h.Phase("train"), *h.Phase("eval")) }

func TestHistoryIsTheSameHoweverTheFileGrew(t *testing.T) {
	const want = `{[1 2] map[a:[0.5 NaN] b:[NaN -1000] time/t:[2 NaN]] [{2 guard a "b"é}]} {[1] map[ok:[1]] []}`
	rapid.Check(t, func(t *rapid.T) {
		var h History
		for size := 0; size < len(twoPhases); {
			size = rapid.IntRange(size+1, len(twoPhases)).Draw(t, "size")
			if restarted, err := h.Read("m", strings.NewReader(twoPhases[:size])); restarted || err != nil {
				t.Fatal(restarted, err)
			}
		}
		if shown(&h) != want {
			t.Fatalf("got %s", shown(&h))
		}
	})
}

func TestHistoryStartsAgainAfterARewind(t *testing.T) {
	r := newRun(t)
	var h History
	for i, elapsed := range []float64{1, 2} {
		check(t, r.Rewind(None))
		check(t, r.Log("train", 1, map[string]any{"a": i}, map[string]float64{"elapsed": elapsed}))
		restarted, err := r.ReadMetrics(&h)
		if a := h.Phase("train").Columns["a"]; err != nil || restarted != (i == 1) || len(a) != 1 || a[0] != float64(i) {
			t.Fatal(restarted, err, a)
		}
	}
}

func TestHistoryNamesABadLineAndKeepsThoseBefore(t *testing.T) {
	for _, bad := range []string{
		"junk", `{"phase":"train"}`, `{"iteration":1}`, `{"phase":"train","iteration":1.5}`, `{"phase":"train","iteration":3,"a":[1]}`,
		`{"phase":"train","iteration":3} x`, `{"phase":"train","iteration":3,"a":Inf}`, strings.Repeat(" ", maxLineBytes),
	} {
		var h History
		_, err := h.Read("m", strings.NewReader(twoPhases+bad+"\n"))
		if wantError(t, err, "m:5: "); len(h.Phase("train").Iterations) != 2 {
			t.Errorf("%.50s: %s", bad, shown(&h))
		}
	}
}

// Whatever a run can log is read back as encoding/json reads it, and no other line panics.
func FuzzHistory(f *testing.F) {
	f.Add([]byte(twoPhases), `a"\`, 1e-7, "é\n")
	f.Fuzz(func(t *testing.T, raw []byte, name string, x float64, text string) {
		_, _ = new(History).Read("m", bytes.NewReader(raw))
		line, err := metricsLine("p", 3, map[string]any{"n" + name: x, "s": text}, nil)
		check(t, err)
		var h History
		_, err = h.Read("m", bytes.NewReader(line))
		check(t, err)
		var want map[string]any
		check(t, json.Unmarshal(line, &want))
		got := h.Phase("p")
		for name, column := range got.Columns {
			if v, ok := want[name]; !ok || v != column[0] && (v != nil || !math.IsNaN(column[0])) {
				t.Errorf("%q is %v in %s", name, column, line)
			}
		}
		if len(got.Columns) != 1 || got.Texts[0].Value != want["s"] {
			t.Errorf("got %v from %s", got, line)
		}
	})
}

func BenchmarkHistory(b *testing.B) {
	var file []byte
	for i := range 1000 {
		values := map[string]any{}
		for k := range 45 {
			values[fmt.Sprint("some_metric_", k)] = math.Sin(float64(i*45 + k))
		}
		line, _ := metricsLine("train", i, values, map[string]float64{"elapsed": 1})
		file = append(file, line...)
	}
	b.Run("History", func(b *testing.B) {
		for b.Loop() {
			_, err := new(History).Read("m", bytes.NewReader(file))
			check(b, err)
		}
	})
	b.Run("json", func(b *testing.B) {
		for b.Loop() {
			for line := range bytes.Lines(file) {
				check(b, json.Unmarshal(line, new(map[string]any)))
			}
		}
	})
}
