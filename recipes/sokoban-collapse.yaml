about: 128 stale updates a rollout; method=cispo collapses, and method=sampo still learns
extends: sokoban-tiny

rollout:
  temperature: 1

train:
  iterations: 32
  groups: 32
  minibatches: 32
  passes: 4
  lr: 3.0e-4
  warmup: 0
  decay: 0

# Every method has the paper's own settings, but for sokoban-tiny's weaker KL term.
methods:
  all: {max_rounds: 3}
  gspo: {eps_low: 0.003, eps_high: 0.004}
  sampo: {eps_low: 0.003, eps_high: 0.004}

eval:
  every: 8

checkpoint:
  every: 2
episodes:
  every: 8
