about: the findings of ARLArena (arXiv 2602.21534), on the tiny tasks

# Staleness is varied as in the paper: the size of an update is fixed, and a rollout grows 16-fold. Both levels take
# 2,560 updates on 10,240 groups, and are evaluated after the same updates.
parts:
  - tasks: [sokoban-tiny]
    methods: [grpo, grpo-st, grpo-sm, sapo, sapo-sm, cispo, cispo-sm, gspo, gigpo, empg, dapo-grpo, dapo-gigpo, sampo]
    seeds: 5
    vary:
      staleness:
        low: &low
          train: {iterations: 320, groups: 32, minibatches: 4, passes: 2}
          eval: {tasks: 1000, every: 32}
          episodes.every: 160
        high:
          train: {iterations: 20, groups: 512, minibatches: 64, passes: 2}
          eval: {tasks: 1000, every: 2}
          checkpoint.every: 5
          episodes.every: 20

  # The testbed, with one of its three parts switched off.
  - tasks: [sokoban-tiny]
    methods: [grpo]
    seeds: 5
    vary:
      staleness: {low: *low}
      without:
        cloning: {clone.steps: 0}
        penalty: {dials.invalid_penalty: 0}
        kl: {dials.kl_coef: 0}

  - tasks: [alfworld-tiny, webshop-tiny]
    methods: [grpo, gspo, gigpo, sampo]
    seeds: 3
    vary:
      staleness:
        low:
          train: {iterations: 512, minibatches: 4, passes: 2}
          eval.every: 64
          checkpoint.every: 64
          episodes.every: 256

baseline: {method: grpo, without: null}

# A difference in success of less than one point is taken not to matter.
findings:
  - claim: (a) Cloning, the format penalty and the KL term each help
    where: {task: sokoban-tiny, method: grpo, staleness: low}
    of: {without: null}
    margin: 0.01
    contrasts:
      - {name: "grpo, with − without cloning", minus: {without: cloning}}
      - {name: "grpo, with − without the format penalty", minus: {without: penalty}}
      - {name: "grpo, with − without the KL term", minus: {without: kl}}

  - claim: (b) Tolerant clipping collapses, and sequence clipping does not
    where: &stale {task: sokoban-tiny, staleness: high}
    measure: fall
    contrasts:
      - {of: cispo, above: 0.5}
      - {of: sapo, above: 0.5}
      - {of: gspo, below: 0.5}
      - {of: sampo, below: 0.5}

  - claim: (c) Collapse is led by negative-advantage, low-ratio sequences, and masking them rescues it
    where: *stale
    contrasts:
      - {of: cispo, measure: lead}
      - {of: sapo, measure: lead}
      - {of: {method: [cispo, sapo]}, minus: gspo, measure: early/neg_low_frac}
      - {of: cispo-sm, minus: cispo, margin: 0.01}
      - {of: sapo-sm, minus: sapo, margin: 0.01}

  - claim: (d) Step-level advantages help
    where: {without: null}
    of: gigpo
    minus: grpo
    margin: 0.01
    contrasts:
      - where: {task: sokoban-tiny}
      - where: {task: alfworld-tiny}
      - where: {task: webshop-tiny}

  - claim: (e) Filtering helps GiGPO more than GRPO
    name: (dapo-gigpo − gigpo) − (dapo-grpo − grpo) (sokoban-tiny)
    where: &sokoban {task: sokoban-tiny, without: null}
    of: [dapo-gigpo, grpo]
    minus: [gigpo, dapo-grpo]
    margin: 0.01

  - claim: (f) Aggregation matters
    where: *sokoban
    of: grpo-st
    minus: grpo
    unlike: 0
    margin: 0.01

  - claim: (g) Staleness hurts
    where: *sokoban
    of: {staleness: low}
    minus: {staleness: high}
    margin: 0.01
    contrasts:
      - name: low − high staleness, grpo (sokoban-tiny)
        where: {method: grpo}
      - name: low − high staleness, mean of the 13 methods (sokoban-tiny)

  # Against the three methods that run on every task, the mean over tasks; against the others, Sokoban at both levels.
  - claim: (h) SAMPO is best overall
    where: *sokoban
    of: sampo
    contrasts:
      - {minus: grpo, where: &everywhere {task: [sokoban-tiny, alfworld-tiny, webshop-tiny], staleness: low}}
      - {minus: gspo, where: *everywhere}
      - {minus: gigpo, where: *everywhere}
      - {minus: grpo-st}
      - {minus: grpo-sm}
      - {minus: sapo}
      - {minus: sapo-sm}
      - {minus: cispo}
      - {minus: cispo-sm}
      - {minus: empg}
      - {minus: dapo-grpo}
      - {minus: dapo-gigpo}
