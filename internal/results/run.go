package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"arlarena/internal/rundir"
)

// State says how far a run got.
type State string

// The states of a run.
const (
	Finished   State = "finished"
	Training   State = "training"
	Unfinished State = "unfinished"
	Failed     State = "failed"
	NotStarted State = "not started"
	// NotApplicable is the state of a study's run whose method needs what the task or the engine lacks.
	NotApplicable State = "not applicable"
	Unreadable    State = "unreadable"
	Foreign       State = "foreign"
)

// Run is what a folder says of the run in it, if there is one.
type Run struct {
	ID        string // its path within the [Folder]
	State     State
	Note      string // why it is not finished
	Elsewhere bool   // it is unfinished, and may be training on another machine

	Manifest rundir.Manifest
	Config   map[string]string // config.yaml by dotted key; nil if it cannot be read
	Dials    map[string]string // those in effect, wherever they were set
	History  rundir.History    // up to any damaged line
	Written  time.Time         // when the metrics last grew
	Curve    []Point           // the evaluations
	Alarms   []Alarm

	configText string
	halved     bool // Curve counts half of the tasks
}

// Point is an evaluation.
type Point struct {
	Iteration      int
	Success, Score float64
	Low, High      float64 // success's interval over tasks
	Tokens         float64 // sampled in training so far
	Failed         float64 // episodes
	// Seconds have passed in those iterations, and Processor is how long the trainer's own process has worked in them.
	Seconds, Processor float64
}

// Run reads any folder. What is wrong with it is in the result's state and note. A later call for the same folder
// brings the same result up to date.
func (f *Folder) Run(id string) *Run {
	f.mu.Lock()
	r := cmp.Or(f.runs[id], &Run{ID: id})
	f.runs[id] = r
	f.mu.Unlock()
	if err := f.readSetup(r); errors.Is(err, rundir.ErrNoRun) {
		*r = Run{ID: id}
		r.State, r.Note = f.describeStranger(id)
	} else if err != nil {
		*r = Run{ID: id, State: Unreadable, Note: Relative(err.Error(), id)}
	} else if err := cmp.Or(f.readMetrics(r), r.judge()); err != nil {
		r.State, r.Note = Unreadable, Relative(err.Error(), id)
	}
	if r.Elsewhere = false; r.State == Unfinished || r.State == NotStarted {
		f.readStatus(r)
	}
	return r
}

func (f *Folder) readSetup(r *Run) error {
	text, err := f.read(path.Join(r.ID, "run.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return rundir.ErrNoRun
	} else if err != nil {
		return err
	}
	if r.Manifest, err = rundir.ParseManifest(r.ID, text); err != nil {
		return err
	}
	if text, err = f.read(path.Join(r.ID, "config.yaml")); err != nil || r.Config != nil && string(text) == r.configText {
		return err
	}
	return r.parseConfig(string(text))
}

// describeStranger says what is in a folder without a run.json.
func (f *Folder) describeStranger(id string) (State, string) {
	names, err := f.List(id)
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, ".") })
	const most = 3
	switch {
	case err != nil:
		return Unreadable, Relative(err.Error(), id)
	case len(names) == 0:
		return NotStarted, ""
	case len(names) > most:
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return Foreign, fmt.Sprintf("it holds %s, but not the run.json that arlarena train writes", strings.Join(names, ", "))
}

func (f *Folder) readMetrics(r *Run) error {
	name := path.Join(r.ID, "metrics.jsonl")
	file, err := f.OpenFile(name)
	if err != nil {
		if r.History = (rundir.History{}); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	r.Written = info.ModTime()
	known := len(r.History.Phase("eval").Iterations)
	restarted, err := r.History.Read(name, file.(io.ReaderAt))
	if restarted {
		known = 0
	}
	f.countFailures(r, known)
	return err
}

// judge says how far the run got, from its config and metrics alone.
func (r *Run) judge() error {
	r.readAlarms()
	if err := r.readCurve(); err != nil {
		return err
	}
	planned, err := strconv.Atoi(r.Config["train.iterations"])
	if err != nil {
		return errors.New("config.yaml has no train.iterations")
	}
	train := r.History.Phase("train")
	reached := slices.Max(append([]int{0}, train.Iterations...))
	progress := fmt.Sprintf("at iteration %d of %d", reached, planned)
	if budget := r.Budget(); budget > 0 {
		spent := slices.Max(append([]float64{0}, train.Columns["tokens_total"]...))
		if planned, progress = reached, fmt.Sprintf("at %.0f of %.0f tokens", spent, budget); !(spent >= budget) {
			planned++
		}
	}
	switch alarms := len(r.Alarms); {
	case alarms > 0 && r.Alarms[alarms-1].Action == "stop":
		r.State, r.Note = Failed, fmt.Sprintf("the guard stopped it at iteration %d", r.Alarms[alarms-1].Iteration)
	case len(r.Curve) > 0 && r.last().Iteration >= planned:
		r.State, r.Note = Finished, ""
	default:
		r.State, r.Note = Unfinished, progress
	}
	return nil
}

// Budget is the run's train.tokens.
func (r *Run) Budget() float64 {
	tokens, _ := strconv.ParseFloat(r.Config["train.tokens"], 64) // without the key there is none
	return tokens
}

// readStatus finds out why a run has not finished, from what its process or its study left.
func (f *Folder) readStatus(r *Run) {
	if lacks, err := f.read(path.Join(path.Dir(r.ID), UnsuitedFile)); err == nil && r.State == NotStarted {
		r.State, r.Note = NotApplicable, strings.TrimSpace(string(lacks))
		return
	}
	alive, known := rundir.InUse(f.Path(r.ID))
	var status rundir.Status
	if text, err := f.read(path.Join(r.ID, rundir.StatusFile)); err == nil {
		_ = json.Unmarshal(text, &status) // a damaged one says nothing
	}
	host, _ := os.Hostname() // not every shared file system shows another machine's locks
	switch reason, err := f.read(r.ID + FailedSuffix); {
	case alive:
		r.State = Training
	case err == nil:
		r.State, r.Note = Failed, strings.TrimSpace(string(reason))
	case status.Failure != "":
		r.State, r.Note = Failed, Relative(status.Failure, f.Path(r.ID))
	case known && status.Host == host:
		r.State, r.Note = Failed, "its process crashed or was killed "+r.Note
	default:
		r.Elsewhere = status.Host != ""
	}
}

func at(t *rundir.Table, name string, i int) float64 {
	if column := t.Columns[name]; column != nil {
		return column[i]
	}
	return math.NaN()
}

func (r *Run) readCurve() error {
	train, eval := r.History.Phase("train"), r.History.Phase("eval")
	tokens, seconds, processor, next := 0.0, 0.0, 0.0, 0
	r.Curve = nil
	for i, iteration := range eval.Iterations {
		for ; next < len(train.Iterations) && train.Iterations[next] <= iteration; next++ {
			tokens, processor = tokens+at(train, "tokens", next), processor+at(train, "time/processor", next)
			seconds += at(train, "time/rollout", next) + at(train, "time/update", next)
		}
		p := Point{iteration, at(eval, "success", i), at(eval, "score", i), at(eval, "success_low", i), at(eval, "success_high", i), tokens, 0, seconds, processor}
		if !(p.Success >= 0 && p.Success <= 1) || i > 0 && iteration <= eval.Iterations[i-1] {
			return fmt.Errorf("metrics.jsonl: the evaluation at iteration %d is out of order, or has no success from 0 to 1", iteration)
		}
		if failed := at(eval, "episodes_failed", i); failed > 0 {
			p.Failed = failed
		}
		r.Curve = append(r.Curve, p)
	}
	return nil
}
