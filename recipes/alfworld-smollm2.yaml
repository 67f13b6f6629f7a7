about: a pretrained model of 135M parameters learns the official ALFWorld games (env.data) on a CPU
model: HuggingFaceTB/SmolLM2-135M-Instruct
method: sampo

engine:
  micro_batch: 3072 # a whole episode

# One chat in the game's own words: no list of commands, no notes and no hints. A reply is a bare command.
env:
  name: alfworld
  context: chat
  prompt: plain
  max_turns: 50

rollout:
  max_tokens: 24
  concurrency: 24 # as many chats as the sampler's cache holds

# About two episodes a step, so four passes over 600 games.
clone:
  steps: 1200
  episodes: 600
  batch: 12
  lr: 2.0e-4
  warmup: 10
  decay: 0.5

# Few and gentle: an episode of RL costs more than two of cloning.
train:
  iterations: 3
  groups: 2
  group_size: 4
  minibatches: 2
  lr: 4.0e-6
  warmup: 2
  beta2: 0.99

methods:
  all: {kl_coef: 0.001, max_rounds: 1}
  # The mean over a short reply moves further than the mean over a long one.
  gspo: {eps_low: 0.03, eps_high: 0.03}
  sampo: {eps_low: 0.03, eps_high: 0.03}

eval:
  split: valid_unseen
  tasks: 0
  every: 0

checkpoint:
  every: 0
