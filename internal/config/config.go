// Package config turns a recipe or a YAML file, and key=value overrides, into one checked [Config].
package config

import (
	"arlarena/env"
	"arlarena/internal/engine"
	"arlarena/internal/rollout"
	"arlarena/rl"
)

// Config is everything that decides a run. Its yaml tags are the keys, and its doc tags their reference.
type Config struct {
	Seed         uint64      `yaml:"seed" doc:"Seeds every random choice of the run."`
	Threads      int         `yaml:"threads" in:"[0,4096]" resume:"free" doc:"Cores to use; 0 is all. Results do not depend on it."`
	Model        string      `yaml:"model" path:"model" resume:"free" doc:"tiny (a new small model), a Hugging Face folder or a hub id."`
	ChatTemplate string      `yaml:"chat_template" path:"template" doc:"Replaces the model's chat template: a Jinja file, a tokenizer_config.json, or the template's text."`
	Encoding     string      `yaml:"encoding" resume:"free" doc:"Of the data files that are not UTF-8 and have no byte order mark, such as windows-1252."`
	Method       string      `yaml:"method" doc:"A row of the methods table."`
	Dials        rl.Row      `yaml:"-"` // those in effect, every one
	Guard        string      `yaml:"guard" in:"off warn stop recover" doc:"What to do about a collapse: off, warn, stop or recover."`
	ReportTo     []string    `yaml:"report_to" in:"tensorboard wandb mlflow" trust:"true" resume:"free" doc:"Where else metrics go: wandb or mlflow, through their own Python clients. The file for tensorboard is always written."`
	Recover      Recover     `yaml:"recover"`
	Engine       Engine      `yaml:"engine"`
	LoRA         engine.LoRA `yaml:"lora"`
	Env          Env         `yaml:"env"`
	Rollout      Rollout     `yaml:"rollout"`
	Clone        Clone       `yaml:"clone"`
	Train        Train       `yaml:"train"`
	Eval         Eval        `yaml:"eval"`
	Checkpoint   Checkpoint  `yaml:"checkpoint"`
	Episodes     Episodes    `yaml:"episodes"`

	// tuning holds the methods.* and dials.* keys that were set. Dials is what they come to for this method.
	tuning map[string]any
	// adjusted says which of a recipe's settings were not used, and why.
	adjusted string
	// recipesUpdates says that a recipe chose train.minibatches, and so meant it.
	recipesUpdates bool
}

// Recover bounds guard=recover.
type Recover struct {
	Attempts int `yaml:"attempts" in:"[0,1000]" doc:"How many times guard=recover goes back before it gives up."`
}

// Engine chooses the engine. Its other keys belong to Options.
type Engine struct {
	Name    string         `yaml:"name" doc:"The engine that holds the weights."`
	Options engine.Options `yaml:"-"`
}

// Env chooses the task. Its other keys belong to Options.
type Env struct {
	Name     string      `yaml:"name" doc:"The task."`
	Data     string      `yaml:"data" path:"true" resume:"free" doc:"A file or folder of tasks; without it, generated starter tasks."`
	MaxTurns int         `yaml:"max_turns" in:"[1,10000]" doc:"The turn limit."`
	History  int         `yaml:"history" in:"[0,10000]" doc:"Earlier turns shown in a prompt."`
	Context  string      `yaml:"context" in:"window chat" doc:"window (the task's own prompt each turn) or chat (one growing chat, in which an update computes each token once an episode)."`
	Options  env.Options `yaml:"-"`
}

// Rollout holds the rollout.* keys.
type Rollout = rollout.Options

// Clone sets behaviour cloning, the supervised start before RL.
type Clone struct {
	Steps    int     `yaml:"steps" in:"[0,1e8]" doc:"Optimiser steps of cloning; 0 switches it off. Unless it is set, clone.source or clone.data makes it 100."`
	Source   string  `yaml:"source" in:"expert self file" doc:"What is cloned: expert (the task's), self (the model's own rollouts) or file (clone.data)."`
	Data     string  `yaml:"data" path:"true" doc:"A file or folder of chats, in any table format."`
	Episodes int     `yaml:"episodes" in:"[1,1048576]" doc:"Demonstrations to collect from the expert, or rollouts to play under source self."`
	MaxTurns int     `yaml:"max_turns" in:"[0,10000]" doc:"Keep only episodes that are won within this many turns; 0 is off."`
	Types    string  `yaml:"types" doc:"Clone only on tasks of these types, separated by commas; empty is all."`
	MinScore float64 `yaml:"min_score" doc:"Under source self, keep only episodes that score above this."`
	Batch    int     `yaml:"batch" in:"[1,1048576]" doc:"Turns in a step. Under env.context=chat a step takes whole episodes until it has this many."`
	LR       float64 `yaml:"lr" in:"[0,1]" doc:"The learning rate of cloning."`
	Warmup   int     `yaml:"warmup" in:"[0,1e8]" doc:"Steps over which the rate rises from zero."`
	Decay    float64 `yaml:"decay" in:"[0,1]" doc:"The last share of the steps, over which the rate falls linearly to zero."`
}

// Train sets the RL phase, and the optimiser of both phases.
type Train struct {
	Iterations     int     `yaml:"iterations" in:"[0,1e8]" resume:"free" doc:"Rounds of rollout and update."`
	Tokens         int     `yaml:"tokens" in:"[0,1e12]" resume:"free" doc:"In place of iterations, a budget of sampled reply tokens, thrown-away ones included. The last of the two keys to be set counts."`
	Groups         int     `yaml:"groups" in:"[1,1048576]" doc:"Tasks in an iteration's batch."`
	GroupSize      int     `yaml:"group_size" in:"[1,65536]" doc:"Episodes played on each task."`
	Minibatch      int     `yaml:"minibatch" in:"[0,1e8]" doc:"Turns in an update. Setting it clears train.minibatches."`
	Minibatches    int     `yaml:"minibatches" in:"[0,1048576]" doc:"Cut the batch into this many equal updates instead. Setting it clears train.minibatch."`
	Passes         int     `yaml:"passes" in:"[1,1000]" doc:"Passes over a batch."`
	Shuffle        bool    `yaml:"shuffle" doc:"Shuffle the turns before each pass, keeping equal prompts together."`
	ShuffleRewards bool    `yaml:"shuffle_rewards" doc:"A control: deal each round's rewards out to its episodes at random, so that they teach nothing."`
	Optimizer      string  `yaml:"optimizer" in:"adamw muon" doc:"For RL: adamw, or muon for the layers' matrices, with train.beta1 as its momentum and steps of AdamW's size. Cloning uses adamw."`
	LR             float64 `yaml:"lr" in:"[0,1]" doc:"The learning rate."`
	CriticLR       float64 `yaml:"critic_lr" in:"[0,1]" doc:"The learning rate of the value head; 0 is ten times train.lr."`
	Warmup         int     `yaml:"warmup" in:"[0,1e8]" doc:"Updates over which the rate rises from zero."`
	Decay          float64 `yaml:"decay" in:"[0,1]" doc:"The last share of the iterations, over which the rate falls linearly to zero."`
	Beta1          float64 `yaml:"beta1" in:"[0,1)" doc:"AdamW's first-moment decay."`
	Beta2          float64 `yaml:"beta2" in:"[0,1)" doc:"AdamW's second-moment decay."`
	Epsilon        float64 `yaml:"epsilon" in:"[1e-30,1]" doc:"AdamW's epsilon."`
	WeightDecay    float64 `yaml:"weight_decay" in:"[0,10]" doc:"AdamW's weight decay."`
	MuonDecay      float64 `yaml:"muon_decay" in:"[0,10]" doc:"Muon's weight decay."`
	GradClip       float64 `yaml:"grad_clip" in:"[0,1e9]" doc:"The gradient is scaled down to this norm; 0 is off."`
}

// Eval sets evaluation, a sweep over a fixed list of held-out tasks.
type Eval struct {
	Split       string  `yaml:"split" doc:"The split to score, several as a,b, or all. Empty is the first split whose name starts with valid (test if there is none), and for the eval command given one data file, all."`
	Tasks       int     `yaml:"tasks" in:"[0,1e8]" doc:"How many tasks of the split; 0 is all."`
	Samples     int     `yaml:"samples" in:"[1,65536]" doc:"Episodes on each task."`
	Every       int     `yaml:"every" in:"[0,1e8]" resume:"free" doc:"Iterations between evaluations; 0 is only before and after RL."`
	Times       int     `yaml:"times" in:"[0,1e6]" resume:"free" doc:"In place of eval.every, evaluate after each of this many equal shares of the run's tokens or iterations. The last of the two keys to be set counts."`
	Temperature float64 `yaml:"temperature" in:"[0,100]" doc:"0 is greedy."`
	TopK        int     `yaml:"top_k" in:"[0,16777216]" doc:"Sample from this many likeliest tokens; 0 is off."`
	TopP        float64 `yaml:"top_p" in:"(0,1]" doc:"Sample from the likeliest tokens that hold this much probability; 1 is off."`
}

// Checkpoint sets when the run's state is saved.
type Checkpoint struct {
	Every int `yaml:"every" in:"[0,1e8]" doc:"Iterations between checkpoints; 0 is only before and after RL."`
	Keep  int `yaml:"keep" in:"[0,1e8]" resume:"free" doc:"How many of the newest to keep, besides the first, the best and the last healthy one; 0 is all."`
}

// Episodes sets which episodes are recorded.
type Episodes struct {
	Every int `yaml:"every" in:"[0,1e8]" resume:"free" doc:"Record the training batch of every n-th iteration; 0 is never."`
	Keep  int `yaml:"keep" in:"[0,1e8]" resume:"free" doc:"How many of the newest batches to keep, besides those of the kept checkpoints; 0 is all."`
}

// Learns reports whether the run has any RL.
func (t Train) Learns() bool { return t.Iterations > 0 || t.Tokens > 0 }
