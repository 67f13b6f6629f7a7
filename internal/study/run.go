package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"arlarena/internal/results"
	"arlarena/internal/rundir"
)

// Claim makes the folder and writes the plan. It keeps the shard from a second process until the result is closed.
func (r *Runner) Claim() (io.Closer, error) {
	if err := os.MkdirAll(r.Dir, 0o777); err != nil {
		return nil, err
	}
	plan := filepath.Join(r.Dir, results.PlanFile)
	if !exists(plan) {
		if err := writeJSON(plan, r.Plan); err != nil {
			return nil, err
		}
	}
	lock, err := rundir.Lock(filepath.Join(r.Dir, results.StartsDir, r.Shard.String()))
	if err != nil {
		return nil, fmt.Errorf("is the study running already? %w", err)
	}
	if err := cmp.Or(writeJSON(plan, r.Plan), r.markUnsuited()); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

type ending struct {
	job *job
	reply
	seconds float64
}

// tally follows the jobs that have ended.
type tally struct {
	runs, failed, stopped int
	spent, foreseen       float64 // seconds, of the runs that finished
}

// Run trains all that is left, and returns how many runs failed. If ctx is cancelled, those under way save and stop.
func (r *Runner) Run(ctx context.Context) (failed int, err error) {
	jobs, threads := r.spread()
	endings, running := make(chan ending), 0
	var t tally
	for {
		if ctx.Err() == nil {
			r.chooseAll(&t)
		}
		for _, j := range r.queue {
			if running < jobs && ctx.Err() == nil && !j.begun && (j.start == nil || j.start.ended) {
				j.begun = true
				running++
				go func() { endings <- r.train(ctx, j, threads) }()
			}
		}
		if running == 0 {
			break
		}
		r.record(<-endings, &t, jobs)
		running--
	}
	if len(r.ahead()) > 0 || t.stopped > 0 {
		return t.failed, errors.New("interrupted; the same command goes on from here")
	}
	return t.failed, nil
}

// train runs a job in a child process, and leaves the reason for a failure beside its folder.
func (r *Runner) train(ctx context.Context, j *job, threads int) ending {
	began, dir := time.Now(), r.path(j.dir)
	e := ending{job: j}
	log, err := j.begin(dir)
	if err != nil {
		e.Error = err.Error()
		return e
	}
	defer log.Close()
	switch o, err := r.order(j, threads); {
	case err != nil:
		e.Error = err.Error()
	case j.start != nil && j.start.failure != "":
		e.Error = "cloning failed: " + j.start.failure
		fmt.Fprintf(log, "%s; see %s\n", e.Error, r.path(j.start.dir)+logSuffix)
	default:
		e.reply = spawn(ctx, r.Command, o, log)
	}
	if e.seconds = time.Since(began).Seconds(); e.Error != "" && !e.Interrupted {
		e.Error = results.Relative(e.Error, dir)
		if err := rundir.WriteFile(dir+results.FailedSuffix, []byte(e.Error+"\n")); err != nil {
			e.Error += "; " + err.Error()
		}
	}
	return e
}

// begin clears the way for an attempt at the job in dir, and opens its log.
func (j *job) begin(dir string) (*os.File, error) {
	// An unfinished start may have been begun for another arm, with whose config it could not be resumed.
	if j.clone {
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return nil, err
	}
	if err := os.Remove(dir + results.FailedSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return os.OpenFile(dir+logSuffix, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
}

func (j *job) name() string { return strings.TrimPrefix(j.dir, runsDir+"/") }

func (r *Runner) record(e ending, t *tally, jobs int) {
	j := e.job
	if e.Interrupted {
		t.stopped++
		return
	}
	if j.ended, j.failure = true, e.Error; j.clone {
		return
	}
	t.runs++
	left := r.ahead()
	head := fmt.Sprintf("[%d/%d] %s", t.runs, t.runs+countRuns(left), j.name())
	if e.Error != "" {
		t.failed++
		r.Report.Warn(fmt.Sprintf("%s failed: %s (see %s)", head, e.Error, r.path(j.dir)+logSuffix))
		return
	}
	// The estimate is corrected by how the finished runs compare with theirs. An untimed run counts as one second.
	t.spent, t.foreseen = t.spent+e.seconds, t.foreseen+cmp.Or(r.seconds(j), 1)
	line, remaining := head+" took "+rough(e.seconds), 0.0
	for _, next := range left {
		remaining += cmp.Or(r.seconds(next), 1)
	}
	if len(left) > 0 {
		line += "; about " + rough(remaining*t.spent/t.foreseen/float64(jobs)) + " left"
	}
	r.Report.Note(line)
}

// chooseAll queues the runs of each arm whose trials have all ended.
func (r *Runner) chooseAll(t *tally) {
	r.tunings = slices.DeleteFunc(r.tunings, func(waiting *tuning) bool {
		if slices.ContainsFunc(waiting.trials, func(j *job) bool { return !j.ended }) {
			return false
		}
		a := waiting.arm
		chosen, err := r.choose(a)
		if err == nil {
			r.Report.Note(fmt.Sprintf("%s: chose %s", a.Labels, strings.Join(a.Candidates[chosen], " ")))
			err = r.addRuns(unit{a, a.Seeds}, chosen)
		}
		if err != nil {
			t.failed += len(a.Seeds)
			r.Report.Warn(fmt.Sprintf("%s: %v", a.Labels, err))
		}
		return true
	})
}
