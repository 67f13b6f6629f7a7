seed: 0
threads: 0
model: tiny
method: sampo
guard: warn
recover:
  attempts: 4
engine:
  name: native
  micro_batch: 1536
  memory_mb: 0
  tiny:
    width: 16
    layers: 1
    heads: 4
    kv_heads: 2
    ffn: 16
    context: 2048
lora:
  rank: 0
  alpha: 32
  merge: false
env:
  name: sokoban
  data: ""
  max_turns: 4
  history: 0
  size: "6x6"
  boxes: 1
  search_depth: 30
  draws: 400
  prompt: compact
  tiles: ""
  template: ""
rollout:
  max_tokens: 16
  max_prompt_tokens: 0
  max_observation_tokens: 0
  temperature: 1.1
  thinking: default
  concurrency: 256
  start_turns: 0
  grow_iterations: 0
clone:
  steps: 40
  source: expert
  data: ""
  episodes: 60
  max_turns: 2
  types: ""
  min_score: 0
  batch: 8
  lr: 0.02
  warmup: 5
  decay: 0.4
train:
  iterations: 2
  groups: 2
  group_size: 4
  minibatch: 0
  minibatches: 4
  passes: 2
  shuffle: true
  shuffle_rewards: false
  lr: 0.0004
  critic_lr: 0
  warmup: 20
  decay: 0.7
  beta1: 0.9
  beta2: 0.99
  epsilon: 1.0e-08
  weight_decay: 0.01
  grad_clip: 1
eval:
  split: ""
  tasks: 10
  samples: 1
  every: 2
  temperature: 0
  top_k: 0
  top_p: 1
checkpoint:
  every: 2
  keep: 3
episodes:
  every: 2
  keep: 200
methods:
  all:
    kl_coef: 0.001
    max_rounds: 8
  gspo:
    eps_low: 0.03
    eps_high: 0.03
  sampo:
    eps_low: 0.03
    eps_high: 0.03

# The dials in effect: the row of sampo, then methods.all, methods.sampo and dials.
#   advantage: gigpo
#   stats_over: auto
#   norm: mean_std
#   invalid_penalty: 0.1
#   gamma: 0.95
#   omega: 1
#   similarity: 0
#   k: 1  # no effect here
#   k_next: 1  # no effect here
#   zeta: 0.05  # no effect here
#   gae_gamma: 1  # no effect here
#   gae_lambda: 1  # no effect here
#   value_clip: 0.5  # no effect here
#   value_coef: 0.01  # no effect here
#   surrogate: gspo
#   eps_low: 0.03
#   eps_high: 0.03
#   dual_clip: 3  # no effect here
#   tau_pos: 1  # no effect here
#   tau_neg: 1.05  # no effect here
#   seq_mask: "off"
#   mask_delta: 0.003  # no effect here
#   aggregation: seq-mean-token-mean
#   kl_estimator: k3
#   kl_coef: 0.001
#   entropy_coef: 0.001
#   filter: true
#   max_rounds: 8
#   cold_start: 0
#   band_low: 0.2
#   band_high: 0.2
#   split_entropy: 0
#   robust_adv: false
#   sigma_min: 0.1  # no effect here
#   clip_adv: false
#   adv_max: 5  # no effect here
#   entropy_floor: false
#   floor_target: 0  # no effect here
#   floor_rate: 0.005  # no effect here
#   floor_max: 0.05  # no effect here
#   adaptive_clip: false
#   clip_start: 0.25  # no effect here
#   clip_ramp: 200  # no effect here
#   clip_kappa: 3  # no effect here
#   blend_beta: 0.5  # no effect here
