package web

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"arlarena/internal/study"
)

// catalog is what the folder holds now.
type catalog struct {
	Name    string   `json:"name"`
	Arms    []*arm   `json:"arms"`
	Others  []run    `json:"others"`  // folders that cannot be shown, and why
	Metrics []string `json:"metrics"` // as PHASE/NAME
}

// arm is the runs that differ only in their seed.
type arm struct {
	Name  string `json:"name"`
	Aside bool   `json:"aside"` // a study's cloned start or tuning trial
	Runs  []run  `json:"runs"`
}

func (s *Site) catalog(struct{}) (*catalog, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	abs, err := filepath.Abs(s.dir)
	if err != nil {
		return nil, err
	}
	c := &catalog{Name: filepath.Base(abs), Arms: []*arm{}, Others: []run{}}
	found := scan{catalog: c, arms: map[string]*arm{}}
	if err := s.scan(&found, "."); err != nil {
		return nil, err
	}
	s.readAll(found.ids)
	s.fill(&found)
	return c, nil
}

// scan is a catalog in the making.
type scan struct {
	*catalog
	ids  []string
	arms map[string]*arm // by run; a run of no study has none
}

// scan lists the folders under dir, and under the studies in it.
func (s *Site) scan(found *scan, dir string) error {
	planned := s.readPlan(found, dir)
	names, err := study.Find(filepath.Join(s.dir, dir), true)
	for _, name := range names {
		id := path.Join(dir, name)
		if _, missing := s.root.Stat(path.Join(id, "study.json")); missing == nil && name != "." {
			err = cmp.Or(err, s.scan(found, id))
			continue
		}
		if found.ids = append(found.ids, id); planned && found.arms[id] == nil {
			found.arms[id] = found.named(id, true)
		}
	}
	return err
}

// readPlan notes the arms of the study in dir, and reports whether there is one.
func (s *Site) readPlan(found *scan, dir string) bool {
	name := path.Join(dir, "study.json")
	text, err := s.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	var plan *study.Plan
	if err == nil {
		plan, err = study.ParsePlan(name, text)
	}
	if err != nil {
		found.Others = append(found.Others, run{ID: dir, State: string(study.Unreadable), Note: err.Error()})
		return false
	}
	for _, a := range plan.Arms {
		label := a.Labels.String()
		if dir != "." {
			label = dir + ": " + label
		}
		for _, seed := range a.Seeds {
			found.arms[path.Join(dir, a.RunDir(seed))] = found.named(label, false)
		}
	}
	return true
}

// named returns the arm of that name, which it adds if need be.
func (c *catalog) named(name string, aside bool) *arm {
	for _, a := range slices.Backward(c.Arms) {
		if a.Name == name {
			return a
		}
	}
	c.Arms = append(c.Arms, &arm{Name: name, Aside: aside})
	return c.Arms[len(c.Arms)-1]
}

func (s *Site) readAll(ids []string) {
	runs := make(map[string]*run, len(ids))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, id := range ids {
		r := cmp.Or(s.runs[id], &run{ID: id})
		runs[id] = r
		readers.Go(func() error {
			s.refresh(r)
			return nil
		})
	}
	_ = readers.Wait() // a run keeps its own fault
	s.runs = runs
}

// fill puts each run that was read into its arm.
func (s *Site) fill(found *scan) {
	loose, metrics := map[string]*study.Loose{}, map[string]bool{}
	for id, r := range s.runs {
		if r.config != nil && found.arms[id] == nil {
			loose[id] = study.NewLoose(r.manifest, r.config)
		}
		for phase, table := range r.history.Phases {
			for name := range table.Columns {
				metrics[phase+"/"+name] = true
			}
		}
	}
	study.LabelLoose(slices.Collect(maps.Values(loose)))
	for _, id := range found.ids {
		r, a := s.runs[id], found.arms[id]
		if r.config == nil {
			found.Others = append(found.Others, *r)
			continue
		}
		if a == nil {
			a = found.named(loose[id].Labels.String(), false)
		}
		a.Runs = append(a.Runs, *r)
	}
	found.Arms = slices.DeleteFunc(found.Arms, func(a *arm) bool { return a.Runs == nil })
	found.Metrics = append([]string{}, slices.Sorted(maps.Keys(metrics))...)
}
