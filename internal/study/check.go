package study

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"
	"golang.org/x/sync/errgroup"

	"arlarena/internal/results"
)

// probeKey is the same for variants that open the same files, need the same things and play at the same pace.
func (u *variant) probeKey() string {
	if u.key == "" {
		c, needs := u.cfg, u.cfg.NewMethod().Needs
		needs.Peers = false // the config alone answers for that
		u.key = fmt.Sprint(cloneKey(c), c.Eval.Split, c.Eval.Tasks, needs, c.Train.Learns(), c.PythonObjects(), c.Dials["teacher"], c.Dials["max_lag"] != 0)
		if u.measured {
			u.key += c.Method // which may log metrics of its own
		}
	}
	return u.key
}

// Check opens the model, the data and the user's code of every job that is left, and times a short run. Its errors are
// those of bad input.
func (r *Runner) Check(ctx context.Context) error {
	var probes []*job
	r.paces = map[string]*pace{}
	for _, j := range r.ahead() {
		if _, seen := r.paces[j.setup.probeKey()]; !seen && !j.clone {
			r.paces[j.setup.probeKey()], probes = nil, append(probes, j)
		}
	}
	replies, err := r.probeAll(ctx, probes)
	if err != nil {
		return err
	}
	warnings := r.stale
	for i, j := range probes {
		r.paces[j.setup.probeKey()], warnings = replies[i].Pace, append(warnings, replies[i].Warnings...)
		if replies[i].Lacks != "" {
			r.dropUnsuited(j.setup.probeKey(), replies[i].Lacks)
		} else if replies[i].Error != "" && !replies[i].TimedOut {
			warnings = append(warnings, fmt.Sprintf("the short run of %s failed: %s", j.name(), replies[i].Error))
		}
	}
	if err := r.tellUnsuited(); err != nil {
		return err
	}
	unlogged, err := r.checkMetrics()
	warnings = append(warnings, unlogged...)
	for i, w := range warnings {
		if slices.Index(warnings, w) == i {
			r.Report.Warn(w)
		}
	}
	return err
}

func (r *Runner) probeAll(ctx context.Context, probes []*job) ([]reply, error) {
	scratch, err := os.MkdirTemp("", "arlarena-probe-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if len(probes) > 0 {
		r.Report.Note("checking the model and the data, and timing a short run")
	}
	jobs, threads := r.spread()
	replies := make([]reply, len(probes))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	for i, j := range probes {
		group.Go(func() error {
			o, err := r.order(j, threads)
			if err != nil || groupCtx.Err() != nil {
				return err
			}
			o.Dir, o.From, o.Probe = filepath.Join(scratch, fmt.Sprint(i)), "", true
			defer os.RemoveAll(o.Dir)
			if replies[i] = spawn(groupCtx, r.Command, o, io.Discard); replies[i].BadInput && !replies[i].Interrupted {
				return fmt.Errorf("%s: %s", j.name(), replies[i].Error)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return replies, ctx.Err()
}

// checkMetrics looks for the findings' metrics in the short runs, since only they know what a user's task and method
// log. A near miss is a slip; any other may yet be logged by a whole run.
func (r *Runner) checkMetrics() (warnings []string, err error) {
	for _, f := range r.Findings {
		for _, c := range f.Contrasts {
			phase, metric := results.Logged(c.Measure)
			for _, i := range c.Arms() {
				p := r.paces[r.setups[r.Arms[i]][0].probeKey()]
				if metric == "" || p == nil || slices.Contains(p.Logged[phase], metric) {
					continue
				}
				unknown := fmt.Sprintf("the finding %q has the unknown metric %q", f.Claim, metric)
				slip := func(name string) bool { return edlib.OSADamerauLevenshteinDistance(name, metric) == 1 }
				if near := slices.IndexFunc(p.Logged[phase], slip); near >= 0 && !strings.ContainsAny(metric, "0123456789") {
					return nil, fmt.Errorf("%s; did you mean %s?", unknown, p.Logged[phase][near])
				}
				warnings = append(warnings, fmt.Sprintf("%s: a short run of %s logged %s", unknown, r.Arms[i].Labels, strings.Join(p.Logged[phase], ", ")))
				break
			}
		}
	}
	return warnings, nil
}
