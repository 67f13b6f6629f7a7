# arlarena study examples/study/shop.yaml
about: trail with half of GraphGPO's tokens on tiny WebShop, where one seed is too few to tune on
seeds: [300, 301, 302, 303, 304]
baseline: graphgpo

set:
  eval: {split: test, tasks: 0, times: 2}
  train.minibatches: 4
  checkpoint.every: 0
  episodes.every: 0

tune:
  split: valid
  seeds: 4
  grid:
    step:
      eights: {train: {optimizer: muon, lr: 1.5e-3, groups: 16, group_size: 8}}
      fours: {train: {optimizer: adamw, lr: 1e-3, groups: 32, group_size: 4}}
      pairs: {train: {optimizer: adamw, lr: 2e-3, groups: 64, group_size: 2}}

parts:
  - {tasks: [webshop-tiny], methods: [graphgpo], set: {train.tokens: 600000}}
  - {tasks: [webshop-tiny], methods: [trail], set: {train.tokens: 300000}}
