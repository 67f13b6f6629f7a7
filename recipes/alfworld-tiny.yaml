about: a tiny model learns household chores in small starter rooms, in about a minute
model: tiny
method: sampo

env:
  name: alfworld
  prompt: compact
  history: 0
  max_turns: 15
  games: 2000
  room_size: 6

rollout:
  max_tokens: 10 # the expert's replies take up to 7

# Correct demonstrations, but only of games that the expert wins in six turns. They hardly ever search on after a miss,
# and seldom fetch a second object: that is left for RL to find.
clone:
  steps: 600
  episodes: 2000
  max_turns: 6
  batch: 32
  lr: 3.0e-3
  warmup: 20
  decay: 0.4

train:
  iterations: 160
  groups: 16
  group_size: 4
  minibatches: 4
  shuffle: true
  lr: 4.0e-4
  warmup: 8
  decay: 0.5
  beta2: 0.99

methods:
  all: {kl_coef: 0.001, max_rounds: 4}
  # The mean over a short reply moves further than the mean over a long one.
  gspo: {eps_low: 0.03, eps_high: 0.03}
  sampo: {eps_low: 0.03, eps_high: 0.03}
  trail.train: {optimizer: muon, lr: 2.0e-3, groups: 8, minibatches: 2, passes: 1}

eval:
  tasks: 0
  every: 40

checkpoint:
  every: 20
episodes:
  every: 20

# What the study methods chose on valid, at 0.6M tokens. Only under a budget of tokens is a smaller batch not a shorter run.
when:
  token_budget:
    train.passes: 1
    methods:
      all: {kl_coef: 0, entropy_coef: 0}
      grpo.train: {groups: 4, lr: 1.5e-4}
      grpo-st.train: {groups: 4, lr: 1.5e-4}
      grpo-sm.train: {groups: 4, lr: 1.5e-4}
      sapo.train: {groups: 16, lr: 1.5e-4}
      sapo-sm.train: {groups: 4, lr: 1.5e-4}
      cispo.train: {groups: 4, lr: 1.5e-4}
      cispo-sm.train: {groups: 16, lr: 1.5e-4}
      gspo.train: {groups: 16, lr: 5e-4}
      gigpo.train: {groups: 4, lr: 1.5e-4}
      empg.train: {groups: 4, lr: 1.5e-4}
      dapo-grpo.train: {groups: 4, lr: 1.5e-4}
      dapo-gigpo.train: {groups: 4, lr: 5e-4}
      sampo.train: {groups: 4, lr: 5e-4}
      rloo.train: {groups: 4, lr: 1.5e-4}
      ppo.train: {groups: 16, lr: 5e-4}
      starpo-s.train: {groups: 16, lr: 1.5e-4}
      arpo.train: {groups: 4, lr: 1.5e-4}
      aepo.train: {groups: 16, lr: 1.5e-4}
      tree-grpo.train: {groups: 16, lr: 1.5e-4}
      infopo.train: {groups: 16, lr: 5e-4}
      hgpo.train: {groups: 4, lr: 1.5e-4}
      graphgpo.train: {groups: 4, lr: 5e-4}
      ppo-turn.train: {groups: 4, lr: 1.5e-4}
      reinforce-pp.train: {groups: 16, lr: 5e-4}
      reinforce-pp-baseline.train: {groups: 4, lr: 1.5e-4}
      dr-grpo.train: {groups: 4, lr: 1.5e-4}
      flow-grpo.train: {groups: 4, lr: 1.5e-4}
      holderpo.train: {groups: 4, lr: 1.5e-4}
      gmpo.train: {groups: 4, lr: 1.5e-4}
      grpo-tis.train: {groups: 4, lr: 1.5e-4}
      grpo-decoupled.train: {groups: 4, lr: 1.5e-4}
      arpo-replay.train: {groups: 16, lr: 5e-4}
      seeupo.train: {groups: 16, lr: 1.5e-4}
