about: a tiny model learns to follow a chain of searches, in under a minute
model: tiny
method: sampo

env:
  name: search
  prompt: compact
  top_k: 1

rollout:
  max_tokens: 128 # the starter tasks need 5; a file's questions are spelt in bytes

# Correct demonstrations, but few: the clone learns the format, and mostly fails with people it has not met.
clone:
  steps: 250
  episodes: 128
  batch: 32
  lr: 3.0e-3
  warmup: 20
  decay: 0.4

train:
  iterations: 120
  groups: 32
  group_size: 4
  minibatches: 4
  passes: 2
  shuffle: true
  lr: 4.0e-4
  warmup: 20
  decay: 0.7
  beta2: 0.99

methods:
  all: {similarity: 0.9, kl_coef: 0.001, max_rounds: 4}
  hgpo: {similarity: 0}
  graphgpo: {similarity: 0}
  # The mean over a short reply moves further than the mean over a long one.
  gspo: {eps_low: 0.03, eps_high: 0.03}
  sampo: {eps_low: 0.03, eps_high: 0.03}
  a2tgpo: {eps_low: 0.03, eps_high: 0.03}

eval:
  tasks: 0
  every: 20

checkpoint:
  every: 20
episodes:
  every: 20
