about: ARLArena's settings for question answering with a retriever and a 4B model, on one 80 GB GPU
# On a CPU, with no Python, add: engine.name=native lora.rank=0
#   model=HuggingFaceTB/SmolLM2-135M-Instruct rollout.max_tokens=96 train.groups=4 train.minibatch=32
#   train.iterations=10 eval.tasks=32 env.top_k=1 clone.steps=30
model: Qwen/Qwen3-4B
method: gigpo

engine:
  name: torch

# The paper trains all the weights, which takes two GPUs: lora.rank=0 engine.ranks=2.
lora:
  rank: 32

env:
  name: search
  prompt: official
  max_turns: 4
  history: 4
  top_k: 3

rollout:
  max_tokens: 500
  max_prompt_tokens: 4096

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
  lr: 1.0e-5 # an adapter wants ten times the rate of full weights

methods:
  all: {similarity: 0.9, gamma: 0.95, omega: 1, norm: mean_std, invalid_penalty: 0.1, kl_coef: 0}
  hgpo: {similarity: 0}
  graphgpo: {similarity: 0}

eval:
  tasks: 512
  every: 10

when:
  full_weights: {train.lr: 1.0e-6}
  tiny_model: {engine.name: native, engine.tiny.context: 8192, lora.rank: 0}
