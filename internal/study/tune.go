package study

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"arlarena/internal/results"
	"arlarena/internal/rundir"
)

const firstTuningSeed = 1000

func (e *expander) readTuning(n *node) (err error) {
	if _, err := n.entries("grid", "methods", "seeds", "split"); err != nil || n.shape == null {
		return err
	}
	e.Tuning = &results.Tuning{}
	if e.Tuning.Seeds, err = readSeeds(firstSet(n.get("seeds"), &node{shape: scalar, text: "1"}), firstTuningSeed); err != nil {
		return err
	}
	e.Tuning.Split, err = n.get("split").single()
	return err
}

// readGrids reads a part's own tune, which is false or has grids in place of the study's.
func (e *expander) readGrids(n *node) (err error) {
	switch e.grids = nil; {
	case n.shape == scalar && n.text == "false" || n.shape == null && e.root.get("tune").shape == null:
		return nil
	case n.shape == null:
		n = e.root.get("tune")
	default:
		if _, err := n.entries("grid", "methods"); err != nil {
			return err
		}
		e.Tuning = cmp.Or(e.Tuning, &results.Tuning{Seeds: []uint64{firstTuningSeed}})
	}
	e.grids = map[string][]point{}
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
	for _, part := range append([]*node{e.root}, e.root.get("parts").each()...) {
		for _, m := range part.get("tune").get("methods").items {
			if err := e.CheckLabel(results.Label{Name: results.MethodLabel, Value: m.key}); err != nil {
				return m.errorf("%w", err)
			}
		}
	}
	return nil
}

func (e *expander) addCandidates(a *results.Arm, task *node, settings []setting) error {
	n, method := e.root.get("tune"), a.Labels.Get(results.MethodLabel)
	grid, own := e.grids[method]
	if !own {
		grid = e.grids[""]
	}
	e.tuned = cmp.Or(e.tuned, a)
	if first := e.tuned; a != first && len(grid) != len(first.Candidates) {
		return n.errorf("tune: every method gets the same budget, but %s has %d candidates and %s has %d",
			first.Labels.Get(results.MethodLabel), len(first.Candidates), method, len(grid))
	}
	if len(grid) < 2 {
		return n.errorf("tune: %s needs at least two candidates, as in grid: {train.lr: [1e-4, 3e-4]}", method)
	}
	if i := slices.IndexFunc(a.Seeds, func(seed uint64) bool { return slices.Contains(e.Tuning.Seeds, seed) }); i >= 0 {
		return n.errorf("tune: seed %d is reported on, so it cannot be tuned on too", a.Seeds[i])
	}
	if e.runs += len(grid) * len(e.Tuning.Seeds); e.runs > results.MaxRuns {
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
		if split := e.Tuning.Split; split != "" && overlap(split, u.cfg.Eval.Split) {
			return n.get("split").errorf("tune.split is %s, so eval.split must name another split to report on, as in set: {eval.split: test}", split)
		}
		a.Candidates, e.setups[a] = append(a.Candidates, texts(candidate.settings)), append(e.setups[a], u)
	}
	return nil
}

// overlap reports whether two values of eval.split may share a task.
func overlap(a, b string) bool {
	both := slices.Concat(results.Splits(a), results.Splits(b))
	slices.Sort(both)
	return b == "" || slices.Contains(both, "all") || len(slices.Compact(slices.Clone(both))) < len(both)
}

// trial returns the variant that tries out a candidate.
func (s *Study) trial(u *variant) *variant {
	t := s.Tuning
	if t.Split == "" {
		return u
	}
	cfg := *u.cfg
	cfg.Eval.Split = t.Split
	return &variant{source: u.source, keys: slices.Concat(u.keys, []string{"eval.split=" + t.Split}), cfg: &cfg}
}

// choose records the best candidate, or the first of equals. A record keeps a resumed study to the same choice.
func (r *Runner) choose(a *results.Arm) (int, error) {
	best, bestSuccess, note := -1, math.Inf(-1), ""
	for i := range a.Candidates {
		runs, success := r.folder().Trial(&r.Plan, a, i)
		if note = cmp.Or(note, runs[0].Note); success > bestSuccess {
			best, bestSuccess = i, success
		}
	}
	if best < 0 {
		return -1, fmt.Errorf("no candidate has a result to choose by: %s", note)
	}
	return best, writeJSON(r.path(a.ChoiceFile()), results.Choice{Keys: a.Candidates[best]})
}

func writeJSON(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return rundir.WriteFile(path, append(data, '\n'))
}
