package train

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"arlarena/env"
	"arlarena/internal/rollout"
	"arlarena/internal/rundir"
	"arlarena/internal/seed"
	"arlarena/internal/stats"
)

// Evaluation is the policy's result on a fixed list of tasks.
type Evaluation struct {
	Rate
	Split     string `json:"split"`
	Generated bool   `json:"generated"` // starter tasks, whose scores are not benchmark scores
	Tasks     int    `json:"tasks"`

	Length      float64 `json:"length"`
	ValidFormat float64 `json:"valid_format"`
	ValidAction float64 `json:"valid_action"`
	PromptsCut  int     `json:"prompts_cut"`
	RepliesCut  int     `json:"replies_cut"`
	Failed      int     `json:"episodes_failed"`

	// WinLength is the mean number of turns of the episodes that succeeded.
	WinLength float64 `json:"success_length"`
	// PassAt is the chance that at least one of k samples succeeds, for eval.samples above 1. Success is avg@n.
	PassAt map[int]float64 `json:"pass_at,omitempty"`

	ByType  map[string]Rate `json:"by_type"`
	BySplit map[string]Rate `json:"by_split"`

	Example  Example          `json:"-"`
	Outcomes []rundir.Outcome `json:"-"`
}

// Rate is the success and score of some episodes.
type Rate struct {
	Success  float64 `json:"success"`
	Low      float64 `json:"success_low"` // with High, a 95% interval
	High     float64 `json:"success_high"`
	Score    float64 `json:"score"`
	Episodes int     `json:"episodes"`
}

// Example is an episode to show to a person.
type Example struct {
	Task    string        `json:"task"`
	Success bool          `json:"success"`
	Turns   []ExampleTurn `json:"turns"`
	Last    string        `json:"last"`
}

// ExampleTurn is a turn of an [Example].
type ExampleTurn struct {
	Observation string  `json:"observation"`
	Reply       string  `json:"reply"`
	Reward      float64 `json:"reward"`
}

// chooseHeldOut fixes the evaluation list. It ignores the run's seed, so that runs are scored on the same tasks.
func (a *Arena) chooseHeldOut() error {
	want := a.cfg.Eval
	a.heldOutFrom = cmp.Or(want.Split, usualSplit(a.source.Tasks()))
	tasks := a.split(env.Split(a.heldOutFrom))
	if want.Split == "all" {
		tasks = a.source.Tasks()
	}
	if len(tasks) == 0 && want.Split != "" {
		splits := map[env.Split]bool{"all": true}
		for _, t := range a.source.Tasks() {
			splits[t.Split] = true
		}
		return fmt.Errorf("eval.split is %s; these tasks have %v", want.Split, slices.Sorted(maps.Keys(splits)))
	}
	if len(tasks) == 0 {
		return fmt.Errorf("%s: none of its %d tasks is in the valid or test split; give more tasks, or set eval.split=all to score them all, trained on or not",
			cmp.Or(a.cfg.Env.Data, a.cfg.Env.Name), len(a.source.Tasks()))
	}
	if want.Tasks == 0 || want.Tasks >= len(tasks) {
		a.heldOut = tasks
		return nil
	}
	// A spread over the split, since files often run from easy to hard.
	picks := seed.Seed(0).For("held out").Rand().Perm(len(tasks))[:want.Tasks]
	slices.Sort(picks)
	for _, i := range picks {
		a.heldOut = append(a.heldOut, tasks[i])
	}
	return nil
}

// usualSplit is the first by name of the splits that start with "valid", or else the test split.
func usualSplit(tasks []env.Task) string {
	first := ""
	for _, t := range tasks {
		if name := string(t.Split); strings.HasPrefix(name, string(env.Valid)) && (first == "" || name < first) {
			first = name
		}
	}
	return cmp.Or(first, string(env.Test))
}

// Evaluate plays every task of the evaluation list.
func (a *Arena) Evaluate(ctx context.Context) (*Evaluation, error) {
	return a.evaluate(ctx, func(done, total int) { a.report.Progress(Progress{Phase: "eval", Done: done, Total: total}) })
}

func (a *Arena) evaluate(ctx context.Context, progress func(done, total int)) (*Evaluation, error) {
	c := a.cfg.Eval
	var all rollout.Tally
	byType, bySplit := breakdown{}, breakdown{}
	var example *rollout.Group
	var outcomes []rundir.Outcome
	var played atomic.Int64
	// In parts, so that memory does not grow with the list.
	const part = 2048
	for first := 0; first < len(a.heldOut); first += part {
		groups, err := a.producer.Produce(ctx, rollout.Round{
			Tasks: a.heldOut[first:min(first+part, len(a.heldOut))], Size: c.Samples, MaxTurns: a.cfg.Env.MaxTurns,
			Seed: a.seed.For("eval").At(first), Temperature: c.Temperature, TopK: c.TopK, TopP: c.TopP,
			Played: func() { progress(int(played.Add(1)), len(a.heldOut)*c.Samples) },
		})
		if err != nil {
			return nil, err
		}
		for i, g := range groups {
			all.Add(g)
			outcomes = append(outcomes, outcomeOf(g))
			byType.add(g.Task.Type, g)
			bySplit.add(string(g.Task.Split), g)
			if len(g.Episodes) > 0 && (example == nil || interest(&g) > interest(example)) {
				example = &groups[i]
			}
		}
	}
	if err := a.review(&all); err != nil {
		return nil, err
	}
	m := all.Metrics()
	return &Evaluation{
		Rate: rateOf(&all), Split: a.heldOutFrom, Generated: a.source.Info().Generated, Tasks: all.Groups,
		Length: m["length"], ValidFormat: m["valid_format"], ValidAction: m["valid_action"],
		PromptsCut: all.PromptsCut, RepliesCut: all.RepliesCut, Failed: all.Failed,
		ByType: byType.rates(), BySplit: bySplit.rates(), Example: exampleOf(example),
		WinLength: float64(all.WinTurns) / float64(max(all.Successes, 1)), PassAt: passAt(outcomes, c.Samples), Outcomes: outcomes,
	}, nil
}

// metrics is the evaluation as a line of metrics.jsonl.
func (e *Evaluation) metrics() map[string]any {
	m := map[string]any{
		"success": e.Success, "success_low": e.Low, "success_high": e.High, "score": e.Score, "episodes": e.Episodes,
		"length": e.Length, "valid_format": e.ValidFormat, "valid_action": e.ValidAction,
		"prompts_cut": e.PromptsCut, "replies_cut": e.RepliesCut, "episodes_failed": e.Failed,
	}
	m["success_length"] = e.WinLength
	for k, chance := range e.PassAt {
		m[fmt.Sprintf("pass@%d", k)] = chance
	}
	for name, r := range e.ByType {
		m["success/"+name] = r.Success
	}
	return m
}

// interest prefers a win, and among wins one of a readable length.
func interest(g *rollout.Group) int {
	if e := g.Episodes[0]; e.Success {
		return max(1, 10-max(len(e.Turns)-4, 4-len(e.Turns)))
	}
	return 0
}

func exampleOf(g *rollout.Group) Example {
	e := g.Episodes[0]
	x := Example{Task: g.Task.ID, Success: e.Success, Last: e.Last}
	for _, t := range e.Turns {
		x.Turns = append(x.Turns, ExampleTurn{t.Observation, t.Reply, t.Reward})
	}
	return x
}

// rateOf counts tasks, not episodes, towards the interval: samples of one task are far from independent.
func rateOf(t *rollout.Tally) Rate {
	m := t.Metrics()
	interval := stats.Share(m["success"], int(m["groups"]))
	return Rate{Success: m["success"], Low: interval.Low, High: interval.High, Score: m["score"], Episodes: t.Episodes}
}

// breakdown tallies groups under names.
type breakdown map[string]*rollout.Tally

func (b breakdown) add(name string, g rollout.Group) {
	if name == "" || len(g.Episodes) == 0 {
		return
	}
	if b[name] == nil {
		b[name] = &rollout.Tally{}
	}
	b[name].Add(g)
}

func (b breakdown) rates() map[string]Rate {
	rates := map[string]Rate{}
	for name, tally := range b {
		rates[name] = rateOf(tally)
	}
	return rates
}
