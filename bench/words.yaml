# The single-turn iteration. TRL's side of it, in grpo.py, is given these values.
method: grpo
dials:
  kl_coef: 0.01
  entropy_coef: 0

env:
  name: words
  max_turns: 1

rollout:
  max_prompt_tokens: 250
  max_tokens: 32

train:
  groups: 2
  group_size: 8
  minibatches: 1
