# A tiny model learns the corridor from its rewards alone. A reply is one token, and is the action.
model: tiny
method: grpo
env:
  name: corridor
  max_turns: 3
  history: 0
rollout: {max_tokens: 1}
train: {iterations: 100, groups: 16, group_size: 8, minibatches: 2, lr: 1.0e-3}
methods.all: {kl_coef: 0, entropy_coef: 0.3} # with less, it settles on always going one way
eval: {tasks: 0, every: 20}
guard: "off" # a model that starts from nothing must move far
