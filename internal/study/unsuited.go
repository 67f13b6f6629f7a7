package study

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"arlarena/internal/results"
	"arlarena/internal/rundir"
)

// lacks says what an arm's method needs and its task or engine does not have, if anything. Such an arm is not run.
func (s *Study) lacks(a *results.Arm) string { return s.setups[a][0].lacks }

// dropUnsuited takes out of the queue all that shares a probe with a job which could not start for want of something.
func (r *Runner) dropUnsuited(probeKey, lacks string) {
	for _, setups := range r.setups {
		if setups[0].probeKey() == probeKey || r.trial(setups[0]).probeKey() == probeKey {
			setups[0].lacks = lacks
		}
	}
	r.queue = slices.DeleteFunc(r.queue, func(j *job) bool { return !j.clone && j.setup.probeKey() == probeKey })
	r.tunings = slices.DeleteFunc(r.tunings, func(t *tuning) bool { return r.lacks(t.arm) != "" })

	// A start has the setup of the first job to need it, and would fail for the same want.
	for name, start := range r.starts {
		if start.setup.probeKey() != probeKey {
			continue
		}
		if i := slices.IndexFunc(r.queue, func(j *job) bool { return j.start == start }); i >= 0 {
			start.setup = r.queue[i].setup
		} else {
			delete(r.starts, name)
			r.queue = slices.DeleteFunc(r.queue, func(j *job) bool { return j == start })
		}
	}
}

// tellUnsuited names the arms that are left out. It is an error if that is all of them.
func (r *Runner) tellUnsuited() error {
	var lines []string
	for _, a := range r.Arms {
		if lacks := r.lacks(a); lacks != "" {
			lines = append(lines, fmt.Sprintf("%s is not applicable: it needs %s", a.Labels, lacks))
		}
	}
	if len(lines) == len(r.Arms) {
		return errors.New("no arm can be run; " + lines[0])
	}
	for _, line := range lines {
		r.Report.Note(line)
	}
	return nil
}

// markUnsuited leaves the reason in the folder of each such arm of the shard, for reports.
func (r *Runner) markUnsuited() error {
	for _, u := range r.Shard.units(&r.Plan) {
		dir, lacks := r.path(u.arm.Dir), r.lacks(u.arm)
		file := filepath.Join(dir, results.UnsuitedFile)
		if lacks == "" {
			if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		} else if err := cmp.Or(os.MkdirAll(dir, 0o777), rundir.WriteFile(file, []byte("it needs "+lacks+"\n"))); err != nil {
			return err
		}
	}
	return nil
}
