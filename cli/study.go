package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"arlarena/internal/study"
	"arlarena/internal/train"
)

type studyCommand struct {
	Args   []string `arg:"" optional:"" name:"name|file.yaml|key=value" help:"A built-in study (quick, paper, methods, efficiency) or a YAML file, and keys to change in every arm; seeds=N is one too."`
	Out    string   `placeholder:"DIR" help:"The study's folder (default: runs/NAME). A study that is already there is resumed."`
	Plan   bool     `help:"Check the study, print its plan and estimated time, and stop."`
	Shard  string   `placeholder:"I/N" help:"Run only the I-th of N parts, counting from 1."`
	Jobs   int      `placeholder:"N" help:"Runs at once (default: one for each core with the tiny model, otherwise 1)."`
	Resume bool     `hidden:""` // a study always resumes, but people are used to saying so
	Worker bool     `hidden:""` // this process is one of a study's runs
}

func (c *studyCommand) Run(a *app) (err error) {
	if c.Worker {
		return study.Work(train.Options{Loader: a.loader, Build: version(), Report: a.console}, a.in, a.out)
	}
	ctx, cancel := a.interruptible()
	defer cancel()
	r, err := c.plan(ctx, a)
	if err != nil {
		return usageError{err}
	}
	if c.Plan {
		return nil
	}
	lock, err := r.Claim()
	if err != nil {
		return usageError{err}
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	failed, err := r.Run(ctx)
	if err != nil {
		return err
	}
	if r.Shard.Whole() {
		fmt.Fprintln(a.out)
		err = (&reportCommand{Dir: r.Dir}).Run(a)
	} else {
		a.console.Note("this shard has ended; once all have, and are in one folder, run: arlarena report " + r.Dir)
	}
	if err == nil && failed > 0 {
		err = fmt.Errorf("%d of the runs failed; the same command tries them again", failed)
	}
	return err
}

// plan checks all that can be checked before the first run, and prints what is to be done.
func (c *studyCommand) plan(ctx context.Context, a *app) (*study.Runner, error) {
	source, overrides, err := splitArgs(c.Args)
	switch {
	case err != nil:
		return nil, err
	case source == "":
		return nil, fmt.Errorf("name a study file, or a built-in study: %s", strings.Join(study.BuiltIn(), ", "))
	case c.Jobs < 0:
		return nil, fmt.Errorf("--jobs is %d; it must be 1 or more", c.Jobs)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	r := &study.Runner{Dir: c.Out, Jobs: c.Jobs, Command: []string{self, "study", "--worker"}, Report: a.console}
	if a.loader.Trust {
		r.Command = append(r.Command, "--trust")
	}
	if r.Shard, err = study.ParseShard(c.Shard); err != nil {
		return nil, err
	}
	if r.Study, err = study.Load(a.loader, source, overrides); err != nil {
		return nil, err
	}
	if r.Dir == "" {
		r.Dir = filepath.Join("runs", r.Name)
	}
	if err := r.Open(); err != nil {
		return nil, err
	}
	fmt.Fprint(a.out, printable(r.Describe()))
	for _, w := range r.Warnings {
		a.console.Warn(w)
	}
	if err := r.Check(ctx); err != nil {
		return nil, err
	}
	_, err = fmt.Fprint(a.out, r.Estimate())
	return r, err
}
