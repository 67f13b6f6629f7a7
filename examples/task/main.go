// Command task is arlarena with one more task in it: walk along a corridor to the flag.
// Try: go run ./examples/task train examples/task/corridor.yaml
package main

import (
	"context"
	"fmt"

	"arlarena/cli"
	"arlarena/env"
)

func main() {
	cli.Main(env.Kind{Name: "corridor", About: "walk to the flag", Defaults: func() env.Options { return &corridor{} }})
}

// corridor has no keys of its own, so it can be both the options and the source.
type corridor struct{}

func (c *corridor) Validate() error                                        { return nil }
func (c *corridor) Open(context.Context, env.Settings) (env.Source, error) { return c, nil }
func (c *corridor) Info() env.Info                                         { return env.Info{Digest: "1"} }
func (c *corridor) Tasks() (tasks []env.Task) {
	for i := range 48 {
		me, split := 3+i/6, []env.Split{env.Valid, env.Train, env.Train, env.Train, env.Train}[i%5]
		tasks = append(tasks, env.Task{ID: fmt.Sprint(me, me+[]int{-3, -2, -1, 1, 2, 3}[i%6]), Split: split})
	}
	return tasks
}

func (c *corridor) Start(_ context.Context, id string, _ uint64) (env.Episode, env.Observation, error) {
	w := &walk{}
	_, err := fmt.Sscan(id, &w.me, &w.flag)
	return w, w.look(), err
}

type walk struct{ me, flag int }

func (w *walk) look() env.Observation {
	cells := []byte("..............")
	cells[w.flag], cells[w.me] = 'F', '@'
	return env.Observation{Text: string(cells), Anchor: string(cells), Actions: []string{"L", "R"}}
}

func (w *walk) Prompt() []env.Message { return []env.Message{{Role: "user", Content: w.look().Text}} }
func (w *walk) Close() error          { return nil }
func (w *walk) Read(reply string) env.Reading {
	return env.Reading{Action: reply, WellFormed: true, Valid: reply == "L" || reply == "R"}
}

func (w *walk) Step(_ context.Context, action string) (env.Step, error) {
	w.me = min(13, max(0, w.me+map[string]int{"L": -1, "R": 1}[action]))
	if w.me == w.flag {
		return env.Step{Observation: w.look(), Reward: 5, Score: 5, Done: true, Success: true}, nil
	}
	return env.Step{Observation: w.look()}, nil
}
