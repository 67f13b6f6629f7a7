package report

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"arlarena/internal/results"
)

func TestAFolderOfRuns(t *testing.T) {
	dir := t.TempDir()
	for name, f := range map[string]fake{
		"a0":      {config: "method: gspo\nseed: 0\ntrain.lr: 1\n", success: []float64{0.3, 0.5, 0.70}},
		"a1":      {config: "method: gspo\nseed: 1\ntrain.lr: 1\nthreads: 4\n", success: []float64{0.3, 0.5, 0.82}},
		"a2":      {config: "method: gspo\nseed: 2\ntrain.lr: 1\n", success: []float64{0.3, 0.6, 0.25}},
		"a2again": {config: "method: gspo\nseed: 2\ntrain.lr: 1\n", success: []float64{0.3, 0.6, 0.25}},
		"b/0":     {config: "method: grpo\nseed: 0\ntrain.lr: 1\n", success: []float64{0.3, 0.4, 0.5}},
		"b/1":     {config: "method: grpo\nseed: 1\ntrain.lr: 1\n", success: []float64{0.3, 0.4, 0.6}},
		"b/2":     {config: "method: grpo\nseed: 2\ntrain.lr: 1\n", success: []float64{0.3, 0.9}},
		"b/3":     {config: "method: grpo\nseed: 3\ntrain.lr: 1\n", success: []float64{0.3, 0.1}, metrics: map[string]any{"guard": "stop"}},
		"c":       {config: "method: grpo\nseed: 0\ntrain.lr: 2\nclone.lr: 2\n", success: []float64{0.04, 0.04, 0}},
		"damaged": {},
	} {
		f.write(t, filepath.Join(dir, name))
	}
	put(t, filepath.Join(dir, "damaged/metrics.jsonl"), "junk\n")
	put(t, filepath.Join(dir, "photos/2024/cat.png"), "")
	put(t, filepath.Join(dir, "theirs/run.json"), `{"steps": 5}`)
	_ = os.Symlink("..", filepath.Join(dir, "b", "circle")) // Windows may not allow it

	files := written(t, dir, "")
	got := pick(t, files["csv"], "method", "train.lr", "seeds", "seeds_missing", "success", "success_low", "interval_over",
		"difference", "difference_low", "collapse_rate", "auc", "tokens")
	want := "gspo|1|3|0|0.59|0|seeds|0.21|-0.023|0.3333|0.4891|1000\n" +
		"grpo|1|2|2|0.55|0|seeds|||0.3333|0.4125|1000\n" +
		"grpo|2|1|0|0|0.01|tasks|||0|0.03|1000"
	if got != want {
		t.Errorf("got\n%s", got)
	}
	contains(t, files["md"], "| a2again | a repeat |", "| b/2 | unfinished | at iteration 1 of 2 |", "| b/3 | failed | the guard stopped it at iteration 1 |",
		"| damaged | unreadable | metrics.jsonl:1: ", "| photos | foreign |", "| theirs | unreadable |", "also differ in clone.lr", "| 2 of 4 |", "| +21.0 [−2.3, +40.1] |")
	for kind, text := range files {
		if strings.Contains(text, dir) || strings.Contains(text, "NaN") || strings.Contains(text, "%!") || strings.Contains(text, "ZgotmplZ") {
			t.Errorf("the %s has the folder's path, or a figure that is not one:\n%s", kind, text)
		}
	}
	contains(t, pick(t, written(t, dir, "gspo")["csv"], "difference"), "\n-0.21\n")
	if _, err := Read(dir, "gspoo"); err == nil || !strings.Contains(err.Error(), "the choices are gspo, grpo") {
		t.Error(err)
	}
}

func TestOneRunIsPairedByTask(t *testing.T) {
	dir := t.TempDir()
	fake{success: []float64{0.25, 0.5, 0.75}}.write(t, dir)
	contains(t, written(t, dir, "")["text"], "no paired difference")
	for name, wins := range map[string]map[string]int{"000000": {"a": 1, "b": 0, "c": 0, "d": 0, "lost": 1}, "000002": {"a": 1, "b": 1, "c": 1, "d": 0}} {
		var text string
		for task, n := range wins {
			text += fmt.Sprintf(`{"task":%q,"episodes":1,"successes":%d}`+"\n", task, n)
		}
		put(t, filepath.Join(dir, "evals", name+".jsonl.gz"), text)
	}
	// The differences are 0, 1, 1 and 0, so the half-width is 3.182 × 0.2887.
	contains(t, written(t, dir, "")["md"], "| success | 25.0 | 75.0 | +50.0 [−41.9, +100.0] |", "over 4 evaluation tasks")
}

func TestTextStaysText(t *testing.T) {
	const text = "=<script>&\x1b[2J|\n\\input{x}$_ [a](b)"
	p := &results.Plan{Format: 1, Name: text, About: text, Baseline: results.Labels{{Name: "method", Value: "m"}}}
	p.Arms = []*results.Arm{{Dir: "a", Seeds: []uint64{0}, Labels: results.Labels{{Name: "task", Value: text}, {Name: "method", Value: text}, {Name: text, Value: "-1"}}}}
	p.Findings = []results.Finding{{Claim: text, Contrasts: []results.Contrast{{Name: text, Measure: "success", Of: [][]int{{0}}, Expect: text}}}}
	dir := fakeStudy(t, p, func(results.Labels, uint64) fake { return fake{success: []float64{0, 0, 0}} })
	files := written(t, dir, "")
	for kind, bad := range map[string][]string{
		"html": {"<script"}, "svg": {"<script", "NaN"}, "md": {"=<s", "J|", "](b"}, "tex": {"\n\\input{", "& =<"}, "csv": {",=", "\n="}, "text": {"\x1b"},
	} {
		for _, part := range bad {
			if strings.Contains(files[kind], part) {
				t.Errorf("the %s has %q", kind, part)
			}
		}
	}
	contains(t, files["csv"], ",'=<script>", ",-1,")
	contains(t, files["tex"], `\textbackslash{}input\{x\}\$\_`)
	must(t, xml.Unmarshal([]byte(files["svg"]), new(struct{})))
}

func TestFoldersWithNothingToReport(t *testing.T) {
	for plan, want := range map[string]string{
		"":               "holds no run and no study",
		`{"format": 2}`:  "use a newer arlarena",
		`{"format": 1, `: "is damaged",
		`{"format": 1, "arms": [{"dir": "../out", "seeds": [0]}]}`:                                                                "is damaged",
		`{"format": 1, "arms": [{"dir": "a", "seeds": [0]}], "findings": [{"contrasts": [{"measure": "success", "of": [[1]]}]}]}`: "is damaged",
	} {
		dir := t.TempDir()
		if plan != "" {
			put(t, filepath.Join(dir, "study.json"), plan)
		}
		if _, err := Read(dir, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", plan, err)
		}
	}
}

func TestSplitsAndFailedEpisodesHaveTheirOwnFigures(t *testing.T) {
	dir := t.TempDir()
	for seed := range 2 {
		for method, gain := range map[string]float64{"grpo": 0, "brisk": 0.3 + 0.01*float64(seed)} {
			fake{
				config: fmt.Sprintf("method: %s\nseed: %d\neval.split: seen,unseen\n", method, seed), success: []float64{0, 0, 0.4},
				eval: fmt.Sprintf(`,"success/seen":0.6,"success/unseen":%v,"episodes_failed":%d`, 0.2+gain, seed),
			}.write(t, filepath.Join(dir, fmt.Sprint(method, seed)))
		}
	}
	files := written(t, dir, "")
	if got := pick(t, files["csv"], "method", "success", "success/seen", "success/unseen", "difference/unseen", "episodes_failed"); got != "brisk|0.4|0.6|0.505|0.305|1\ngrpo|0.4|0.6|0.2||1" {
		t.Error(got)
	}
	contains(t, files["md"], "| unseen | brisk | 2 | 50.5 [", "They count as losses")
}

func TestEqualSeedsProveLittle(t *testing.T) {
	p := &results.Plan{Format: 1, Baseline: results.Labels{{Name: "method", Value: "b"}}}
	for _, name := range []string{"a", "b"} {
		p.Arms = append(p.Arms, &results.Arm{Dir: name, Seeds: []uint64{0, 1, 2}, Labels: results.Labels{{Name: "method", Value: name}}})
	}
	p.Findings = []results.Finding{{Contrasts: []results.Contrast{
		{Measure: "success", Of: [][]int{{0}}, Expect: results.Above, Value: 0.5},
		{Measure: "success", Of: [][]int{{0}}, Minus: [][]int{{1}}, Expect: results.Above},
		{Measure: "tokens", Of: [][]int{{0}}, Expect: results.Above},
	}}}
	text := written(t, fakeStudy(t, p, func(labels results.Labels, _ uint64) fake {
		return fake{success: []float64{0, 0, map[string]float64{"a": 0.75, "b": 0.5}[labels.Get("method")]}}
	}), "")["md"]
	// Three equal draws leave a chance of up to 0.708 for any other value.
	contains(t, text, "| 75.0 [21.9, 92.7] | – | inconclusive |", "| +25.0 [−63.4, +78.1] | – | inconclusive |", "| 1k | – | inconclusive |")
}

func TestAnArmKeepsItsColourAcrossPanels(t *testing.T) {
	p := palette{}
	got := fmt.Sprint(p.paint([]string{"a", "b", "c"}), p.paint([]string{"d", "c", "a"}), p.paint([]string{"b", "d"}))
	if got != "[1 2 3] [2 3 1] [2 1]" {
		t.Errorf("the colours are %s", got)
	}
}
