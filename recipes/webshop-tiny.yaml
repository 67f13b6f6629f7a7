about: a tiny model learns to search, compare prices and choose options in a generated shop
model: tiny
method: sampo

env:
  name: webshop
  prompt: compact
  history: 0
  max_turns: 7
  splits: products # no goal of a held-out product is trained on

rollout:
  max_tokens: 112 # the expert's replies take 4 or 5 here, and up to 103 on the official files

# Correct demonstrations, but too few to cover the catalogue: the rest is left for RL to find.
clone:
  steps: 150
  episodes: 100
  batch: 32
  lr: 3.0e-3
  warmup: 20
  decay: 0.4

train:
  iterations: 60
  groups: 16
  group_size: 8
  minibatches: 4
  passes: 2
  shuffle: true
  lr: 4.0e-4
  warmup: 10
  decay: 0.7
  beta2: 0.99

methods:
  all: {kl_coef: 0.001, max_rounds: 4}
  # The mean over a short reply moves further than the mean over a long one.
  gspo: {eps_low: 0.03, eps_high: 0.03}
  sampo: {eps_low: 0.03, eps_high: 0.03}
  trail.train: {lr: 2.0e-3, groups: 64, group_size: 2, passes: 1}
  graphgpo: {graph_gamma: 0.2}

eval:
  tasks: 0
  every: 20

checkpoint:
  every: 20
episodes:
  every: 20

# What the study methods chose on valid, at 0.2M tokens. Only under a budget of tokens is a smaller batch not a shorter run.
when:
  token_budget:
    train.passes: 1
    methods:
      all: {kl_coef: 0, entropy_coef: 0}
      grpo.train: {groups: 16, lr: 1e-3}
      grpo-st.train: {groups: 16, lr: 1e-3}
      grpo-sm.train: {groups: 16, lr: 1e-3}
      sapo.train: {groups: 16, lr: 1e-3}
      sapo-sm.train: {groups: 16, lr: 1e-3}
      cispo.train: {groups: 16, lr: 1e-3}
      cispo-sm.train: {groups: 16, lr: 1e-3}
      gspo.train: {groups: 16, lr: 1e-3}
      gigpo.train: {groups: 16, lr: 1e-3}
      empg.train: {groups: 16, lr: 1e-3}
      dapo-grpo.train: {groups: 16, lr: 1e-3}
      dapo-gigpo.train: {groups: 16, lr: 1e-3}
      sampo.train: {groups: 4, lr: 3e-4}
      rloo.train: {groups: 16, lr: 1e-3}
      ppo.train: {groups: 16, lr: 1e-3}
      starpo-s.train: {groups: 16, lr: 1e-3}
      arpo.train: {groups: 16, lr: 1e-3}
      aepo.train: {groups: 4, lr: 3e-4}
      tree-grpo.train: {groups: 16, lr: 1e-3}
      infopo.train: {groups: 16, lr: 1e-3}
      hgpo.train: {groups: 16, lr: 1e-3}
      graphgpo.train: {groups: 16, lr: 1e-3}
      ppo-turn.train: {groups: 16, lr: 1e-3}
      reinforce-pp.train: {groups: 16, lr: 1e-3}
      reinforce-pp-baseline.train: {groups: 16, lr: 1e-3}
      dr-grpo.train: {groups: 16, lr: 1e-3}
      flow-grpo.train: {groups: 4, lr: 1e-3}
      holderpo.train: {groups: 16, lr: 1e-3}
      gmpo.train: {groups: 16, lr: 1e-3}
      grpo-tis.train: {groups: 16, lr: 1e-3}
      grpo-decoupled.train: {groups: 16, lr: 1e-3}
      arpo-replay.train: {groups: 4, lr: 3e-4}
      seeupo.train: {groups: 16, lr: 3e-4}
