package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"arlarena/internal/results"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o666))
}

// fake is a run with chosen results. It plans two iterations, and is evaluated before the first and after each.
type fake struct {
	config  string
	success []float64
	metrics map[string]any // of each train line
	eval    string         // more of each eval line
}

func (f fake) write(t *testing.T, dir string) {
	t.Helper()
	var lines strings.Builder
	for i, success := range f.success {
		if i > 0 {
			line := map[string]any{"phase": "train", "iteration": i, "tokens": 500}
			maps.Copy(line, f.metrics)
			must(t, json.NewEncoder(&lines).Encode(line))
		}
		fmt.Fprintf(&lines, `{"phase":"eval","iteration":%d,"success":%v,"score":%v,"success_low":0.01,"success_high":0.99%s}`+"\n", i, success, 10*success, f.eval)
	}
	put(t, filepath.Join(dir, "run.json"), `{"format":1}`)
	put(t, filepath.Join(dir, "config.yaml"), "train.iterations: 2\nenv.name: game\n"+f.config)
	put(t, filepath.Join(dir, "metrics.jsonl"), lines.String())
}

// fakeStudy writes a plan, and a run for each of its arms and seeds.
func fakeStudy(t *testing.T, p *results.Plan, run func(labels results.Labels, seed uint64) fake) string {
	dir := t.TempDir()
	plan, err := json.Marshal(p)
	must(t, err)
	put(t, filepath.Join(dir, "study.json"), string(plan))
	for _, a := range p.Arms {
		for _, seed := range a.Seeds {
			run(a.Labels, seed).write(t, filepath.Join(dir, a.RunDir(seed)))
		}
	}
	return dir
}

// written reports on dir, and returns the files by their extension.
func written(t *testing.T, dir, baseline string) map[string]string {
	t.Helper()
	r, err := Read(dir, baseline)
	must(t, err)
	must(t, r.Write(dir))
	files := map[string]string{"text": r.Text()}
	for _, name := range Files {
		data, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		files[strings.TrimLeft(strings.TrimPrefix(name, "report"), ".-")] = string(data)
	}
	return files
}

// pick returns some columns of a CSV file, a row to a line.
func pick(t *testing.T, text string, columns ...string) string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	var lines []string
	for _, row := range rows[1:] {
		values := map[string]string{}
		for i, name := range rows[0] {
			values[name] = row[i]
		}
		var words []string
		for _, name := range columns {
			words = append(words, fmt.Sprintf("%.6s", values[name]))
		}
		lines = append(lines, strings.Join(words, "|"))
	}
	return strings.Join(lines, "\n")
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
