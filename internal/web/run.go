package web

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"time"

	"arlarena/internal/config"
	"arlarena/internal/rundir"
	"arlarena/internal/study"
)

// run is what has been read of one folder. A scan reads only what was added since the last.
type run struct {
	ID     string  `json:"id"`
	State  string  `json:"state"`
	Note   string  `json:"note"`
	Events []event `json:"events"`
	Stamp  int64   `json:"stamp"` // changes when the metrics do

	manifest   rundir.Manifest
	configText string
	config     map[string]string // nil unless the run can be shown
	history    rundir.History
}

// event is an alarm of the guard.
type event struct {
	Iteration int    `json:"iteration"`
	Action    string `json:"action"`
	Reason    string `json:"reason"`
	Remedy    string `json:"remedy"`
}

// quiet is how long a run may write nothing and still be shown as training.
const quiet = 2 * time.Minute

func (s *Site) refresh(r *run) {
	if err := s.readSetup(r); err != nil {
		*r = run{ID: r.ID, State: string(study.Unreadable), Note: err.Error()}
		if errors.Is(err, errForeign) {
			r.State = "foreign"
		}
		return
	}
	// The lines before a damaged one are still shown.
	written, err := s.readMetrics(r)
	state, note := study.Judge(r.config, &r.history)
	r.State, r.Note, r.Stamp, r.Events = string(state), note, written.UnixMicro(), events(r.history.Phase("train"))
	if err != nil {
		r.State, r.Note = string(study.Unreadable), err.Error()
	} else if state == study.Unfinished && time.Since(written) < quiet {
		r.State = "training"
	}
}

func (s *Site) readSetup(r *run) error {
	text, err := s.read(path.Join(r.ID, "run.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return errForeign
	} else if err != nil {
		return err
	}
	if r.manifest, err = rundir.ParseManifest(r.ID, []byte(text)); err != nil {
		return err
	}
	name := path.Join(r.ID, "config.yaml")
	if text, err = s.read(name); err != nil || text == r.configText && r.config != nil {
		return err
	}
	r.config, err = study.ParseConfig(name, text)
	r.configText = text
	return err
}

var errForeign = errors.New("it holds no run")

func (s *Site) readMetrics(r *run) (written time.Time, err error) {
	name := path.Join(r.ID, "metrics.jsonl")
	f, err := s.open(name)
	if err != nil {
		if r.history = (rundir.History{}); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return written, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return written, err
	}
	_, err = r.history.Read(name, f)
	return info.ModTime(), err
}

func events(train *rundir.Table) []event {
	list := []event{}
	for _, text := range train.Texts { // in a line, guard sorts before the texts that explain it
		switch last := len(list) - 1; {
		case text.Name == "guard":
			list = append(list, event{Iteration: text.Iteration, Action: text.Value})
		case text.Name == "guard_reason" && last >= 0:
			list[last].Reason = text.Value
		case text.Name == "guard_remedy" && last >= 0:
			list[last].Remedy = text.Value
		}
	}
	return list
}

// known returns a run of the last scan. The caller holds the lock.
func (s *Site) known(id string) (*run, error) {
	if r := s.runs[id]; r != nil && r.config != nil {
		return r, nil
	}
	return nil, fmt.Errorf("there is no run %s", id)
}

// configs gives each run's keys, with its dials as they were in effect and what it was made from.
func (s *Site) configs(ids []string) ([]map[string]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []map[string]string
	for _, id := range ids {
		r, err := s.known(id)
		if err != nil {
			return nil, err
		}
		keys := maps.Clone(r.config)
		maps.Copy(keys, config.DialsInEffect(r.configText)) // or two methods would differ in name alone
		m := r.manifest
		maps.Copy(keys, map[string]string{"run.build": m.Build, "run.model": m.Model, "run.data": m.Data, "run.numerics": m.Numerics})
		if m.Parent != nil {
			keys["run.parent"] = fmt.Sprintf("%s@%d", m.Parent.Run, m.Parent.Iteration)
		}
		all = append(all, keys)
	}
	return all, nil
}
