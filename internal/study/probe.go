package study

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"arlarena/internal/config"
	"arlarena/internal/rundir"
	"arlarena/internal/setup"
	"arlarena/internal/stats"
	"arlarena/internal/train"
)

// probeLimit bounds the training of a probe. Loading its model and data has no limit, since that is the check.
const probeLimit = 2 * time.Minute

// pace is what a probe measured, in seconds.
type pace struct {
	Opening, Cloning float64
	Play, Update     float64 // an episode of training; one pass over it
	Evaluate         float64 // an episode
	Informative      float64 // the share of groups that a filter would keep
	HeldOut          int     // the number of evaluation tasks

	Tokens float64             // sampled in an episode
	Logged map[string][]string // the names of each phase's metrics
}

// run is the time that a run takes, without cloning. Episodes change in length as a policy learns, so it is rough.
func (p *pace) run(c *config.Config) float64 {
	t, rounds, evaluations := c.Train, 1.0, 1+max(1, c.Eval.Times)
	if most, _ := c.Dials["max_rounds"].(int); c.Dials["filter"] == true {
		rounds = min(float64(most), 0.5+1/p.Informative)
	}
	if t.Tokens > 0 {
		t.Iterations = 1 + int(float64(t.Tokens)/max(1, p.Tokens*rounds*float64(t.Groups*t.GroupSize)))
	}
	if c.Eval.Every > 0 {
		evaluations = 1 + (t.Iterations+c.Eval.Every-1)/c.Eval.Every
	}
	episodes := float64(t.Iterations) * float64(t.Groups*t.GroupSize)
	return p.Opening + episodes*(rounds*p.Play+float64(t.Passes)*p.Update) + float64(evaluations*p.HeldOut*c.Eval.Samples)*p.Evaluate
}

// shorten returns a config of a few seconds' work. A tiny model is cloned in full, or it would play nothing like the run.
func shorten(c config.Config) *config.Config {
	t := &c.Train
	iterations, groups, heldOut := 3, min(t.Groups, 32), 256
	if c.Model != "tiny" {
		iterations, groups, heldOut = 1, 1, 2
		c.Clone.Steps, c.Clone.Episodes = min(c.Clone.Steps, 2), min(c.Clone.Episodes, 8)
	}
	if t.Minibatches > 0 {
		t.Minibatches = max(1, t.Minibatches*groups/t.Groups)
	}
	if c.Eval.Tasks == 0 || c.Eval.Tasks > heldOut {
		c.Eval.Tasks = heldOut
	}
	if t.Tokens > 0 {
		t.Iterations, t.Tokens = iterations, 0
	}
	t.Iterations, t.Groups = min(t.Iterations, iterations), groups
	c.Dials = maps.Clone(c.Dials)
	c.Dials["filter"], c.Guard, c.Rollout.StartTurns = false, "off", 0
	c.Eval.Every, c.Eval.Times, c.Checkpoint.Every, c.Episodes.Every = 0, 0, 0, 0
	c.ReportTo = nil
	return &c
}

// probe opens all that a config needs, which finds any bad file, and times a short run of it.
func probe(ctx context.Context, o train.Options, r *reply) error {
	whole, heard := o.Config, &listener{}
	o.Config, o.Report = shorten(*whole), heard
	began := time.Now()
	t, err := train.Prepare(ctx, o)
	if err != nil {
		r.Lacks = setup.Lacks(err)
		r.BadInput = r.Lacks == ""
		return err
	}
	p := &pace{Opening: time.Since(began).Seconds(), HeldOut: whole.Eval.Tasks}
	r.Warnings = slices.DeleteFunc(slices.Clone(heard.warnings), func(w string) bool { return slices.Contains(o.Config.Warnings(), w) })
	limited, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	result, err := t.Run(limited)
	if err := errors.Join(err, t.Close()); err != nil {
		r.TimedOut = limited.Err() != nil
		return err
	}
	if p.HeldOut == 0 || result.After.Tasks < o.Config.Eval.Tasks {
		p.HeldOut = result.After.Tasks
	}
	if whole.Eval.Tasks == 0 && result.After.Tasks == o.Config.Eval.Tasks {
		if p.HeldOut, err = countTasks(ctx, whole, result.After.Split); err != nil {
			return err
		}
	}
	if err := p.read(o.Dir, whole, o.Config, result.After.Episodes); err != nil {
		return err
	}
	r.Pace = p
	return nil
}

func (p *pace) read(dir string, whole, short *config.Config, evaluated int) error {
	var h rundir.History
	if _, err := (&rundir.Folder{Dir: dir}).ReadMetrics(&h); err != nil {
		return err
	}
	p.Logged = map[string][]string{}
	for phase, table := range h.Phases {
		p.Logged[phase] = slices.Sorted(maps.Keys(table.Columns))
	}
	const clock = "time/elapsed"
	before := 0.0 // when the last evaluation began
	if steps := h.Phase("clone").Columns[clock]; len(steps) > 0 {
		before = steps[len(steps)-1]
		p.Cloning = before + (before-steps[0])/float64(max(len(steps)-1, 1))*float64(whole.Clone.Steps-len(steps))
	}
	if rl := h.Phase("train").Columns; rl != nil {
		mean := func(name string) float64 { return stats.Mean(rl[name]).Mean }
		p.Play, p.Update = mean("time/rollout")/mean("episodes"), mean("time/update")/mean("episodes")/float64(short.Train.Passes)
		p.Tokens = mean("tokens") / mean("episodes")
		p.Informative, before = mean("informative"), slices.Max(rl[clock])
	}
	p.Evaluate = (slices.Max(h.Phase("eval").Columns[clock]) - before) / float64(evaluated)
	return nil
}

func countTasks(ctx context.Context, cfg *config.Config, split string) (n int, err error) {
	source, err := setup.OpenSource(ctx, cfg)
	if err != nil {
		return 0, err
	}
	for _, task := range source.Tasks() {
		if split == "all" || slices.Contains(strings.Split(split, ","), string(task.Split)) {
			n++
		}
	}
	return n, setup.CloseSource(source)
}

// listener is a reporter that keeps warnings.
type listener struct{ warnings []string }

func (l *listener) Note(string)             {}
func (l *listener) Progress(setup.Progress) {}
func (l *listener) Warn(message string)     { l.warnings = append(l.warnings, message) }
