package train

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"arlarena/env"
	"arlarena/internal/dataset"
	"arlarena/internal/rollout"
)

// Harvest is the collecting of a policy's good episodes, as chats to clone from. It picks them as clone.source=self does.
type Harvest struct {
	arena *Arena
	tasks []env.Task

	Played, Kept, Chats int // so far
}

// NewHarvest plans one. Its errors are those of bad input.
func (a *Arena) NewHarvest() (*Harvest, error) {
	if a.source.Info().Images {
		return nil, errors.New("the task's prompts hold an image, and a chat file for cloning holds only text")
	}
	training := &Trainer{Arena: a, tasks: a.split(env.Train)}
	tasks := training.cloneTasks()
	if len(tasks) == 0 {
		return nil, fmt.Errorf("there is nothing to collect on: %d tasks are in the train split, and clone.types is %q", len(training.tasks), a.cfg.Clone.Types)
	}
	return &Harvest{arena: a, tasks: drawTasks(tasks, a.cfg.Clone.Episodes, a.seed.For("lessons"))}, nil
}

// harvestPart is how many episodes are played between writes. A hosted model's are paid for, so an interruption should
// lose few.
const harvestPart = 64

// Run plays the episodes, and hands keep the chats of the good ones in order.
func (h *Harvest) Run(ctx context.Context, keep func(task string, chat dataset.Chat) error) error {
	a, c := h.arena, h.arena.cfg.Clone
	var shown sync.Map
	a.player.Shown = func(p *rollout.Prompt, chat dataset.Chat) { shown.Store(p, chat) }
	defer func() { a.player.Shown = nil }()
	lookUp := func(p *rollout.Prompt) dataset.Chat {
		stored, _ := shown.Load(p)
		chat, _ := stored.(dataset.Chat)
		return chat
	}
	var played atomic.Int64
	round := rollout.Round{Size: 1, MaxTurns: a.cfg.Env.MaxTurns, Temperature: a.cfg.Rollout.Temperature, Played: func() {
		a.report.Progress(Progress{Phase: "collect", Done: int(played.Add(1)), Total: len(h.tasks), Detail: fmt.Sprintf("%d kept", h.Kept)})
	}}
	if c.MaxTurns > 0 {
		round.MaxTurns = min(c.MaxTurns, round.MaxTurns)
	}
	var tally rollout.Tally
	for first := 0; first < len(h.tasks); first += harvestPart {
		round.Tasks, round.Seed = h.tasks[first:min(first+harvestPart, len(h.tasks))], a.seed.For("harvest").At(first)
		groups, err := a.producer.Produce(ctx, round)
		if err != nil {
			return err
		}
		tally.Add(groups...)
		h.Played = tally.Episodes
		if err := errors.Join(h.pick(groups, lookUp, keep), a.review(&tally)); err != nil {
			return err
		}
		shown.Clear()
	}
	if h.Kept == 0 {
		return fmt.Errorf("none of %d episodes had a valid turn and passed clone.min_score=%g and clone.max_turns=%d (%d succeeded; %d of %d replies were valid, and %d cut at rollout.max_tokens)",
			tally.Episodes, c.MinScore, c.MaxTurns, tally.Successes, tally.Valid, tally.Turns, tally.RepliesCut)
	}
	return nil
}

func (h *Harvest) pick(groups []rollout.Group, shown func(*rollout.Prompt) dataset.Chat, keep func(string, dataset.Chat) error) error {
	c := h.arena.cfg.Clone
	for _, g := range groups {
		for _, e := range g.Episodes {
			if c.MaxTurns > 0 && !e.Success || e.Score <= c.MinScore {
				continue
			}
			chats := h.arena.player.Transcripts(e, shown)
			for _, chat := range chats {
				if err := keep(g.Task.ID, chat); err != nil {
					return err
				}
				h.Chats++
			}
			h.Kept += min(1, len(chats))
		}
	}
	return nil
}
