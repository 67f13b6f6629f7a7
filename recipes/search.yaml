about: question answering with a retriever, with ARLArena's settings; needs a GPU engine at this size
# On a CPU, add: model=HuggingFaceTB/SmolLM2-135M-Instruct rollout.max_tokens=96 train.groups=4 train.minibatch=32
#   train.iterations=10 eval.tasks=32 env.top_k=1 clone.steps=30
model: Qwen/Qwen3-4B
method: gigpo

env:
  name: search
  prompt: official
  max_turns: 4
  history: 4
  top_k: 3

rollout:
  max_tokens: 500
  max_prompt_tokens: 4096

engine:
  tiny: {context: 8192} # so that model=tiny has room for these prompts

# ARLArena does not clone. A small model has to, or it never writes the tags: set clone.steps.
clone:
  steps: 0
  episodes: 256
  batch: 8
  lr: 1.0e-4
  warmup: 5
  decay: 0.5

# ARLArena trains for one epoch: set train.iterations to your number of training questions over 256.
train:
  iterations: 200
  groups: 256
  group_size: 5
  minibatch: 512
  lr: 1.0e-6

methods:
  all: {similarity: 0.9, gamma: 0.95, omega: 1, norm: mean_std, invalid_penalty: 0.1, kl_coef: 0}

eval:
  tasks: 512
  every: 10
