package study

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"arlarena/internal/config"
	"arlarena/internal/results"
	"arlarena/internal/rundir"
	"arlarena/internal/setup"
	"arlarena/internal/train"
)

// Runner trains a study, or a shard of it, in a folder. Call Open, Check and Run in turn.
type Runner struct {
	*Study
	Dir     string
	Shard   Shard
	Jobs    int      // runs at once; 0 is one for each core, for tiny models
	Command []string // starts a process that calls [Work]
	Report  setup.Reporter

	queue   []*job
	tunings []*tuning       // the arms that have yet to choose
	starts  map[string]*job // by name
	behind  int             // runs that an earlier call finished
	stale   []string        // says which finished runs had other Python files
	paces   map[string]*pace
}

// job is a run that has yet to finish.
type job struct {
	dir   string // within the study's folder
	setup *variant
	seed  uint64
	clone bool // it only makes a start for others
	start *job // that it branches from, if any

	begun, ended bool
	failure      string
}

type tuning struct {
	arm    *results.Arm
	trials []*job
}

// Open finds out what is left to do. It writes nothing, and its errors are those of bad input.
func (r *Runner) Open() error {
	if err := r.checkFolder(r.Dir); err != nil {
		return err
	}
	r.starts = map[string]*job{}
	for _, u := range r.Shard.units(&r.Plan) {
		chosen, err := 0, error(nil)
		if u.arm.Candidates != nil {
			chosen, err = r.folder().Chosen(u.arm)
		}
		switch {
		case err != nil || r.lacks(u.arm) != "":
		case chosen < 0:
			err = r.addTrials(u.arm)
		default:
			err = r.addRuns(u, chosen)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) addTrials(a *results.Arm) error {
	t := &tuning{arm: a}
	for i, u := range r.setups[a] {
		for _, seed := range r.Tuning.Seeds {
			j := &job{dir: a.TrialDir(i, seed), setup: r.trial(u), seed: seed}
			if err := r.add(j); err != nil {
				return err
			}
			t.trials = append(t.trials, j)
		}
	}
	r.tunings = append(r.tunings, t)
	return nil
}

func (r *Runner) addRuns(u unit, candidate int) error {
	for _, seed := range u.seeds {
		if err := r.add(&job{dir: u.arm.RunDir(seed), setup: r.setups[u.arm][candidate], seed: seed}); err != nil {
			return err
		}
	}
	return nil
}

// add queues a run behind its start, unless it is finished.
func (r *Runner) add(j *job) (err error) {
	cfg := *j.setup.cfg
	cfg.Seed = j.seed
	if j.ended, err = r.finished(r.path(j.dir), &cfg); err != nil || j.ended {
		r.behind++
		return err
	}
	if cfg.Clone.Steps > 0 && cfg.Train.Learns() && !r.underWay(j) {
		j.start = r.startOf(j)
	}
	r.queue = append(r.queue, j)
	return nil
}

// underWay reports whether a run has a checkpoint of its own to go on from.
func (r *Runner) underWay(j *job) bool {
	saved, _ := (&rundir.Folder{Dir: r.path(j.dir)}).Checkpoints()
	return len(saved) > 0
}

// startOf returns the job that clones for j. Each shard writes its starts to a folder of its own, so that shards never
// wait for one another and need no locks; but a start that another has finished is used.
func (r *Runner) startOf(j *job) *job {
	name := fmt.Sprintf("%s-%s-seed-%d", slug(stem(j.setup.source)), cloneKey(j.setup.cfg), j.seed)
	if start := r.starts[name]; start != nil {
		return start
	}
	start := &job{dir: path.Join(results.StartsDir, r.Shard.String(), name), setup: j.setup, seed: j.seed, clone: true}
	for _, shard := range subfolders(r.path(results.StartsDir)) {
		dir := path.Join(results.StartsDir, shard, name)
		if run, err := rundir.Open(r.path(dir)); err == nil && run.Exported() {
			start.dir, start.ended = dir, true
		}
	}
	if r.starts[name] = start; !start.ended {
		r.queue = append(r.queue, start)
	}
	return start
}

// cloneKey is the same for configs that clone the same weights from a seed.
func cloneKey(cfg *config.Config) string {
	var b strings.Builder
	// An empty config has none of the task's and the engine's keys, so those are all listed.
	for _, c := range config.Diff(&config.Config{}, cfg) {
		if c.Key != "seed" && train.ShapesClone(cfg, c.Key) {
			fmt.Fprintf(&b, "%s=%s\n", c.Key, c.New)
		}
	}
	return digest(b.String())
}

// order spells a job out for its process.
func (r *Runner) order(j *job, threads int) (o order, err error) {
	o = order{Source: j.setup.source, Dir: r.path(j.dir), Keys: slices.Concat(j.setup.keys, []string{fmt.Sprint("seed=", j.seed)})}
	if j.setup.cfg.Threads == 0 {
		o.Keys = append(o.Keys, fmt.Sprint("threads=", threads))
	}
	if j.clone {
		// Each branch evaluates the start in its own way.
		o.Keys = append(o.Keys, "train.iterations=0", "eval.tasks=1", "eval.samples=1", "report_to=[]")
	}
	if j.start != nil {
		o.From, err = filepath.Abs(r.path(j.start.dir))
	}
	return o, err
}

func (r *Runner) path(dir string) string { return filepath.Join(r.Dir, filepath.FromSlash(dir)) }
