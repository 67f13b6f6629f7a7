about: 128 stale updates a rollout; method=cispo collapses, and method=sampo still learns
extends: sokoban-tiny

rollout:
  temperature: 1
  start_turns: 0
  grow_iterations: 0

train:
  iterations: 32
  groups: 32
  group_size: 4
  minibatches: 32
  passes: 4
  lr: 3.0e-4
  warmup: 0
  decay: 0

# Every method has the paper's own settings, but for a weaker pull towards the clone.
methods:
  all: {kl_coef: 0.001, entropy_coef: 0.001, max_rounds: 3}
  gspo: {eps_low: 0.003, eps_high: 0.004}
  sampo: {eps_low: 0.003, eps_high: 0.004}

eval:
  every: 8

checkpoint:
  every: 2
episodes:
  every: 8
