package openenv

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"

	"arlarena/env"
)

// game is the episode that a session is in, if any.
type game struct {
	*Server
	episode env.Episode // nil before a reset and after the end
	id      *string
	task    string
	turns   int
}

type observation struct {
	Text       string        `json:"text"`
	Actions    []string      `json:"actions"`
	Anchor     string        `json:"anchor"`
	Prompt     []env.Message `json:"prompt,omitempty"`
	Image      []byte        `json:"image,omitempty"`
	Task       string        `json:"task"`
	Success    bool          `json:"success"`
	Score      float64       `json:"score"`
	Truncated  bool          `json:"truncated"`
	WellFormed *bool         `json:"well_formed,omitempty"`
	Valid      *bool         `json:"valid,omitempty"`
}

type resetData struct {
	Seed      *uint64
	EpisodeID *string `json:"episode_id"`
	Task      string
	Split     env.Split
	Index     *int
}

func (g *game) reset(ctx context.Context, data json.RawMessage) (message, error) {
	var ask resetData
	if err := decode(data, &ask); err != nil {
		return message{}, err
	}
	seed := *cmp.Or(ask.Seed, new(rand.Uint64()))
	task, err := g.choose(ask, seed)
	if err != nil {
		return message{}, err
	}
	g.end()
	episode, first, err := g.options.Source.Start(ctx, task.ID, seed)
	if err != nil {
		return message{}, err
	}
	g.episode, g.id, g.task, g.turns = episode, cmp.Or(ask.EpisodeID, &task.ID), task.ID, 0
	return observed(g.observe(env.Step{Observation: first}), nil, false), nil
}

// choose finds the task that a reset names; failing that, the seed picks one from the split.
func (g *game) choose(ask resetData, seed uint64) (env.Task, error) {
	if task, ok := g.byID[ask.Task]; ok {
		return task, nil
	} else if ask.Task != "" {
		return task, invalid("there is no task %.200q", ask.Task)
	}
	tasks := g.splits[cmp.Or(ask.Split, env.Train)]
	if tasks == nil && ask.Split == "" {
		tasks = g.options.Source.Tasks()
	}
	switch {
	case tasks == nil:
		return env.Task{}, invalid("there is no split %.40q; there are %v", ask.Split, g.splitNames())
	case ask.Index == nil:
		return tasks[seed%uint64(len(tasks))], nil
	case *ask.Index < 0 || *ask.Index >= len(tasks):
		return env.Task{}, invalid("index is %d; the split has %d tasks", *ask.Index, len(tasks))
	}
	return tasks[*ask.Index], nil
}

func (g *game) step(ctx context.Context, data json.RawMessage) (message, error) {
	var ask struct {
		Action, Reply *string
		Metadata      json.RawMessage // every OpenEnv action has it
	}
	if err := decode(data, &ask); err != nil {
		return message{}, err
	}
	if (ask.Action == nil) == (ask.Reply == nil) {
		return message{}, invalid("a step needs either action or reply")
	}
	if g.episode == nil {
		return message{}, errors.New("no episode is under way; send a reset")
	}
	var reading env.Reading
	if ask.Reply != nil {
		reading = g.episode.Read(*ask.Reply)
		ask.Action = &reading.Action
	}
	step, err := g.episode.Step(ctx, *ask.Action)
	if err != nil {
		g.end()
		return message{}, err
	}
	g.turns++
	seen := g.observe(step)
	if ask.Reply != nil {
		seen.WellFormed, seen.Valid = &reading.WellFormed, &reading.Valid
	}
	if seen.Truncated = !step.Done && g.turns >= g.options.MaxTurns; step.Done || seen.Truncated {
		g.end()
	}
	return observed(seen, &step.Reward, g.episode == nil), nil
}

func (g *game) observe(s env.Step) observation {
	seen := observation{
		Text: s.Text, Actions: append([]string{}, s.Actions...), Anchor: s.Anchor, Image: s.Image, Task: g.task, Success: s.Success, Score: s.Score,
	}
	if !s.Done && (g.turns == 0 || !g.options.Source.Info().Appending) {
		seen.Prompt = g.episode.Prompt()
	}
	return seen
}

func observed(seen observation, reward *float64, done bool) message {
	return message{"observation", map[string]any{"observation": seen, "reward": reward, "done": done}}
}

func (g *game) end() {
	if g.episode != nil {
		_ = g.episode.Close() // its result has been sent, or nobody waits for one
		g.episode = nil
	}
}
