package report

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"arlarena/internal/results"
)

func TestArmsAreComparedAtEqualCost(t *testing.T) {
	dir := t.TempDir()
	for seed := range 3 {
		noise := 0.01 * float64(seed)
		for method, f := range map[string]fake{
			"grpo":  {success: []float64{0.2, 0.3, 0.4}, metrics: map[string]any{"time": map[string]any{"processor": 6}}},
			"sampo": {success: []float64{0.2, 0.4 + noise, 0.6}, metrics: map[string]any{"tokens": 2000, "time": map[string]any{"processor": 4}}},
		} {
			f.config = fmt.Sprintf("engine.name: native\nmethod: %s\nseed: %d", method, seed)
			f.write(t, filepath.Join(dir, fmt.Sprint(method, seed)))
		}
	}
	columns := []string{"method", "difference", "equal_at", "equal_success", "equal_difference"}
	files := written(t, dir, "")
	if got := pick(t, files["csv"], columns...); got != "grpo||1000|0.4|\nsampo|0.2|1000|0.305|-0.095" {
		t.Errorf("at equal tokens:\n%s", got)
	}
	if !strings.HasPrefix(files["text"], "At equal tokens: game, at 1k tokens sampled") {
		t.Errorf("the report begins with something else:\n%s", files["text"])
	}
	contains(t, files["svg"], "success by tokens sampled", "success by iteration")
	contains(t, files["time.svg"], "success by processor seconds")
	contains(t, files["ranking.svg"], "sampo: 30.5")

	r, err := Read(dir, "")
	must(t, err)
	r.Equal = results.AtEqualTime
	if got := pick(t, r.csv(), columns...); got != "grpo||8|0.3333|\nsampo|0.2|8|0.6|0.2666" {
		t.Errorf("at equal time:\n%s", got)
	}
}

func TestARunIsFinishedOnlyWhenItsTokensAreSpent(t *testing.T) {
	dir := t.TempDir()
	for seed, spent := range []int{900, 1100, 1050} {
		f := fake{config: fmt.Sprint("train.tokens: 1000\nseed: ", seed), success: []float64{0.2, 0.5}, metrics: map[string]any{"tokens": spent, "tokens_total": spent}}
		f.write(t, filepath.Join(dir, fmt.Sprint(seed)))
	}
	text := written(t, dir, "")["text"]
	if contains(t, text, "2 of 3", "at 900 of 1000 tokens"); strings.Contains(text, "At equal") {
		t.Errorf("runs with one budget were cut:\n%s", text)
	}
}
