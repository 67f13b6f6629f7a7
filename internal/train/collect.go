package train

import (
	"context"
	"fmt"
	"iter"
	"sync/atomic"

	"arlarena/internal/rollout"
	"arlarena/rl"
)

// batch is the groups that an iteration learns from.
type batch struct {
	groups  []rollout.Group
	credits []rl.Credit // by group, episode and turn
	// metrics describe every episode that was played, before filtering.
	metrics map[string]float64
}

// collect plays rounds of new tasks until the filter has its batch.
func (t *Trainer) collect(ctx context.Context, iteration int) (*batch, error) {
	c := t.cfg
	filter := c.Dials.NewFilter(iteration)
	var rounds [][]rollout.Group
	var tally rollout.Tally
	for done := false; !done; {
		stream := t.seed.For("train").At(iteration, len(rounds))
		var played atomic.Int64
		groups, err := t.producer.Produce(ctx, rollout.Round{
			Tasks: drawTasks(t.tasks, c.Train.Groups, stream.For("tasks")), Size: c.Train.GroupSize,
			MaxTurns: turnLimit(c, iteration), Seed: stream, Temperature: c.Rollout.Temperature,
			Played: func() { t.progress("playing", int(played.Add(1)), c.Train.Groups*c.Train.GroupSize) },
		})
		if err != nil {
			return nil, err
		}
		if c.Train.ShuffleRewards {
			shuffleRewards(groups, stream.For("rewards"))
		}
		rounds = append(rounds, groups)
		tally.Add(groups...)
		done = filter.Add(returns(groups))
	}
	if err := t.review(&tally); err != nil {
		return nil, fmt.Errorf("iteration %d: %w", iteration, err)
	}
	// Some iterations of a hard task teach nothing by chance; this many in a row is a setting at fault.
	const barren = 5
	if t.uninformative++; filter.Informative() > 0 || c.Train.GroupSize == 1 {
		t.uninformative = 0
	}
	if t.uninformative == barren {
		t.warnOnce("barren", "for %d iterations the episodes of every group have had equal returns, so the reward teaches nothing "+
			"(success %d of %d; %d of %d replies well formed, %d cut at rollout.max_tokens). Try more cloning, other tasks or a higher rollout.temperature",
			barren, tally.Successes, tally.Episodes, tally.WellFormed, tally.Turns, tally.RepliesCut)
	}
	t.recent.add(tally.Successes, tally.Episodes)

	b := &batch{metrics: tally.Metrics()}
	b.metrics["rounds"], b.metrics["informative"] = float64(filter.Rounds()), filter.Informative()
	b.metrics["max_turns"] = float64(turnLimit(c, iteration))
	for _, pick := range filter.Picks() {
		b.groups = append(b.groups, rounds[pick.Round][pick.Group])
	}
	return b, nil
}

func returns(groups []rollout.Group) [][]float64 {
	all := make([][]float64, len(groups))
	for g, group := range groups {
		for _, e := range group.Episodes {
			all[g] = append(all[g], e.Return())
		}
	}
	return all
}

// turns yields each turn and its episode, in the order of credits.
func (b *batch) turns() iter.Seq2[*rollout.Episode, *rollout.Turn] {
	return func(yield func(*rollout.Episode, *rollout.Turn) bool) {
		for _, g := range b.groups {
			for i := range g.Episodes {
				for k := range g.Episodes[i].Turns {
					if !yield(&g.Episodes[i], &g.Episodes[i].Turns[k]) {
						return
					}
				}
			}
		}
	}
}
