// Driver is the command line with a task that even a small chat model can partly do, and in which every reply is valid,
// so that collect writes down all that the model said.
package main

import (
	"context"
	"strings"

	"arlarena/cli"
	"arlarena/env"
)

func main() {
	cli.Main(env.Kind{Name: "capitals", Defaults: func() env.Options { return &quiz{} }, MaxTurns: 2})
}

var capitals = map[string]string{"France": "Paris", "Atlantis": "Poseidonis"}

type quiz struct {
	Appending bool `yaml:"appending"`
}

func (q *quiz) Validate() error                                        { return nil }
func (q *quiz) Open(context.Context, env.Settings) (env.Source, error) { return q, nil }
func (q *quiz) Info() env.Info                                         { return env.Info{Appending: q.Appending, Stop: []string{".", ","}} }

func (q *quiz) Tasks() []env.Task {
	return []env.Task{{ID: "France", Split: env.Train}, {ID: "Atlantis", Split: env.Train}}
}

func (q *quiz) Start(_ context.Context, id string, _ uint64) (env.Episode, env.Observation, error) {
	return &episode{country: id, asked: id}, env.Observation{}, nil
}

// episode is won by naming the country's capital, and then Italy's.
type episode struct {
	country, asked string
	said           string
}

func (e *episode) Prompt() []env.Message {
	return []env.Message{{Role: "user", Content: "What is the capital of " + e.asked + "?"}}
}

func (e *episode) Read(reply string) env.Reading {
	return env.Reading{Action: reply, WellFormed: true, Valid: true}
}

func (e *episode) Step(_ context.Context, action string) (env.Step, error) {
	e.said, e.asked = e.said+action, "Italy"
	won := strings.Contains(e.said, capitals[e.country]) && strings.Contains(e.said, "Rome")
	return env.Step{Observation: env.Observation{Text: " And the capital of Italy is"}, Success: won}, nil
}

func (e *episode) Close() error { return nil }
