package main

import (
	"context"
	"hash/crc32"
	"strconv"
	"strings"

	"arlarena/env"
	"arlarena/internal/seed"
)

// wordsKind is a single-turn task whose prompts are random words and whose reward is a hash of the reply. Prompts are
// too long on purpose: rollout.max_prompt_tokens cuts them to an exact length.
var wordsKind = env.Kind{Name: "words", About: "random prompts and rewards", Defaults: func() env.Options { return &words{Count: 300} }}

// Each is one token in common vocabularies, so a cut prompt survives being decoded and encoded again.
var vocabulary = strings.Fields("red green blue house tree water stone light road city night day book door fire wind " +
	"river hill field ship king child hand word time year star bird fish horse table music")

type words struct {
	Count int `yaml:"count" doc:"Words in a prompt."`
}

func (w *words) Validate() error                                        { return nil }
func (w *words) Open(context.Context, env.Settings) (env.Source, error) { return w, nil }
func (w *words) Info() env.Info                                         { return env.Info{Generated: true, Words: vocabulary} }

func (w *words) Tasks() []env.Task {
	tasks := []env.Task{{ID: "held out", Split: env.Valid}}
	for i := range 1000 {
		tasks = append(tasks, env.Task{ID: strconv.Itoa(i), Split: env.Train})
	}
	return tasks
}

func (w *words) Start(_ context.Context, id string, _ uint64) (env.Episode, env.Observation, error) {
	rng := seed.Seed(0).For(id).Rand()
	text := make([]string, w.Count)
	for i := range text {
		text[i] = vocabulary[rng.IntN(len(vocabulary))]
	}
	// A system message of its own keeps out the template's default one, which all groups would share.
	return wordsEpisode{
		{Role: "system", Content: strings.Join(text[:8], " ")},
		{Role: "user", Content: strings.Join(text[8:], " ")},
	}, env.Observation{}, nil
}

type wordsEpisode []env.Message

func (e wordsEpisode) Prompt() []env.Message { return e }
func (wordsEpisode) Close() error            { return nil }

func (wordsEpisode) Read(reply string) env.Reading {
	return env.Reading{Action: reply, WellFormed: true, Valid: true}
}

func (wordsEpisode) Step(_ context.Context, reply string) (env.Step, error) {
	return env.Step{Reward: float64(crc32.ChecksumIEEE([]byte(reply))) / (1 << 32), Done: true}, nil
}
