package study

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"arlarena/internal/results"
)

// ahead lists the jobs that are left. An arm that has yet to choose is counted with its first candidate.
func (r *Runner) ahead() []*job {
	jobs := slices.DeleteFunc(slices.Clone(r.queue), func(j *job) bool { return j.ended })
	for _, t := range r.tunings {
		for _, seed := range t.arm.Seeds {
			jobs = append(jobs, &job{dir: t.arm.RunDir(seed), setup: r.setups[t.arm][0], seed: seed})
		}
	}
	return jobs
}

func countRuns(jobs []*job) (n int) {
	for _, j := range jobs {
		if !j.clone {
			n++
		}
	}
	return n
}

// spread returns how many runs go at once, and the threads of each. A run has more than one only if cores are to spare.
func (r *Runner) spread() (jobs, threads int) {
	cores := runtime.GOMAXPROCS(0)
	if jobs = r.Jobs; jobs == 0 {
		jobs = max(1, cores/max(1, r.setups[r.Arms[0]][0].cfg.Threads))
		// Copies of a pretrained model may not fit in memory, and a GPU or a server has room for one run.
		if slices.ContainsFunc(r.ahead(), func(j *job) bool { return j.setup.cfg.Model != "tiny" || j.setup.cfg.Engine.Name != "native" }) {
			jobs = 1
		}
	}
	jobs = max(1, min(jobs, countRuns(r.ahead())))
	return jobs, max(1, cores/jobs)
}

// Describe lists the arms, and says how much is left to run.
func (r *Runner) Describe() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\n", strings.TrimSuffix("Study "+r.Name+": "+r.About, ": "))
	table := tabwriter.NewWriter(&b, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "arm\tseeds\titerations\tupdates")
	runs, trials, candidates := 0, 0, 0
	for _, a := range r.Arms {
		if r.lacks(a) != "" {
			fmt.Fprintf(table, "%s\t%s\n", a.Labels, results.NotApplicable)
			continue
		}
		trials, candidates = trials+len(a.Candidates), max(candidates, len(a.Candidates))
		t, updates := r.setups[a][0].cfg.Train, "varies"
		if t.Minibatches > 0 {
			updates = fmt.Sprint(t.Iterations * t.Minibatches * t.Passes)
		}
		length := fmt.Sprint(t.Iterations)
		if t.Tokens > 0 {
			length, updates = fmt.Sprintf("to %d tokens", t.Tokens), "varies"
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", a.Labels, len(a.Seeds), length, updates)
		runs += len(a.Seeds)
	}
	table.Flush()
	fmt.Fprintf(&b, "\n%d arms, %d runs", len(r.Arms), runs)
	if trials > 0 {
		fmt.Fprintf(&b, ", and before them %d for tuning (%d candidates an arm)", trials*len(r.Tuning.Seeds), candidates)
	}
	if len(r.Findings) > 0 {
		fmt.Fprintf(&b, "; findings to test: %d", len(r.Findings))
	}
	where, left := "In "+r.Dir, r.ahead()
	if !r.Shard.Whole() {
		where += fmt.Sprintf(", shard %d of %d", r.Shard.index, r.Shard.count)
	}
	fmt.Fprintf(&b, ".\n%s: %d finished, %d to run, %d to clone first.\n", where, r.behind, countRuns(left), len(left)-countRuns(left))
	return b.String()
}

// seconds is a job's estimated time, or 0 if its probe did not finish.
func (r *Runner) seconds(j *job) float64 {
	switch p := r.paces[j.setup.probeKey()]; {
	case p == nil:
		return 0
	case j.clone:
		return p.Opening + p.Cloning
	default:
		return p.run(j.setup.cfg)
	}
}

// Estimate says how long the study will take, once it has been checked.
func (r *Runner) Estimate() string {
	left, total, untimed := r.ahead(), 0.0, 0
	for _, j := range left {
		if total += r.seconds(j); r.seconds(j) == 0 && !j.clone {
			untimed++
		}
	}
	jobs, _ := r.spread()
	switch {
	case len(left) == 0:
		return ""
	case untimed == countRuns(left):
		return fmt.Sprintf("Estimated time: not known until a run ends, since the short one did not finish. Runs go %d at a time.\n", jobs)
	case untimed > 0:
		return fmt.Sprintf("Estimated time: %s, %d at a time, without %d runs that could not be timed.\n", rough(total/float64(jobs)), jobs, untimed)
	}
	return fmt.Sprintf("Estimated time: %s, %d at a time.\n", rough(total/float64(jobs)), jobs)
}

func rough(seconds float64) string {
	switch d := time.Duration(min(seconds, 1e9) * float64(time.Second)); {
	case d < 90*time.Second:
		return fmt.Sprintf("%.0f s", max(1, d.Seconds()))
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	default:
		return fmt.Sprintf("%.1f h", d.Hours())
	}
}
