about: a tiny model learns to follow a chain of searches, in under a minute
model: tiny
method: sampo

env:
  name: search
  prompt: compact
  top_k: 1

rollout:
  max_tokens: 128 # the starter tasks need 5; a file's questions are spelt in bytes

# Correct demonstrations, but few: the clone learns the format, and mostly fails with people it has not met.
clone:
  steps: 250
  episodes: 128
  batch: 32
  lr: 3.0e-3
  warmup: 20
  decay: 0.4

train:
  iterations: 120
  groups: 32
  group_size: 4
  minibatches: 4
  passes: 2
  shuffle: true
  lr: 4.0e-4
  warmup: 20
  decay: 0.7
  beta2: 0.99

methods:
  all: {similarity: 0.9, kl_coef: 0.001, max_rounds: 4}
  hgpo: {similarity: 0}
  graphgpo: {similarity: 0}
  # The mean over a short reply moves further than the mean over a long one.
  gspo: {eps_low: 0.03, eps_high: 0.03}
  sampo: {eps_low: 0.03, eps_high: 0.03}
  a2tgpo: {eps_low: 0.03, eps_high: 0.03}

eval:
  tasks: 0
  every: 20

checkpoint:
  every: 20
episodes:
  every: 20

# What the study methods chose on valid, at 0.1M tokens. Only under a budget of tokens is a smaller batch not a shorter run.
when:
  token_budget:
    train.passes: 1
    methods:
      all: {kl_coef: 0, entropy_coef: 0}
      grpo.train: {groups: 8, lr: 3e-4}
      grpo-st.train: {groups: 8, lr: 3e-4}
      grpo-sm.train: {groups: 8, lr: 3e-4}
      sapo.train: {groups: 8, lr: 3e-4}
      sapo-sm.train: {groups: 8, lr: 3e-4}
      cispo.train: {groups: 8, lr: 3e-4}
      cispo-sm.train: {groups: 8, lr: 3e-4}
      gspo.train: {groups: 32, lr: 3e-4}
      gigpo.train: {groups: 8, lr: 3e-4}
      empg.train: {groups: 8, lr: 3e-4}
      dapo-grpo.train: {groups: 32, lr: 1e-3}
      dapo-gigpo.train: {groups: 8, lr: 1e-3}
      sampo.train: {groups: 32, lr: 1e-3}
      rloo.train: {groups: 32, lr: 1e-3}
      ppo.train: {groups: 32, lr: 3e-4}
      starpo-s.train: {groups: 32, lr: 1e-3}
      arpo.train: {groups: 32, lr: 1e-3}
      aepo.train: {groups: 32, lr: 1e-3}
      tree-grpo.train: {groups: 32, lr: 1e-3}
      igpo.train: {groups: 8, lr: 3e-4}
      a2tgpo.train: {groups: 8, lr: 3e-4}
      infopo.train: {groups: 8, lr: 3e-4}
      hgpo.train: {groups: 8, lr: 3e-4}
      graphgpo.train: {groups: 8, lr: 3e-4}
      ppo-turn.train: {groups: 32, lr: 1e-3}
      reinforce-pp.train: {groups: 8, lr: 3e-4}
      reinforce-pp-baseline.train: {groups: 8, lr: 3e-4}
      dr-grpo.train: {groups: 8, lr: 3e-4}
      flow-grpo.train: {groups: 8, lr: 3e-4}
      holderpo.train: {groups: 8, lr: 3e-4}
      gmpo.train: {groups: 8, lr: 3e-4}
      grpo-tis.train: {groups: 8, lr: 3e-4}
      grpo-decoupled.train: {groups: 8, lr: 3e-4}
      arpo-replay.train: {groups: 32, lr: 1e-3}
      seeupo.train: {groups: 8, lr: 3e-4}
      trail.train: {groups: 16, lr: 1e-3, optimizer: muon} # from the study efficiency
