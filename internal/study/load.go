// Package study expands a study file into runs, and trains them in child processes.
package study

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"arlarena/internal/config"
	"arlarena/internal/dataset"
	"arlarena/internal/results"
)

//go:embed builtin/*.yaml
var builtIn embed.FS

// BuiltIn lists the studies that ship with the program.
func BuiltIn() []string {
	names, _ := fs.Glob(builtIn, "builtin/*") // fails only on a bad pattern
	for i, name := range names {
		names[i] = stem(name)
	}
	return names
}

func stem(name string) string { return strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)) }

// Study is a plan whose every config has been loaded and checked.
type Study struct {
	results.Plan
	Warnings []string

	loader config.Loader
	home   string // of the file, or "" for a built-in study
	// setups has the one config of an arm, or one for each of its candidates.
	setups map[*results.Arm][]*variant
}

// Load reads a built-in study or a file. The key=value overrides apply last, to every arm; seeds=N is one too.
// Every error is one of bad input.
func Load(l config.Loader, source string, overrides []string) (*Study, error) {
	s := &Study{Plan: results.Plan{Format: results.Format, Name: stem(source)}, loader: l, setups: map[*results.Arm][]*variant{}}
	if slices.Contains(BuiltIn(), source) {
		text, err := builtIn.ReadFile(path.Join("builtin", source+".yaml"))
		if err != nil {
			return nil, err
		}
		return s, s.parse("study "+source, strings.ReplaceAll(string(text), "\r\n", "\n"), overrides)
	}
	text, err := dataset.ReadText(source)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; the built-in studies are %s", err, strings.Join(BuiltIn(), ", "))
	}
	if err != nil {
		return nil, err
	}
	s.home = filepath.Dir(source)
	return s, s.parse(source, text, overrides)
}

var partKeys = []string{"tasks", "methods", "seeds", "set", "vary", "tune"}

func (s *Study) parse(name, text string, overrides []string) error {
	root, err := parseTree(name, text)
	if err != nil {
		return err
	}
	if _, err := root.entries(slices.Concat([]string{"about"}, partKeys, []string{"parts", "baseline", "findings"})...); err != nil {
		return err
	}
	if s.About, err = root.get("about").single(); err != nil {
		return err
	}
	s.About = strings.Join(strings.Fields(s.About), " ")
	e := expander{Study: s, root: root}
	if err := cmp.Or(e.readOverrides(overrides), e.readTuning(root.get("tune"))); err != nil {
		return err
	}
	parts := root.get("parts").each()
	if len(parts) == 0 {
		parts = []*node{{place: root.place}}
	}
	for _, part := range parts {
		if err := e.addPart(part); err != nil {
			return err
		}
	}
	if err := cmp.Or(e.checkTunedMethods(), s.readBaseline(root.get("baseline")), s.readFindings(root.get("findings"))); err != nil {
		return err
	}
	s.warn()
	return nil
}

// readBaseline reads a method, or labels.
func (s *Study) readBaseline(n *node) error {
	if n.shape == null {
		s.Baseline = s.UsualBaseline()
		// A user's function that has a part to itself is compared with the arms that lack it.
		for _, name := range s.LabelNames() {
			values := s.Values(name)
			builtIn := func(value string) bool { return value != "" && !strings.Contains(value, ":") }
			if strings.HasPrefix(name, "dials.") && slices.Contains(values, "") && !slices.ContainsFunc(values, builtIn) {
				s.Baseline = append(slices.DeleteFunc(s.Baseline, func(l results.Label) bool { return l.Name == name }), results.Label{Name: name})
			}
		}
		return nil
	}
	sel, err := s.readSelector(n)
	for _, c := range sel {
		if len(c.values) != 1 {
			return n.errorf("baseline: %s must have one value", c.name)
		}
		s.Baseline = append(s.Baseline, results.Label{Name: c.name, Value: c.values[0]})
	}
	return err
}

// locate finds a task's config file beside the study file, unless the name is a recipe's.
func (s *Study) locate(task string) string {
	beside := filepath.Join(s.home, task)
	if info, err := os.Stat(beside); s.home != "" && err == nil && !info.IsDir() && strings.ContainsAny(task, `./\`) {
		return beside
	}
	return task
}

// warn points out arms that are allowed, but make a poor comparison.
func (s *Study) warn() {
	seen := map[string]bool{}
	add := func(topic, message string) {
		if !seen[topic] {
			seen[topic], s.Warnings = true, append(s.Warnings, message)
		}
	}
	for _, a := range s.Arms {
		for _, u := range s.setups[a] {
			for _, w := range u.cfg.Warnings() {
				add(w, a.Labels.String()+": "+w)
			}
		}
		i := s.BaselineOf(a)
		if i < 0 || s.Arms[i] == a {
			continue
		}
		pair := fmt.Sprintf("%s and its baseline (%s)", a.Labels, s.Arms[i].Labels)
		changes := config.Diff(s.setups[s.Arms[i]][0].cfg, s.setups[a][0].cfg)
		if len(changes) == 0 {
			add("same", pair+" have the same config")
		}
		for _, c := range changes {
			if slices.Contains([]string{"env.name", "env.data", "eval.split", "eval.tasks"}, c.Key) {
				add(c.Key, pair+" differ in "+c.Key+", so they are not scored on the same tasks")
			}
		}
	}
}
