package train

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"arlarena/env"
	"arlarena/internal/rundir"
	"arlarena/internal/setup"
	"arlarena/rl"
)

// describePlay notes the figures of every episode that was played, kept or not.
func (t *Trainer) describePlay(b *rl.Batch, a *arena) {
	tally := &a.tally
	maps.Copy(b.Metrics, tally.Metrics())
	b.Metrics["rounds"], b.Metrics["informative"] = float64(b.Rounds), float64(a.informative)/float64(max(a.groups, 1))
	b.Metrics["groups"] = float64(a.filled)
	if a.aided {
		b.Metrics["success_aided"], b.Metrics["score_aided"] = b.Metrics["success"], b.Metrics["score"]
		delete(b.Metrics, "success")
		delete(b.Metrics, "score")
	}
	t.recent.add(tally.Successes, tally.Episodes)
	// Some iterations of a hard task teach nothing by chance; this many in a row is a setting at fault.
	const barren = 5
	if t.barren++; a.informative > 0 || t.Config.Train.GroupSize == 1 || t.method.Needs.Teacher {
		t.barren = 0
	}
	if t.barren == barren && tally.Successes == max(tally.Episodes, 1) {
		t.Warn("barren", fmt.Sprintf("for %d iterations the episodes of every group have had equal returns, and now all succeed: "+
			"these tasks have nothing more to teach", barren))
	} else if t.barren == barren {
		t.Warn("barren", fmt.Sprintf("for %d iterations the episodes of every group have had equal returns, so the reward teaches nothing "+
			"(success %d of %d; %d of %d replies well formed, %d cut at rollout.max_tokens). Try more cloning, other tasks or a higher rollout.temperature",
			barren, tally.Successes, tally.Episodes, tally.WellFormed, tally.Turns, tally.RepliesCut))
	}
}

// steps follows the updates of an iteration.
type steps struct {
	diagnostics rl.Diagnostics
	norms       []float64 // of those that were taken
	lags        []float64 // for each that was tried, how many were taken before it
	rate        float64
	idle        int // updates that had nothing to learn from
}

// observe notes the figures of an update that is not taken, which are those of the old policy.
func (s *steps) observe(m *rl.Method, b *rl.Batch, turns []*rl.Turn) error {
	for _, turn := range turns {
		turn.Current = turn.Old.Logprobs
	}
	objective, err := m.Objective(b, turns)
	if err != nil {
		return err
	}
	for i, turn := range turns {
		objective.Gradient(i, turn.Old)
	}
	s.diagnostics.Add(objective)
	s.idle++
	return objective.Err()
}

func (s *steps) describe(b *rl.Batch, a *arena) {
	m := b.Metrics
	if m["success"] == 1 && b.Teaches() {
		a.t.barren = 0 // equal wins may still differ in something that the method prefers, such as their length
	}
	if s.idle > 0 {
		m["updates_idle"] = float64(s.idle)
	}
	if a.scored > 0 {
		m["tokens_scored"] = float64(a.scored)
	}
	maps.Copy(m, s.diagnostics.Metrics())
	m["grad_norm"], m["grad_norm_max"], m["lr"] = rl.Mean(s.norms), slices.Max(append(s.norms, 0)), s.rate
	m["turns"], m["updates"], m["updates_skipped"] = float64(len(b.Trained())), float64(len(s.norms)), float64(len(s.lags)-len(s.norms))
	m["staleness"], m["staleness_max"] = rl.Mean(s.lags), slices.Max(append(s.lags, 0))
}

// record writes an iteration's line of metrics, and its episodes if they are due.
func (t *Trainer) record(b *rl.Batch, line map[string]any, clock map[string]float64) error {
	for name, value := range b.Metrics {
		line[name] = value
	}
	if err := t.log("train", b.Iteration, line, clock); err != nil {
		return err
	}
	if due(b.Iteration, t.Config.Episodes.Every) {
		return t.run.WriteEpisodes("train", b.Iteration, records(b))
	}
	return nil
}

func records(b *rl.Batch) iter.Seq[any] {
	return func(yield func(any) bool) {
		for g, group := range b.Groups {
			for i := range group.Episodes {
				r := rundir.EpisodeOf(group.Task.ID, &group.Episodes[i])
				if r.Iteration, r.Group, r.Episode = b.Iteration, g, i; !yield(r) {
					return
				}
			}
		}
	}
}

func (t *Trainer) log(phase string, iteration int, values map[string]any, clock map[string]float64) error {
	clock["elapsed"] = time.Since(t.began).Seconds()
	defer t.tracker.Sync()
	return t.run.Log(phase, iteration, values, clock)
}

func (t *Trainer) withProgress(ctx context.Context) context.Context {
	return env.WithProgress(ctx, env.Progress{Done: t.state.Iteration, Total: t.expected()})
}

func (t *Trainer) progress(activity string, done, total int) {
	t.Report.Progress(setup.Progress{
		Phase: "train", Done: t.state.Iteration, Total: t.expected(), Detail: t.recent.text,
		Activity: activity, ActivityDone: done, ActivityTotal: total,
	})
}

// recentSuccess smooths the success of training rollouts for the progress line.
type recentSuccess struct {
	successes, episodes float64
	text                string
}

func (r *recentSuccess) add(successes, episodes int) {
	r.successes, r.episodes = 0.9*r.successes+float64(successes), 0.9*r.episodes+float64(episodes)
	r.text = fmt.Sprintf("success %.0f%%", 100*r.successes/r.episodes)
}
