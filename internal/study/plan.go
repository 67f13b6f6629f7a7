// Package study expands a study file into runs, trains them in child processes, and reads their results back.
package study

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// The labels that every arm has.
const (
	TaskLabel   = "task"
	MethodLabel = "method"
)

// Plan is study.json. It holds nothing of the machine or the shard, so that the folders of shards can be merged.
type Plan struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	About  string `json:"about,omitempty"`
	Arms   []*Arm `json:"arms"`
	// Baseline turns an arm's labels into those of the arm that it is compared with; see [Labels.With].
	Baseline Labels    `json:"baseline"`
	Tuning   *Tuning   `json:"tuning,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
}

// Arm is one config, run with several seeds.
type Arm struct {
	Labels Labels   `json:"labels"`
	Dir    string   `json:"dir"`    // within the study's folder
	Recipe string   `json:"recipe"` // or file, as the study names it
	Keys   []string `json:"keys"`   // key=value
	Seeds  []uint64 `json:"seeds"`
	// Candidates are the further keys that tuning chooses among.
	Candidates [][]string `json:"candidates,omitempty"`
}

// RunDir is the folder of one of the arm's runs, within the study's.
func (a *Arm) RunDir(seed uint64) string { return path.Join(a.Dir, fmt.Sprint("seed-", seed)) }

// TrialDir is the folder of a run that tries out a candidate.
func (a *Arm) TrialDir(candidate int, seed uint64) string {
	return path.Join(a.Dir, fmt.Sprintf("candidate-%d/seed-%d", candidate+1, seed))
}

// Label is an arm's place along one axis.
type Label struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Labels tell arms apart.
type Labels []Label

// Get returns a label's value, or "".
func (l Labels) Get(name string) string {
	for _, label := range l {
		if label.Name == name {
			return label.Value
		}
	}
	return ""
}

// Has reports whether a label is listed, even with no value.
func (l Labels) Has(name string) bool {
	return slices.ContainsFunc(l, func(label Label) bool { return label.Name == name })
}

// With returns l with the changes made. An empty value removes its label.
func (l Labels) With(changes Labels) Labels {
	out := slices.DeleteFunc(slices.Clone(l), func(label Label) bool { return changes.Has(label.Name) })
	return slices.DeleteFunc(append(out, changes...), func(label Label) bool { return label.Value == "" })
}

// Same reports whether l and other have the same labels, in any order.
func (l Labels) Same(other Labels) bool {
	return len(l) == len(other) && !slices.ContainsFunc(l, func(label Label) bool { return other.Get(label.Name) != label.Value })
}

func (l Labels) String() string {
	words := make([]string, len(l))
	for i, label := range l {
		words[i] = label.String()
	}
	return strings.Join(words, ", ")
}

func (l Label) String() string {
	if l.Name == TaskLabel || l.Name == MethodLabel {
		return l.Value
	}
	return l.Name + "=" + l.Value
}

// BaselineOf returns the index of the arm that a is compared with, which may be a itself, or -1.
func (p *Plan) BaselineOf(a *Arm) int {
	want := a.Labels.With(p.Baseline)
	return slices.IndexFunc(p.Arms, func(b *Arm) bool { return b.Labels.Same(want) })
}

// UsualBaseline is grpo, or else the first method. With a single method, it is the first level of the first axis.
func (p *Plan) UsualBaseline() Labels {
	methods := p.Values(MethodLabel)
	if len(methods) > 1 && slices.Contains(methods, "grpo") {
		return Labels{{MethodLabel, "grpo"}}
	}
	for _, name := range p.LabelNames() {
		if values := p.Values(name); name != TaskLabel && len(values) > 1 {
			return Labels{{name, values[0]}}
		}
	}
	return Labels{{MethodLabel, methods[0]}}
}

// LabelNames lists the axes, in the order in which the arms have them.
func (p *Plan) LabelNames() (names []string) {
	for _, a := range p.Arms {
		for _, label := range a.Labels {
			names = appendNew(names, label.Name)
		}
	}
	return names
}

// Values lists the levels of an axis, with "" if some arm lacks it.
func (p *Plan) Values(name string) (values []string) {
	for _, a := range p.Arms {
		values = appendNew(values, a.Labels.Get(name))
	}
	return values
}

// CheckLabel says what the choices are, if no arm has the label.
func (p *Plan) CheckLabel(l Label) error {
	if names := p.LabelNames(); !slices.Contains(names, l.Name) {
		return fmt.Errorf("no arm has the label %q; the labels are %s", l.Name, strings.Join(names, ", "))
	}
	values := p.Values(l.Name)
	if slices.Contains(values, l.Value) {
		return nil
	}
	values = slices.DeleteFunc(values, func(v string) bool { return v == "" })
	return fmt.Errorf("no arm has %s %q; the choices are %s", l.Name, l.Value, strings.Join(values, ", "))
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
