package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"arlarena/internal/dataset"
	"arlarena/internal/rundir"
	"arlarena/internal/stats"
)

// State says how far a run got.
type State string

// The states of a run.
const (
	Finished   State = "finished"
	Unfinished State = "unfinished"
	Failed     State = "failed"
	NotStarted State = "not started"
	Unreadable State = "unreadable" // damaged, or another program's
)

// Files beside the folder of a study's run.
const (
	logSuffix    = ".log"
	failedSuffix = ".failed" // holds the reason
)

// Result is what a run's folder says of it.
type Result struct {
	State  State
	Note   string            // why it is not finished
	Folder *rundir.Folder    // nil unless it could be opened
	Config map[string]string // config.yaml by dotted key, read without the need for its task to be in this build
	Curve  []Point           // the evaluations
	Alarm  bool              // the guard raised one

	train *rundir.Table
}

// Point is an evaluation.
type Point struct {
	Iteration      int
	Success, Score float64
	Low, High      float64 // success's interval over tasks
	Tokens         float64 // sampled in training so far
}

// ReadResult reads any folder. What is wrong with it is in the result's state and note.
func ReadResult(dir string) *Result { return readResult(filepath.Clean(dir), nil) }

// readResult scores only the evaluation tasks that counts accepts, unless that is nil.
func readResult(dir string, counts func(task string) bool) *Result {
	r := &Result{State: NotStarted}
	if err := r.read(dir, counts); err != nil && !errors.Is(err, rundir.ErrNoRun) {
		r.State, r.Note = Unreadable, relative(err.Error(), dir)
	}
	if reason, err := dataset.ReadText(dir + failedSuffix); err == nil && r.State != Finished {
		r.State, r.Note = Failed, strings.TrimSpace(reason)
	}
	return r
}

// relative takes dir out of a message, so that a report does not depend on where its folder is.
func relative(message, dir string) string {
	if dir = filepath.Clean(dir); dir == "." {
		return message
	}
	return strings.NewReplacer(dir+string(os.PathSeparator), "", dir+" is ", "it is ", dir+"@", "RUN@").Replace(message)
}

func (r *Result) read(dir string, counts func(task string) bool) (err error) {
	if r.Folder, err = rundir.Open(dir); err != nil {
		return err
	}
	text, err := dataset.ReadText(r.Folder.ConfigPath())
	if err != nil {
		return err
	}
	if r.Config, err = ParseConfig(r.Folder.ConfigPath(), text); err != nil {
		return err
	}
	var h rundir.History
	if _, err := r.Folder.ReadMetrics(&h); err != nil {
		return err
	}
	return r.judge(&h, counts)
}

// Judge says how far a run got, from its config and metrics alone.
func Judge(config map[string]string, h *rundir.History) (State, string) {
	r := &Result{Config: config}
	if err := r.judge(h, nil); err != nil {
		return Unreadable, err.Error()
	}
	return r.State, r.Note
}

func (r *Result) judge(h *rundir.History, counts func(task string) bool) error {
	planned, err := strconv.Atoi(r.Config["train.iterations"])
	if err != nil {
		return errors.New("config.yaml has no train.iterations")
	}
	r.train = h.Phase("train")
	if err := r.readCurve(h.Phase("eval"), counts); err != nil {
		return err
	}
	if len(r.Curve) > 0 && r.Curve[len(r.Curve)-1].Iteration >= planned {
		r.State = Finished
	} else {
		r.State, r.Note = Unfinished, fmt.Sprintf("at iteration %d of %d", slices.Max(append([]int{0}, r.train.Iterations...)), planned)
	}
	for _, t := range r.train.Texts {
		r.Alarm = r.Alarm || t.Name == "guard"
		if t.Name == "guard" && t.Value == "stop" {
			r.State, r.Note = Failed, fmt.Sprintf("the guard stopped it at iteration %d", t.Iteration)
		}
	}
	return nil
}

// ParseConfig reads the text of a run's config.yaml by dotted key.
func ParseConfig(path, text string) (map[string]string, error) {
	root, err := parseTree(path, text)
	if err != nil {
		return nil, err
	}
	root.key = "a config"
	values := map[string]string{}
	return values, root.leaves("", func(key string, leaf *node) (err error) {
		values[key], err = leaf.value()
		return err
	})
}

func (r *Result) readCurve(eval *rundir.Table, counts func(task string) bool) error {
	at := func(t *rundir.Table, name string, i int) float64 {
		if column := t.Columns[name]; column != nil {
			return column[i]
		}
		return math.NaN()
	}
	tokens, next := 0.0, 0
	for i, iteration := range eval.Iterations {
		for ; next < len(r.train.Iterations) && r.train.Iterations[next] <= iteration; next++ {
			tokens += at(r.train, "tokens", next)
		}
		p := Point{iteration, at(eval, "success", i), at(eval, "score", i), at(eval, "success_low", i), at(eval, "success_high", i), tokens}
		if !(p.Success >= 0 && p.Success <= 1) || i > 0 && iteration <= eval.Iterations[i-1] {
			return fmt.Errorf("metrics.jsonl: the evaluation at iteration %d is out of order, or has no success from 0 to 1", iteration)
		}
		if counts != nil {
			outcomes, err := r.Folder.Outcomes(iteration)
			if err := cmp.Or(err, p.rescore(outcomes, counts)); err != nil {
				return err
			}
		}
		r.Curve = append(r.Curve, p)
	}
	return nil
}

func (p *Point) rescore(outcomes []rundir.Outcome, counts func(task string) bool) error {
	tasks, episodes, successes, score := 0, 0.0, 0.0, 0.0
	for _, o := range outcomes {
		if o.Episodes > 0 && counts(o.Task) {
			tasks, episodes = tasks+1, episodes+float64(o.Episodes)
			successes, score = successes+float64(o.Successes), score+o.Score*float64(o.Episodes)
		}
	}
	if tasks == 0 {
		return fmt.Errorf("%d evaluation tasks are too few to cut in two for tuning; raise eval.tasks", len(outcomes))
	}
	e := stats.Share(successes/episodes, tasks)
	p.Success, p.Low, p.High, p.Score = e.Mean, e.Low, e.High, score/episodes
	return nil
}
