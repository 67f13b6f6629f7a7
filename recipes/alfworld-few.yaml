about: from demonstrations of only 30 official ALFWorld games (env.data), RL teaches a model of 135M parameters on a CPU
model: HuggingFaceTB/SmolLM2-135M-Instruct
method: shortcut

engine:
  micro_batch: 3072 # a whole episode

# As in alfworld-smollm2: the game's own words, and no hints.
env:
  name: alfworld
  context: chat
  prompt: plain
  max_turns: 50

rollout:
  max_tokens: 24
  concurrency: 24 # as many chats as the sampler's cache holds

# About six passes, by which the loss is near 0.
clone:
  steps: 110
  episodes: 30
  batch: 12
  lr: 2.0e-4
  warmup: 5
  decay: 0.5

# Many steps on each large batch hold the policy to what won; on small fresh ones it can drift away.
train:
  iterations: 7
  groups: 30
  group_size: 4
  minibatches: 20
  lr: 6.0e-5
  warmup: 12
  decay: 0.4
  beta2: 0.99

methods:
  shortcut: {train: {groups: 120, group_size: 1}}

eval:
  split: valid_unseen
  tasks: 0
  every: 0

checkpoint:
  every: 1
  keep: 1
