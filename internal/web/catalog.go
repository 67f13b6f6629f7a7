package web

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"arlarena/internal/results"
)

// catalog is what the folder holds now.
type catalog struct {
	Name   string `json:"name"`
	Arms   []*arm `json:"arms"`
	Others []run  `json:"others"` // folders that cannot be shown, and why
}

// arm is the runs that differ only in their seed. Its name may change as other runs come and go, so an address names
// it by one of its runs.
type arm struct {
	Name    string   `json:"name"`
	Aside   bool     `json:"aside"` // a run that counts in no arm, such as a study's clone
	Runs    []run    `json:"runs"`
	Metrics []string `json:"metrics"` // as PHASE/NAME
}

func (s *Site) catalog(struct{}) (*catalog, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	abs, err := filepath.Abs(s.folder.Path("."))
	if err != nil {
		return nil, err
	}
	c := &catalog{Name: filepath.Base(abs), Arms: []*arm{}, Others: []run{}}
	s.runs = map[string]*results.Run{}
	if contents, err := s.folder.Read(); err != nil {
		c.Others = append(c.Others, run{ID: ".", State: results.Unreadable, Note: err.Error()})
	} else {
		s.add(c, contents)
	}
	return c, nil
}

func (s *Site) add(c *catalog, contents *results.Contents) {
	for _, a := range contents.Arms {
		name := a.Labels.String()
		if contents.Dir != "." {
			name = contents.Dir + ": " + name
		}
		s.addArm(c, &arm{Name: name}, contents.Runs[a]...)
	}
	for _, r := range contents.Aside {
		s.addArm(c, &arm{Name: r.ID, Aside: true}, r)
	}
	for _, other := range contents.Others {
		r := *other.Run
		if r.Note = cmp.Or(other.Note, r.Note); r.Config == nil {
			r.State = other.State
		}
		s.addArm(c, &arm{Name: r.ID, Aside: true}, &r)
	}
	for _, study := range contents.Studies {
		s.add(c, study)
	}
}

func (s *Site) addArm(c *catalog, a *arm, runs ...*results.Run) {
	metrics := map[string]bool{}
	for _, r := range runs {
		if r.Config == nil {
			if r.State != results.NotStarted && r.State != results.NotApplicable {
				c.Others = append(c.Others, run{ID: r.ID, State: r.State, Note: r.Note})
			}
			continue
		}
		s.runs[r.ID], a.Runs = r, append(a.Runs, s.describe(r))
		for phase, table := range r.History.Phases {
			for name := range table.Columns {
				metrics[phase+"/"+name] = true
			}
		}
	}
	if a.Metrics = append([]string{}, slices.Sorted(maps.Keys(metrics))...); a.Runs != nil {
		c.Arms = append(c.Arms, a)
	}
}
