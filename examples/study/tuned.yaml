# arlarena study examples/study/tuned.yaml
about: GSPO against GRPO at two group sizes, each after a search of four settings
tasks: [sokoban-tiny]
methods: [grpo, gspo]
seeds: 5

set:
  train.iterations: 160
  eval.every: 20

# Both levels play 128 episodes an iteration.
vary:
  groups:
    small: {train.groups: 32, train.group_size: 4}
    large: {train.groups: 16, train.group_size: 8}

tune:
  grid:
    train.lr: [1e-4, 2e-4, 4e-4, 8e-4]
  methods:
    gspo: # its own grid, of the same size
      train.lr: [2e-4, 4e-4]
      clip:
        narrow: {dials.eps_low: 0.003, dials.eps_high: 0.004}
        wide: {dials.eps_low: 0.03, dials.eps_high: 0.04}

findings:
  - claim: GSPO beats GRPO at both group sizes
    of: gspo
    minus: grpo
    margin: 0.01
    contrasts:
      - where: {groups: small}
      - where: {groups: large}
