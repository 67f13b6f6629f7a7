package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"arlarena/internal/config"
	"arlarena/internal/rundir"
	"arlarena/internal/train"
)

type trainCommand struct {
	Args   []string `arg:"" optional:"" name:"recipe|file.yaml|key=value" help:"A recipe or a YAML file (default: quickstart), and keys to change."`
	Out    string   `placeholder:"DIR" help:"The run folder (default: a new one under runs/)."`
	Resume bool     `help:"Go on with the run in --out, or the recipe's newest under runs/, from its last checkpoint."`
	From   string   `placeholder:"RUN@ITERATION" help:"Branch: start a new run from another's checkpoint and config."`
}

func (c *trainCommand) Run(a *app) (err error) {
	source, overrides, err := splitArgs(c.Args)
	if err != nil {
		return err
	}
	o := train.Options{Loader: a.loader, Resume: c.Resume, Build: version(), Report: a.console}
	if source, err = c.locate(&o, source, config.DefaultRecipe(overrides)); err != nil {
		return usageError{err}
	}
	if o.Config, err = a.load(source, overrides); err != nil {
		return err
	}
	if source == "" {
		a.console.Note("no recipe is named, so the general defaults apply; for settings tuned to a task, see: arlarena list recipes")
	}
	ctx, cancel := a.interruptible()
	defer cancel()
	began := time.Now()
	t, err := train.Prepare(ctx, o)
	if err != nil {
		return usageError{err}
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	result, err := t.Run(ctx)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("%w\nEarlier checkpoints are whole. Make room, or move the folder, and go on with: arlarena train %s --resume", err, o.Dir)
	} else if err != nil {
		return err
	}
	a.console.clear()
	_, err = fmt.Fprint(a.out, printable(summary(result, time.Since(began))))
	return err
}

// locate fills in the run's folder and parent, and returns where its config comes from.
func (c *trainCommand) locate(o *train.Options, source, fallback string) (string, error) {
	if c.Resume && c.Out == "" && isDir(source) {
		c.Out, source = source, ""
	}
	name := cmp.Or(strings.TrimSuffix(filepath.Base(cmp.Or(source, fallback, "run")), filepath.Ext(source)), "run")
	if source == "" && name == "quickstart" {
		name = "sokoban-tiny" // whichever of the two the keys lead to, so that --resume finds the run
	}
	if c.From != "" {
		parent, iteration, err := openRef(c.From)
		if err != nil {
			return "", err
		}
		if iteration == rundir.None {
			saved, err := parent.Checkpoints()
			return "", errors.Join(fmt.Errorf("--from wants RUN@ITERATION; %s has checkpoints %v", parent.Dir, saved), err)
		}
		dir, err := filepath.Abs(parent.Dir)
		if err != nil {
			return "", err
		}
		o.From = &rundir.Parent{Run: dir, Iteration: iteration}
		name, fallback = fmt.Sprintf("%s-from-%d", filepath.Base(dir), iteration), parent.ConfigPath()
	}
	o.Dir = cmp.Or(c.Out, defaultDir(filepath.Join("runs", name), c.Resume))
	if run, err := rundir.Open(o.Dir); err == nil && c.Resume {
		fallback = run.ConfigPath()
	}
	return cmp.Or(source, fallback), nil
}

// defaultDir is the first free folder of the series base, base-2, base-3; or, to resume, the one before it.
func defaultDir(base string, resume bool) string {
	free, last := rundir.FreeName(base), base
	if !resume || free == base {
		return free
	}
	for n := 2; fmt.Sprintf("%s-%d", base, n) != free; n++ {
		last = fmt.Sprintf("%s-%d", base, n)
	}
	return last
}

// openRef opens RUN or RUN@ITERATION.
func openRef(ref string) (*rundir.Folder, int, error) {
	dir, iteration, err := rundir.ParseRef(ref)
	if err != nil {
		return nil, 0, err
	}
	run, err := rundir.Open(dir)
	return run, iteration, err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
