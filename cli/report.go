package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	reports "arlarena/internal/report"
	"arlarena/internal/results"
)

type reportCommand struct {
	Dir      string `arg:"" help:"A study's folder, any folder of runs, or one run."`
	Baseline string `placeholder:"METHOD|LABEL=VALUE" help:"What the arms are compared with (default: the study's baseline, or grpo)."`
	Equal    string `enum:"tokens,time" default:"tokens" help:"Compare runs that spent different amounts at equal sampled tokens, or at equal processor time."`
	Out      string `placeholder:"DIR" help:"Where the report's files go (default: the folder itself)."`
}

func (c *reportCommand) Run(a *app) error {
	r, err := reports.Read(c.Dir, c.Baseline)
	if err != nil {
		return usageError{err}
	}
	if c.Equal == "time" {
		r.Equal = results.AtEqualTime
	}
	// The tables come first, so that a folder that cannot be written to still gives them.
	if _, err := fmt.Fprint(a.out, printable(r.Text())); err != nil {
		return err
	}
	out := cmp.Or(c.Out, c.Dir)
	if err := r.Write(out); errors.Is(err, reports.ErrOccupied) {
		return usageError{fmt.Errorf("%w; move that, or choose another place with: arlarena report %s --out DIR", err, c.Dir)}
	} else if err != nil {
		return err
	}
	a.console.Note(fmt.Sprintf("wrote %s, and beside it %s", filepath.Join(out, reports.Files[0]), strings.Join(reports.Files[1:], ", ")))
	return nil
}
