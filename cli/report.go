package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	reports "arlarena/internal/report"
)

type reportCommand struct {
	Dir      string `arg:"" help:"A study's folder, any folder of runs, or one run."`
	Baseline string `placeholder:"METHOD|LABEL=VALUE" help:"What the arms are compared with (default: the study's baseline, or grpo)."`
}

func (c *reportCommand) Run(a *app) error {
	r, err := reports.Read(c.Dir, c.Baseline)
	if err != nil {
		return usageError{err}
	}
	// The tables come first, so that a folder that cannot be written to still gives them.
	if _, err := fmt.Fprint(a.out, printable(r.Text())); err != nil {
		return err
	}
	if err := r.Write(c.Dir); err != nil {
		return err
	}
	a.console.Note(fmt.Sprintf("wrote %s, and beside it %s", filepath.Join(c.Dir, reports.Files[0]), strings.Join(reports.Files[1:], ", ")))
	return nil
}
