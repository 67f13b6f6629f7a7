package study

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"arlarena/internal/config"
	"arlarena/internal/results"
	"arlarena/internal/setup"
)

// variant is a config but for its seed.
type variant struct {
	source string
	keys   []string // with the study file's paths resolved
	cfg    *config.Config
	key    string // probeKey, once it has been worked out

	measured bool   // a finding names one of its metrics
	lacks    string // what its method needs and cannot have, as far as is known
}

// expander turns the parts of a file into arms.
type expander struct {
	*Study
	root      *node
	overrides []setting
	seeds     *node              // from the command line
	grids     map[string][]point // of the part being read, by method; nil if it is not tuned
	tuned     *results.Arm       // the first that is
	dirs      map[string]bool
	runs      int
}

func (e *expander) readOverrides(overrides []string) error {
	e.seeds = &node{}
	for _, o := range overrides {
		key, value, _ := strings.Cut(o, "=")
		place := fmt.Sprintf("override %q", o)
		if key != "seeds" {
			s, err := newSetting(strings.TrimSpace(key), value, place)
			if err != nil {
				return err
			}
			e.overrides = append(e.overrides, s)
			continue
		}
		e.seeds = &node{place: place, shape: scalar, text: value}
		if strings.ContainsAny(value, "[,") {
			e.seeds.shape = list
			for text := range strings.SplitSeq(strings.Trim(value, "[]"), ",") {
				e.seeds.items = append(e.seeds.items, &node{place: place, shape: scalar, text: text})
			}
		}
	}
	return nil
}

// firstSet returns the first node that is not null, or else the last.
func firstSet(nodes ...*node) *node {
	for _, n := range nodes {
		if n.shape != null {
			return n
		}
	}
	return nodes[len(nodes)-1]
}

// addPart adds the arms of one grid. What the part leaves out comes from the top of the file.
func (e *expander) addPart(part *node) error {
	if _, err := part.entries(partKeys...); err != nil {
		return err
	}
	if err := e.readGrids(part.get("tune")); err != nil {
		return err
	}
	own := func(key string) *node { return firstSet(part.get(key), e.root.get(key)) }
	seeds, err := readSeeds(firstSet(e.seeds, own("seeds"), &node{shape: scalar, text: "3"}), 0)
	if err != nil {
		return err
	}
	shared, sharedErr := readSettings(e.root.get("set"))
	settings, setErr := readSettings(part.get("set"))
	points, varyErr := readGrid("", own("vary"))
	if err := cmp.Or(sharedErr, setErr, varyErr); err != nil {
		return err
	}
	tasks, methods := own("tasks").each(), own("methods").each()
	if len(tasks) == 0 {
		return part.errorf("tasks is missing: list some recipes or config files, as in tasks: [sokoban-tiny]")
	}
	if len(methods) == 0 {
		methods = []*node{{}} // the recipe's own
	}
	for _, task := range tasks {
		for _, p := range points {
			for _, method := range methods {
				if err := e.addArm(task, method, point{p.labels, slices.Concat(shared, settings, p.settings)}, seeds); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (e *expander) addArm(task, method *node, p point, seeds []uint64) error {
	if task.text == "" {
		return task.errorf("tasks must list recipes or config files by name")
	}
	if _, err := method.single(); err != nil {
		return fmt.Errorf("%w; methods lists names, and a method's dials go under set, as methods.NAME.DIAL", err)
	}
	if method.text != "" {
		p.settings = slices.Insert(p.settings, 0, setting{"method=" + method.text, method.place})
	}
	plain, err := e.load(task, slices.Concat(p.settings, e.overrides))
	if err != nil {
		return err
	}
	name := plain.cfg.Method
	a := &results.Arm{Labels: append(results.Labels{{Name: results.TaskLabel, Value: stem(task.text)}, {Name: results.MethodLabel, Value: name}}, p.labels...), Recipe: task.text, Keys: texts(slices.Concat(p.settings, e.overrides)), Seeds: seeds}
	a.Dir = path.Join(runsDir, slug(stem(task.text)), slug(strings.ReplaceAll(a.Labels[1:].String(), ", ", ",")))
	if e.dirs == nil {
		e.dirs = map[string]bool{}
	}
	if e.dirs[strings.ToLower(a.Dir)] {
		return task.errorf("the arm %s is there twice; tell the two apart with an axis under vary", a.Labels)
	}
	e.dirs[strings.ToLower(a.Dir)], e.Arms, e.setups[a] = true, append(e.Arms, a), []*variant{plain}
	if e.runs += len(seeds); e.grids != nil {
		if err := e.addCandidates(a, task, p.settings); err != nil {
			return err
		}
	}
	if e.runs > results.MaxRuns {
		return task.errorf("%w", errTooManyRuns)
	}
	return nil
}

// load checks a config, and blames a bad key on the line that set it.
func (e *expander) load(task *node, settings []setting) (*variant, error) {
	u := &variant{source: e.locate(task.text), keys: texts(settings)}
	for i, s := range settings {
		if e.home != "" && !slices.Contains(e.overrides, s) {
			u.keys[i] = e.loader.Beside(e.home, s.text)
		}
	}
	var err error
	if u.cfg, err = e.loader.Load(u.source, u.keys); err == nil {
		err = setup.Check(u.cfg)
		if u.lacks = setup.Lacks(err); err == nil || u.lacks != "" {
			return u, nil
		}
	}
	for i, s := range slices.Backward(settings) {
		if cause, ok := strings.CutPrefix(err.Error(), fmt.Sprintf("override %q: ", u.keys[i])); ok {
			return nil, fmt.Errorf("%s: %s (in task %s)", s.place, cause, task.text)
		}
	}
	return nil, task.errorf("%w", err)
}

var unsafeInName = regexp.MustCompile(`[^\w.,=+-]|^\.|\.$`)

// slug makes text a folder name on any system. Different texts stay different.
func slug(text string) string {
	safe := unsafeInName.ReplaceAllString(text, "_")
	if safe == text && len(text) <= 100 && text != "" {
		return text
	}
	return safe[:min(len(safe), 90)] + "-" + digest(text)
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:10] }
