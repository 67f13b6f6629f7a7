package results

import (
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The layout of a study's folder.
const (
	Format       = 1
	PlanFile     = "study.json"
	StartsDir    = "starts"             // the clones that runs branch from
	FailedSuffix = ".failed"            // beside a run's folder, the reason why its process failed
	UnsuitedFile = "not-applicable.txt" // in an arm's folder, what its method needs and cannot have
)

// MaxRuns bounds a study, so that a slip in a grid gives an error and does not exhaust memory.
const MaxRuns = 10_000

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
	// Candidates are the further keys that tuning chooses among; none if the arm is not tuned.
	Candidates [][]string `json:"candidates,omitempty"`
}

// RunDir is the folder of one of the arm's runs, within the study's.
func (a *Arm) RunDir(seed uint64) string { return path.Join(a.Dir, fmt.Sprint("seed-", seed)) }

// TrialDir is the folder of a run that tries out a candidate.
func (a *Arm) TrialDir(candidate int, seed uint64) string {
	return path.Join(a.Dir, fmt.Sprintf("candidate-%d/seed-%d", candidate+1, seed))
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

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// parsePlan reads the text of a study.json.
func parsePlan(path string, text []byte) (*Plan, error) {
	var p Plan
	if err := json.Unmarshal(text, &p); p.Format > Format {
		return nil, fmt.Errorf("%s has format %d, and this build reads up to format %d; use a newer arlarena", path, p.Format, Format)
	} else if err != nil || !p.sound() {
		return nil, fmt.Errorf("%s is damaged, or belongs to another program", path)
	}
	return &p, nil
}

// sound checks what readers rely on, since the file may come from anywhere.
func (p *Plan) sound() bool {
	runs := 0
	for _, a := range p.Arms {
		if a == nil || !filepath.IsLocal(a.Dir) || len(a.Seeds) == 0 || p.Tuning == nil && len(a.Candidates) > 0 {
			return false
		}
		if runs += len(a.Seeds); p.Tuning != nil {
			runs += len(a.Candidates) * len(p.Tuning.Seeds)
		}
	}
	for _, f := range p.Findings {
		for _, c := range f.Contrasts {
			arms := c.Arms()
			if len(arms) == 0 || slices.Min(arms) < 0 || slices.Max(arms) >= len(p.Arms) || CheckMeasure(c.Measure) != nil {
				return false
			}
		}
	}
	return p.Format == Format && runs > 0 && runs <= MaxRuns && (p.Tuning == nil || len(p.Tuning.Seeds) > 0)
}
