about: RL improves a pretrained model of 135M parameters on a CPU, on the search task's starter questions
model: HuggingFaceTB/SmolLM2-135M-Instruct
method: sampo

env:
  name: search
  prompt: compact
  top_k: 1

rollout:
  max_tokens: 32

# One pass over correct solutions of 48 questions. That teaches the form of a reply, but not when to stop searching.
clone:
  steps: 18
  episodes: 48
  batch: 8
  lr: 1.0e-4
  warmup: 3
  decay: 0.3

train:
  iterations: 56
  groups: 6
  group_size: 6
  minibatches: 2
  shuffle: true
  lr: 3.5e-5
  warmup: 4
  decay: 0.5

methods:
  all: {similarity: 0.9, kl_coef: 0.001, max_rounds: 2}
  hgpo: {similarity: 0}
  graphgpo: {similarity: 0}
  # The mean over a short reply moves further than the mean over a long one.
  gspo: {eps_low: 0.03, eps_high: 0.03}
  sampo: {eps_low: 0.03, eps_high: 0.03}
  # Here a prompt costs far more than its replies, so few are played or rehearsed.
  trail: {rehearse: 4, kl_coef: 0, train: {groups: 4, group_size: 12, minibatches: 1}}

eval:
  tasks: 160
  every: 0

checkpoint:
  every: 14
  keep: 1
