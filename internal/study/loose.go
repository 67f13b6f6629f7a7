package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"arlarena/internal/rundir"
)

// Loose is a run that no study made. Those whose configs differ only in the seed get the same labels.
type Loose struct {
	Labels   Labels
	settings map[string]string // all that tells its arm from another
}

// NewLoose labels a run with its task and method; [LabelLoose] adds the rest.
func NewLoose(m rundir.Manifest, config map[string]string) *Loose {
	run := &Loose{settings: maps.Clone(config)}
	maps.DeleteFunc(run.settings, func(key, _ string) bool { return key == "seed" || incidental(key) })
	if m.Parent != nil && m.Parent.Iteration > 0 {
		run.settings["from"] = strconv.Itoa(m.Parent.Iteration)
	}
	run.Labels = Labels{{TaskLabel, cmp.Or(config["env.name"], "?")}, {MethodLabel, cmp.Or(config["method"], "?")}}
	return run
}

// LabelLoose names the runs by as few keys as tell their configs apart. The notes list the other keys that differ.
func LabelLoose(runs []*Loose) (notes []string) {
	tasks, keys := map[string][]*Loose{}, map[string]bool{}
	for _, run := range runs {
		tasks[run.Labels[0].Value] = append(tasks[run.Labels[0].Value], run)
		for key := range run.settings {
			keys[key] = key != "method"
		}
	}
	// People vary dials and training keys more often than the rest, so those make the better names.
	rank := func(key string) int {
		section, _, _ := strings.Cut(key, ".")
		return -slices.Index([]string{"model", "train", "dials", "from"}, section)
	}
	ordered := slices.SortedFunc(maps.Keys(keys), func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
	for _, task := range slices.Sorted(maps.Keys(tasks)) {
		var unnamed []string
		for _, key := range ordered {
			if !splits(tasks[task], key, func(*Loose) string { return "" }) {
				continue
			}
			if splits(tasks[task], key, func(run *Loose) string { return run.Labels.String() }) {
				for _, run := range tasks[task] {
					run.Labels = append(run.Labels, Label{key, cmp.Or(run.settings[key], "unset")})
				}
			} else if keys[key] {
				unnamed = append(unnamed, key)
			}
		}
		if unnamed != nil {
			notes = append(notes, fmt.Sprintf("The arms of %s also differ in %s.", task, strings.Join(unnamed, ", ")))
		}
	}
	return notes
}

// splits reports whether two runs of one class differ in key.
func splits(runs []*Loose, key string, class func(*Loose) string) bool {
	values := map[string]string{}
	for _, run := range runs {
		if value, seen := values[class(run)]; seen && value != run.settings[key] {
			return true
		}
		values[class(run)] = run.settings[key]
	}
	return false
}
