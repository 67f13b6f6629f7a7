# arlarena study examples/study/half.yaml
about: trail with half the tokens of its rivals, all as the recipes ship them
methods: [sampo, graphgpo]
seeds: [200, 201, 202, 203, 204]
baseline: sampo

set:
  eval: {split: test, tasks: 0, times: 6}
  checkpoint.every: 0
  episodes.every: 0

parts:
  - {tasks: [sokoban-tiny], set: {train.tokens: 6000000}}
  - {tasks: [sokoban-tiny], methods: [trail], set: {train.tokens: 3000000}}
  - {tasks: [alfworld-tiny], set: {train.tokens: 2000000}}
  - {tasks: [alfworld-tiny], methods: [trail], set: {train.tokens: 1000000}}
  - {tasks: [webshop-tiny], set: {train.tokens: 600000}}
  - {tasks: [webshop-tiny], methods: [trail], set: {train.tokens: 300000}}
