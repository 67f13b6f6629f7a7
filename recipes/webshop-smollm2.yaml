about: a pretrained model of 135M parameters learns the official WebShop catalogue (env.data) on a CPU
model: HuggingFaceTB/SmolLM2-135M-Instruct
method: sampo

engine:
  micro_batch: 4096 # a whole episode

# One chat in the shop's own words: no list of actions and no hints. A reply is a bare action.
env:
  name: webshop
  context: chat
  prompt: plain
  max_turns: 10
  splits: original

rollout:
  max_tokens: 192
  max_prompt_tokens: 3900
  concurrency: 16 # as many chats as the sampler's cache holds

# An episode a step, in one pass.
clone:
  steps: 520
  episodes: 520
  batch: 1
  lr: 1.5e-4
  warmup: 6
  decay: 0.8

train:
  iterations: 0
  groups: 2
  group_size: 4
  minibatches: 1
  lr: 1.0e-5
  warmup: 2
  beta2: 0.99

methods:
  all: {kl_coef: 0, entropy_coef: 0, max_rounds: 1}
  # The mean over a short reply moves further than the mean over a long one.
  gspo: {eps_low: 0.03, eps_high: 0.03}
  sampo: {eps_low: 0.03, eps_high: 0.03}

eval:
  tasks: 200
  every: 0

checkpoint:
  every: 0
