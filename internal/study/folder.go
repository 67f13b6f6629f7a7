package study

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"arlarena/internal/config"
	"arlarena/internal/dataset"
	"arlarena/internal/rundir"
)

// format is the layout of a study's folder.
const format = 1

const (
	planFile = "study.json"
	runsDir  = "runs"
	// StartsDir holds the clones that runs branch from.
	StartsDir = "starts"
)

// ReadPlan reads the plan in a study's folder. The error wraps [fs.ErrNotExist] if it has none.
func ReadPlan(dir string) (*Plan, error) {
	path := filepath.Join(dir, planFile)
	text, err := dataset.ReadText(path)
	if err != nil {
		return nil, err
	}
	return ParsePlan(path, text)
}

// ParsePlan reads the text of a study.json.
func ParsePlan(path, text string) (*Plan, error) {
	var p Plan
	if err := json.Unmarshal([]byte(text), &p); p.Format > format {
		return nil, fmt.Errorf("%s has format %d, and this build reads up to format %d; use a newer arlarena", path, p.Format, format)
	} else if err != nil || !p.sound() {
		return nil, fmt.Errorf("%s is damaged, or belongs to another program", path)
	}
	return &p, nil
}

// sound checks what readers rely on, since the file may come from anywhere.
func (p *Plan) sound() bool {
	runs := 0
	for _, a := range p.Arms {
		if a == nil || !filepath.IsLocal(a.Dir) || len(a.Seeds) == 0 || (p.Tuning == nil) != (len(a.Candidates) == 0) {
			return false
		}
		if runs += len(a.Seeds); p.Tuning != nil {
			runs += len(a.Candidates) * len(p.Tuning.Seeds)
		}
	}
	for _, f := range p.Findings {
		for _, c := range f.Contrasts {
			arms := slices.Concat(slices.Concat(c.Of, c.Minus)...)
			if len(arms) == 0 || slices.Min(arms) < 0 || slices.Max(arms) >= len(p.Arms) || checkMeasure(c.Measure) != nil {
				return false
			}
		}
	}
	return p.Format == format && runs > 0 && runs <= maxRuns && (p.Tuning == nil || len(p.Tuning.Seeds) > 0)
}

const chooseAnother = "Choose another folder with --out"

// checkFolder makes sure that dir is free, or holds a study that this one can go on with.
func (s *Study) checkFolder(dir string) error {
	// The plan is written before all else, so this one look is enough even while other shards are starting.
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == planFile }) {
		for _, e := range entries {
			if name := e.Name(); !strings.HasPrefix(name, ".") && name != "lost+found" && !exists(filepath.Join(dir, planFile)) {
				return fmt.Errorf("%s holds %s but no study, and nothing is overwritten. %s", dir, name, chooseAnother)
			}
		}
		return nil
	}
	old, err := ReadPlan(dir)
	if err != nil {
		return err
	}
	shared := 0
	for _, was := range old.Arms {
		i := slices.IndexFunc(s.Arms, func(a *Arm) bool { return a.Dir == was.Dir })
		if i < 0 {
			continue
		}
		shared++
		if exists(filepath.Join(dir, was.Dir)) && (!reflect.DeepEqual(was.Candidates, s.Arms[i].Candidates) || !reflect.DeepEqual(old.Tuning, s.Tuning)) {
			return fmt.Errorf("%s holds runs of %s that were tuned in another way. %s", dir, was.Labels, chooseAnother)
		}
	}
	if shared == 0 && exists(filepath.Join(dir, runsDir)) {
		return fmt.Errorf("%s holds the study %s, which has none of these arms. %s", dir, old.Name, chooseAnother)
	}
	return nil
}

// finished reports whether a run needs no more work. It is an error if the folder holds work of another config, which
// would otherwise be reported under this arm's name.
func (s *Study) finished(dir string, cfg *config.Config) (bool, error) {
	// A damaged folder is left for its run to fail on, so that the others go on.
	run, _ := rundir.Open(dir)
	if run == nil {
		return false, nil
	}
	saved, _ := run.Checkpoints()
	stored, _ := s.loader.Load(run.ConfigPath(), nil)
	if stored == nil || len(saved) == 0 && !run.Exported() {
		return false, nil
	}
	for _, c := range config.Diff(stored, cfg) {
		moved := (c.Key == "model" && filepath.IsAbs(cfg.Model) || c.Key == "env.data") && filepath.Base(c.Old) == filepath.Base(c.New)
		if !moved && !incidental(c.Key) {
			return false, fmt.Errorf("%s was run with other settings: %s was %s and is now %s. %s, or remove that run", dir, c.Key, c.Old, c.New, chooseAnother)
		}
	}
	return run.Exported() && ReadResult(dir).State == Finished, nil
}

// incidental reports whether a config key leaves a run's results alone.
func incidental(key string) bool {
	return slices.Contains([]string{
		"threads", "rollout.concurrency", "engine.memory_mb", "lora.merge", "checkpoint.keep", "episodes.every", "episodes.keep",
		"engine.url", "engine.ref_url", "engine.unload", "engine.max_gap", "engine.timeout", "engine.retries",
		"env.sessions", "env.attempts", "env.workers", "env.sandbox_url", "agent.workers", "agent.parallel",
	}, key)
}

func subfolders(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // a missing folder has none
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
