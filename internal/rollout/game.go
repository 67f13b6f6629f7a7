package rollout

import (
	"context"
	"fmt"
	"math"

	"arlarena/env"
	"arlarena/internal/engine"
	"arlarena/internal/seed"
)

// game is one episode being played.
type game struct {
	*Player
	write     writer
	appending bool
	images    bool
	record    *Episode
	episode   env.Episode
	chat      []engine.ChatMessage // so far, with a [Text]
}

func (g *game) play(ctx context.Context, id string, start, replies seed.Seed, maxTurns int) (err error) {
	episode, seen, err := g.Source.Start(ctx, id, uint64(start))
	if err != nil {
		return taskFailure{err}
	}
	defer func() {
		if closeErr := episode.Close(); err == nil && closeErr != nil {
			err = taskFailure{closeErr}
		}
	}()
	record := g.record
	g.episode = episode
	record.Turns = make([]Turn, 0, min(maxTurns, 4))
	for k := range maxTurns {
		turn := Turn{Observation: seen.Text, Anchor: seen.Anchor}
		if written, err := g.write(ctx, g, &turn, seen, replies.At(k)); !written {
			return err
		}
		turn.Reading = episode.Read(turn.Reply)
		step, err := episode.Step(ctx, turn.Action)
		if err != nil {
			return taskFailure{fmt.Errorf("turn %d: %w", k+1, err)}
		}
		if sum := step.Reward + step.Score; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return taskFailure{fmt.Errorf("turn %d: the reward is %g and the score %g; both must be finite", k+1, step.Reward, step.Score)}
		}
		turn.Reward, seen = step.Reward, step.Observation
		record.Turns = append(record.Turns, turn)
		record.Last, record.Success, record.Score, record.Void = seen.Text, step.Success, step.Score, record.Void || turn.Void
		if step.Done {
			break
		}
	}
	return nil
}
