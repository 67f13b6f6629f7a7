package study

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"arlarena/internal/rundir"
)

// Tuning is a grid search that comes before each arm's own runs, on other seeds and other tasks.
type Tuning struct {
	Seeds []uint64 `json:"seeds"`
	// Split is the one to choose on. Without it, the evaluation tasks are cut in two.
	Split string `json:"split,omitempty"`
}

const (
	firstTuningSeed = 1000
	choiceFile      = "choice.json"
)

func (e *expander) readTuning(n *node) (err error) {
	if _, err := n.entries("grid", "methods", "seeds", "split"); err != nil || n.shape == null {
		return err
	}
	e.Tuning, e.grids = &Tuning{}, map[string][]point{}
	if e.Tuning.Seeds, err = readSeeds(firstSet(n.get("seeds"), &node{shape: scalar, text: "1"}), firstTuningSeed); err != nil {
		return err
	}
	if e.Tuning.Split, err = n.get("split").single(); err != nil {
		return err
	}
	if e.grids[""], err = readGrid("", n.get("grid")); err != nil {
		return err
	}
	methods, err := n.get("methods").entries()
	for _, m := range methods {
		if e.grids[m.key], err = readGrid("", m); err != nil {
			break
		}
	}
	return err
}

func (e *expander) checkTunedMethods() error {
	for _, m := range e.root.get("tune").get("methods").items {
		if err := e.CheckLabel(Label{MethodLabel, m.key}); err != nil {
			return m.errorf("%w", err)
		}
	}
	return nil
}

func (e *expander) addCandidates(a *Arm, task *node, settings []setting) error {
	n, method := e.root.get("tune"), a.Labels.Get(MethodLabel)
	grid, own := e.grids[method]
	if !own {
		grid = e.grids[""]
	}
	if first := e.Arms[0]; a != first && len(grid) != len(first.Candidates) {
		return n.errorf("tune: every method gets the same budget, but %s has %d candidates and %s has %d",
			first.Labels.Get(MethodLabel), len(first.Candidates), method, len(grid))
	}
	if len(grid) < 2 {
		return n.errorf("tune: %s needs at least two candidates, as in grid: {train.lr: [1e-4, 3e-4]}", method)
	}
	if i := slices.IndexFunc(a.Seeds, func(seed uint64) bool { return slices.Contains(e.Tuning.Seeds, seed) }); i >= 0 {
		return n.errorf("tune: seed %d is reported on, so it cannot be tuned on too", a.Seeds[i])
	}
	if e.runs += len(grid) * len(e.Tuning.Seeds); e.runs > maxRuns {
		return n.errorf("%w", errTooManyRuns)
	}
	e.setups[a] = nil
	for _, candidate := range grid {
		for _, s := range candidate.settings {
			key, _, _ := strings.Cut(s.text, "=")
			if strings.HasPrefix(key, "eval.") || key == "env.data" || a.Labels.Has(key) {
				return fmt.Errorf("%s: %s cannot be tuned: it is an axis of the study, or decides how a run is scored", s.place, key)
			}
		}
		u, err := e.load(task, slices.Concat(settings, candidate.settings, e.overrides))
		if err != nil {
			return err
		}
		if split := e.Tuning.Split; split != "" && (split == "all" || slices.Contains([]string{"", "all", split}, u.cfg.Eval.Split)) {
			return n.get("split").errorf("tune.split is %s, so eval.split must name another split to report on, as in set: {eval.split: test}", split)
		}
		a.Candidates, e.setups[a] = append(a.Candidates, texts(candidate.settings)), append(e.setups[a], u)
	}
	return nil
}

// trial returns the setup that tries out a candidate.
func (t *Tuning) trial(u *setup) *setup {
	if t.Split == "" {
		return u
	}
	cfg := *u.cfg
	cfg.Eval.Split = t.Split
	return &setup{source: u.source, keys: slices.Concat(u.keys, []string{"eval.split=" + t.Split}), cfg: &cfg}
}

// half returns the test for the evaluation tasks that choose, or for those that are reported; nil stands for all.
func (t *Tuning) half(choosing bool) func(task string) bool {
	if t == nil || t.Split != "" {
		return nil
	}
	return func(task string) bool { return sha256.Sum256([]byte(task))[0]%2 == 0 == choosing }
}

// ReadRun reads one of an arm's own runs, from the study's folder.
func (p *Plan) ReadRun(dir string, a *Arm, seed uint64) *Result {
	return readResult(filepath.Join(dir, a.RunDir(seed)), p.Tuning.half(false))
}

// ReadTrial reads the runs of a candidate, and their mean success on the tasks that choose: NaN unless all finished.
func (p *Plan) ReadTrial(dir string, a *Arm, candidate int) (results []*Result, success float64) {
	for _, seed := range p.Tuning.Seeds {
		r := readResult(filepath.Join(dir, a.TrialDir(candidate, seed)), p.Tuning.half(true))
		results, success = append(results, r), success+r.Measure("success")
	}
	return results, success / float64(len(results))
}

type choice struct {
	Keys []string `json:"keys"`
}

// Chosen returns the index of the candidate that tuning chose for an arm, or -1 if it has not yet.
func (a *Arm) Chosen(dir string) (int, error) {
	path := filepath.Join(dir, a.Dir, choiceFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return -1, nil
	}
	var c choice
	if err := cmp.Or(err, json.Unmarshal(data, &c)); err != nil {
		return -1, fmt.Errorf("%s: %w", path, err)
	}
	i := slices.IndexFunc(a.Candidates, func(keys []string) bool { return slices.Equal(keys, c.Keys) })
	if i < 0 {
		return -1, fmt.Errorf("%s: %q is not one of the candidates", path, c.Keys)
	}
	return i, nil
}

// choose records the best candidate, or the first of equals. A record keeps a resumed study to the same choice.
func (p *Plan) choose(dir string, a *Arm) (int, error) {
	best, bestSuccess, note := -1, math.Inf(-1), ""
	for i := range a.Candidates {
		results, success := p.ReadTrial(dir, a, i)
		if note = cmp.Or(note, results[0].Note); success > bestSuccess {
			best, bestSuccess = i, success
		}
	}
	if best < 0 {
		return -1, fmt.Errorf("no candidate has a result to choose by: %s", note)
	}
	return best, writeJSON(filepath.Join(dir, a.Dir, choiceFile), choice{a.Candidates[best]})
}

func writeJSON(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return rundir.WriteFile(path, append(data, '\n'))
}
