about: WebShop with the paper's settings; needs a GPU engine at this size
# On a CPU, add: model=HuggingFaceTB/SmolLM2-135M-Instruct rollout.max_tokens=96 env.history=0 env.max_turns=8
#   train.groups=2 train.group_size=4 train.iterations=10 clone.steps=30 clone.lr=1e-4 eval.tasks=16
model: Qwen/Qwen3-4B
method: sampo

env:
  name: webshop
  prompt: official
  max_turns: 15
  history: 2

engine:
  tiny: {context: 8192} # so that model=tiny has room for these prompts

rollout:
  max_tokens: 512
  max_prompt_tokens: 4096

# The paper starts from a model fine-tuned on its own best episodes. Here the expert's take their place.
clone:
  steps: 200
  episodes: 512
  batch: 8
  lr: 1.0e-5
  warmup: 10
  decay: 0.5

train:
  iterations: 200
  groups: 16
  group_size: 8
  minibatch: 128
  lr: 1.0e-6

methods:
  all: {kl_coef: 0.01, entropy_coef: 0.001, invalid_penalty: 0.1, gamma: 0.95}
  gspo: {eps_low: 0.03, eps_high: 0.04}
  sampo: {norm: mean}

eval:
  tasks: 256
  temperature: 0.6
  top_p: 0.95
  top_k: 20
  every: 10

checkpoint:
  every: 10
