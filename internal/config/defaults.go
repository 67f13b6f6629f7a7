package config

import (
	"arlarena/internal/engine"
	"arlarena/internal/rollout"
)

// usualCloneSteps applies where something to clone is named, and clone.steps is not.
const usualCloneSteps = 100

// defaults returns the config before any layer, without its dials and options.
func defaults() *Config {
	return &Config{
		Model:   tinyModel,
		Method:  "sampo",
		Guard:   "warn",
		Recover: Recover{Attempts: 4},
		Engine:  Engine{Name: "native"},
		LoRA:    engine.LoRA{Alpha: 32},
		Env:     Env{Name: "sokoban", MaxTurns: 15, History: 2, Context: "window"},
		Rollout: rollout.Defaults(),
		Clone:   Clone{Source: "expert", Episodes: 256, Batch: 32, LR: 1e-5},
		Train: Train{
			Iterations: 200, Groups: 16, GroupSize: 8, Minibatch: 256, Passes: 1,
			Optimizer: "adamw", LR: 1e-6, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, WeightDecay: 0.01, MuonDecay: 0.1, GradClip: 1,
		},
		Eval:       Eval{Tasks: 128, Samples: 1, Every: 10, TopP: 1},
		Checkpoint: Checkpoint{Every: 10, Keep: 3},
		Episodes:   Episodes{Every: 1, Keep: 200},
		tuning:     map[string]any{},
	}
}
