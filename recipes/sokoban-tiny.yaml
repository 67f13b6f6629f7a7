about: a model of 93k parameters learns 6x6 Sokoban in minutes
model: tiny
method: sampo

env:
  name: sokoban
  prompt: compact
  history: 0
  max_turns: 15

rollout:
  max_tokens: 16 # the expert's replies take 13
  temperature: 1.1 # the clone is very sure of itself, and would explore too little at 1

# Correct solutions, but only of levels that take one or two moves: longer plans are left for RL to find.
clone:
  steps: 350
  episodes: 2000
  max_turns: 2
  batch: 32
  lr: 3.0e-3
  warmup: 20
  decay: 0.4

train:
  iterations: 560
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
  # Late in the run one group in seven is informative. A batch topped up with the others learns much more slowly.
  all: {kl_coef: 0.001, max_rounds: 8}
  # The mean over a short reply moves further than the mean over a long one.
  gspo: {eps_low: 0.03, eps_high: 0.03}
  sampo: {eps_low: 0.03, eps_high: 0.03}
  trail.train: {optimizer: muon, lr: 1.0e-2, groups: 32, group_size: 2, minibatches: 2, passes: 1}
  graphgpo: {graph_gamma: 0.8}

eval:
  tasks: 0
  every: 80

checkpoint:
  every: 40
episodes:
  every: 40

# What the study methods chose on valid, at 2M tokens. Only under a budget of tokens is a smaller batch not a shorter run.
when:
  token_budget:
    train.passes: 1
    methods:
      all: {kl_coef: 0, entropy_coef: 0}
      grpo.train: {groups: 32, lr: 5e-4}
      grpo-st.train: {groups: 16, lr: 2e-4}
      grpo-sm.train: {groups: 32, lr: 5e-4}
      sapo.train: {groups: 32, lr: 2e-4}
      sapo-sm.train: {groups: 32, lr: 2e-4}
      cispo.train: {groups: 16, lr: 2e-4}
      cispo-sm.train: {groups: 32, lr: 5e-4}
      gspo.train: {groups: 32, lr: 5e-4}
      gigpo.train: {groups: 16, lr: 5e-4}
      empg.train: {groups: 32, lr: 5e-4}
      dapo-grpo.train: {groups: 8, lr: 4e-4}
      dapo-gigpo.train: {groups: 4, lr: 4e-4}
      sampo.train: {groups: 4, lr: 2e-4}
      rloo.train: {groups: 32, lr: 2e-4}
      ppo.train: {groups: 16, lr: 2e-4}
      starpo-s.train: {groups: 32, lr: 2e-4}
      arpo.train: {groups: 32, lr: 5e-4}
      aepo.train: {groups: 16, lr: 2e-4}
      tree-grpo.train: {groups: 32, lr: 5e-4}
      infopo.train: {groups: 32, lr: 5e-4}
      hgpo.train: {groups: 16, lr: 2e-4}
      graphgpo.train: {groups: 16, lr: 5e-4}
      ppo-turn.train: {groups: 32, lr: 2e-4}
      reinforce-pp.train: {groups: 32, lr: 5e-4}
      reinforce-pp-baseline.train: {groups: 16, lr: 2e-4}
      dr-grpo.train: {groups: 16, lr: 2e-4}
      flow-grpo.train: {groups: 32, lr: 5e-4}
      holderpo.train: {groups: 16, lr: 2e-4}
      gmpo.train: {groups: 16, lr: 2e-4}
      grpo-tis.train: {groups: 32, lr: 5e-4}
      grpo-decoupled.train: {groups: 16, lr: 2e-4}
      arpo-replay.train: {groups: 32, lr: 5e-4}
      seeupo.train: {groups: 32, lr: 4e-5}
