about: three ways to clip, on tiny Sokoban with 128 stale updates a rollout
tasks: [sokoban-collapse]
methods: [grpo, cispo, cispo-sm, sampo]
seeds: 3
set:
  train.iterations: 24
  eval: {tasks: 1000, every: 4}
  checkpoint.every: 4

findings:
  - claim: Tolerant clipping loses over half of its best success
    of: cispo
    measure: fall
    above: 0.5
  - claim: Masking negative, low-ratio sequences helps it
    of: cispo-sm
    minus: cispo
  - claim: SAMPO beats GRPO
    of: sampo
    minus: grpo
