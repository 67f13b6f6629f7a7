about: a tiny model learns to search, compare prices and choose options in a generated shop
model: tiny
method: sampo

env:
  name: webshop
  prompt: compact
  history: 0
  max_turns: 7
  splits: products # no goal of a held-out product is trained on

rollout:
  max_tokens: 112 # the expert's replies take 4 or 5 here, and up to 103 on the official files

# Correct demonstrations, but too few to cover the catalogue: the rest is left for RL to find.
clone:
  steps: 150
  episodes: 100
  batch: 32
  lr: 3.0e-3
  warmup: 20
  decay: 0.4

train:
  iterations: 60
  groups: 16
  group_size: 8
  minibatches: 4
  passes: 2
  shuffle: true
  lr: 4.0e-4
  warmup: 10
  decay: 0.7
  beta2: 0.99

methods:
  all: {kl_coef: 0.001, max_rounds: 4}
  # The mean over a short reply moves further than the mean over a long one.
  gspo: {eps_low: 0.03, eps_high: 0.03}
  sampo: {eps_low: 0.03, eps_high: 0.03}
  trail.train: {optimizer: muon, lr: 2.5e-3, groups: 8, minibatches: 2, passes: 1}
  graphgpo: {graph_gamma: 0.2}

eval:
  tasks: 0
  every: 20

checkpoint:
  every: 20
episodes:
  every: 20
