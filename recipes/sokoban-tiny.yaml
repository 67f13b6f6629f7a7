about: the quickstart; an 80k-parameter model learns 6x6 Sokoban on a laptop
model: tiny
method: sampo

env:
  name: sokoban
  prompt: compact
  history: 0
  max_turns: 15

rollout:
  max_tokens: 16

clone:
  steps: 500
  episodes: 2000
  max_turns: 2
  batch: 32
  lr: 3.0e-3
  warmup: 20
  decay: 0.4

train:
  iterations: 600
  groups: 16
  group_size: 8
  minibatches: 4
  shuffle: true
  lr: 4.0e-4
  warmup: 20
  decay: 1
  beta2: 0.99

methods:
  gspo: {eps_low: 0.03, eps_high: 0.03}
  sampo: {eps_low: 0.03, eps_high: 0.03}

eval:
  tasks: 0
  every: 100

checkpoint:
  every: 50
episodes:
  every: 50
