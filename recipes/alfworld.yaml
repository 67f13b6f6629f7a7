about: the paper's ALFWorld settings with a 4B model; give env.data for the official games
# To try it on a CPU: model=HuggingFaceTB/SmolLM2-135M-Instruct rollout.max_tokens=48 env.max_turns=8 clone.steps=20
#   clone.batch=4 train.iterations=1 train.groups=1 train.group_size=4 eval.tasks=4
model: Qwen/Qwen3-4B
method: sampo

env:
  name: alfworld
  prompt: official
  history: 2
  max_turns: 50

rollout:
  max_tokens: 512

# The paper clones the model's own successful episodes, which clone.source=self does. The expert needs no luck.
clone:
  steps: 200
  episodes: 1000
  batch: 32
  lr: 1.0e-5
  warmup: 10

train:
  iterations: 200
  groups: 16
  group_size: 8
  minibatch: 256
  lr: 1.0e-6

methods:
  all: {kl_coef: 0.01, entropy_coef: 0.001, invalid_penalty: 0.1, max_rounds: 3, cold_start: 15}

eval:
  tasks: 0
  every: 10
  temperature: 0.6
  top_k: 20
  top_p: 0.95

checkpoint:
  keep: 2
