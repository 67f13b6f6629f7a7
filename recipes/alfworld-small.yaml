about: a small model learns the official ALFWorld games (env.data) from nothing, with the compact prompt
model: tiny
method: sampo

engine:
  tiny: {width: 64, layers: 3}

env:
  name: alfworld
  prompt: compact
  history: 0
  max_turns: 50

rollout:
  max_tokens: 10 # the expert's replies take up to 7

clone:
  steps: 3000
  episodes: 4000
  batch: 32
  lr: 3.0e-3
  warmup: 50
  decay: 0.5

train:
  iterations: 400
  groups: 16
  group_size: 8
  minibatches: 4
  shuffle: true
  lr: 1.0e-4
  warmup: 10
  decay: 0.7
  beta2: 0.99

methods:
  all: {kl_coef: 0.001, max_rounds: 4}
  # The mean over a short reply moves further than the mean over a long one.
  gspo: {eps_low: 0.03, eps_high: 0.03}
  sampo: {eps_low: 0.03, eps_high: 0.03}
  trail.train: {optimizer: muon, lr: 2.0e-3, muon_decay: 1, groups: 8, group_size: 4, minibatches: 2}

eval:
  tasks: 0
  every: 20

checkpoint:
  every: 20
episodes:
  every: 20
