about: a tiny model learns to turn word problems into Python, and to read the result
model: tiny
method: sampo

env:
  name: math
  prompt: compact
  max_turns: 3
  teach_stories: false # what the stories' wordings mean is left for RL to find

rollout:
  max_tokens: 16 # the expert's replies take at most 13
  max_observation_tokens: 32
  temperature: 1.2 # the clone is sure of its guesses, and would try too few other operations at 1

clone:
  steps: 600
  episodes: 600
  batch: 32
  lr: 3.0e-3
  warmup: 20
  decay: 0.4

train:
  iterations: 48
  groups: 24
  group_size: 8
  minibatches: 2
  passes: 2
  shuffle: true
  lr: 1.0e-3
  warmup: 8
  decay: 0.5
  beta2: 0.99

methods:
  # One round, because the interpreter takes most of the time.
  all: {invalid_penalty: 0, kl_coef: 0.01, max_rounds: 1}
  # The mean over a short reply moves further than the mean over a long one.
  gspo: {eps_low: 0.03, eps_high: 0.03}
  sampo: {eps_low: 0.03, eps_high: 0.03}
  a2tgpo: {eps_low: 0.03, eps_high: 0.03}

eval:
  tasks: 300
  every: 0

checkpoint:
  every: 24
episodes:
  every: 12

# What the study methods chose on valid, at 0.05M tokens. Only under a budget of tokens is a smaller batch not a shorter run.
when:
  token_budget:
    train.passes: 1
    methods:
      all: {kl_coef: 0, entropy_coef: 0}
      grpo.train: {groups: 8, lr: 5e-4}
      grpo-st.train: {groups: 8, lr: 1.5e-3}
      grpo-sm.train: {groups: 24, lr: 5e-4}
      sapo.train: {groups: 8, lr: 5e-4}
      sapo-sm.train: {groups: 8, lr: 5e-4}
      cispo.train: {groups: 8, lr: 5e-4}
      cispo-sm.train: {groups: 8, lr: 5e-4}
      gspo.train: {groups: 8, lr: 5e-4}
      gigpo.train: {groups: 8, lr: 5e-4}
      empg.train: {groups: 8, lr: 1.5e-3}
      dapo-grpo.train: {groups: 8, lr: 5e-4}
      dapo-gigpo.train: {groups: 8, lr: 5e-4}
      sampo.train: {groups: 8, lr: 1.5e-3}
      rloo.train: {groups: 8, lr: 5e-4}
      ppo.train: {groups: 8, lr: 5e-4}
      starpo-s.train: {groups: 24, lr: 1.5e-3}
      arpo.train: {groups: 8, lr: 5e-4}
      aepo.train: {groups: 8, lr: 5e-4}
      tree-grpo.train: {groups: 8, lr: 5e-4}
      igpo.train: {groups: 8, lr: 1.5e-3}
      a2tgpo.train: {groups: 8, lr: 1.5e-3}
      infopo.train: {groups: 24, lr: 5e-4}
      ppo-turn.train: {groups: 8, lr: 5e-4}
      reinforce-pp.train: {groups: 8, lr: 5e-4}
      reinforce-pp-baseline.train: {groups: 24, lr: 1.5e-3}
      dr-grpo.train: {groups: 8, lr: 5e-4}
      flow-grpo.train: {groups: 8, lr: 5e-4}
      holderpo.train: {groups: 8, lr: 5e-4}
      gmpo.train: {groups: 8, lr: 1.5e-3}
      grpo-tis.train: {groups: 8, lr: 5e-4}
      grpo-decoupled.train: {groups: 8, lr: 5e-4}
      arpo-replay.train: {groups: 8, lr: 5e-4}
      seeupo.train: {groups: 8, lr: 5e-4}
      trail.train: {groups: 8, lr: 1e-3}
