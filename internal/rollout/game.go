package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"arlarena/env"
	"arlarena/internal/engine"
	"arlarena/rl"
)

// game is one episode being played.
type game struct {
	*Player
	write writer
	task  string
	// In a mix, these are of the task's own part.
	source   env.Source
	id       string
	info     env.Info
	maxTurns int

	record  *Episode
	episode env.Episode // while it is open
	talk    talk        // with a [Text]
	failure error
}

func (p *Player) newGame(r *Round, group int, w writer, record *Episode) game {
	id := r.Tasks[group].ID
	g := game{Player: p, write: w, task: id, source: p.Source, id: id, maxTurns: r.MaxTurns, record: record}
	if mixed, ok := p.Source.(env.Mixed); ok {
		g.source, g.id, g.maxTurns = mixed.Part(id)
		g.maxTurns = min(g.maxTurns, r.MaxTurns)
	}
	g.info = g.source.Info()
	return g
}

// fail keeps the first error.
func (g *game) fail(err error) {
	if err != nil && g.failure == nil {
		g.failure = fmt.Errorf("task %s: %w", g.task, err)
	}
}

// fatal returns a failure that costs more than the episode.
func (g *game) fatal() error {
	if errors.As(g.failure, new(taskFailure)) && !errors.Is(g.failure, env.ErrDown) {
		return nil
	}
	return g.failure
}

func (g *game) close() {
	if g.episode == nil {
		return
	}
	if g.failure == nil {
		g.record.Metrics = measure(g.episode)
	}
	if err := g.episode.Close(); err != nil {
		g.fail(taskFailure{err})
	}
	g.episode, g.talk = nil, talk{}
}

// play leaves the episode open.
func (g *game) play(ctx context.Context, r *Round, from rl.Fork) error {
	start := r.Seed.At(from.Group)
	episode, seen, err := g.source.Start(ctx, g.id, uint64(start))
	if err != nil {
		return taskFailure{err}
	}
	record := g.record
	g.episode = episode
	record.Turns = make([]Turn, 0, min(r.MaxTurns, 16))
	for k := range g.maxTurns {
		turn := Turn{Observation: seen.Text, Anchor: seen.Anchor, State: cmp.Or(seen.State, seen.Anchor)}
		if k < len(from.Turns) {
			if from.Turns[k].Observation != seen.Text {
				return taskFailure{fmt.Errorf("turn %d: the same seed and actions gave another observation, so the episode cannot be forked", k+1)}
			}
			turn.Prompt, turn.Reply, turn.Completion = from.Turns[k].Prompt, from.Turns[k].Reply, from.Turns[k].Completion
			record.Copied++
		} else if written, err := g.write(ctx, g, &turn, seen, start.At(from.Slot).At(k)); !written {
			return g.unwritten(err)
		}
		turn.Reading = episode.Read(turn.Reply)
		step, err := episode.Step(ctx, turn.Action)
		if err != nil {
			return taskFailure{fmt.Errorf("turn %d: %w", k+1, err)}
		}
		if sum := step.Reward + step.Score; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return taskFailure{fmt.Errorf("turn %d: the reward is %g and the score %g; both must be finite", k+1, step.Reward, step.Score)}
		}
		turn.Reward, turn.Valid, seen = step.Reward, turn.Valid && !step.Invalid, step.Observation
		record.Turns = append(record.Turns, turn)
		record.Last, record.LastAnchor, record.LastState = seen.Text, seen.Anchor, cmp.Or(seen.State, seen.Anchor)
		record.Done, record.Success, record.Score, record.Void = step.Done, step.Success, step.Score, record.Void || turn.Void
		if record.Stopped = !step.Done && k+1 < g.maxTurns && r.Enough != nil && r.Enough(record); step.Done || record.Stopped {
			break
		}
	}
	return nil
}

// unwritten settles an episode that has no reply for its next turn. One that has outgrown the model counts as it stands:
// long episodes are mostly lost ones, so leaving it out would flatter the model.
func (g *game) unwritten(err error) error {
	switch {
	case !errors.Is(err, engine.ErrTooLong):
		return err
	case len(g.record.Turns) == 0:
		return taskFailure{err}
	}
	g.record.Outgrown = true
	return nil
}
