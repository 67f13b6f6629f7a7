about: every method on the tiny tasks, at equal tokens, tuned on valid and scored on test

methods: [
  grpo, grpo-st, grpo-sm, sapo, sapo-sm, cispo, cispo-sm, gspo, gigpo, empg, dapo-grpo, dapo-gigpo, sampo, rloo, ppo,
  starpo-s, opd, tcod-f2b, tcod-b2f, arpo, aepo, tree-grpo, igpo, a2tgpo, infopo, hgpo, graphgpo, ppo-turn, reinforce-pp,
  reinforce-pp-baseline, dr-grpo, flow-grpo, holderpo, gmpo, grpo-tis, grpo-decoupled, arpo-replay, seeupo, trail,
]
seeds: [100, 101, 102]
baseline: {method: grpo, without: null}

set:
  train: {passes: 1, optimizer: adamw}
  eval: {split: test, tasks: 0, times: 4}
  checkpoint.every: 0
  episodes.every: 0

tune: {split: valid}

parts:
  - tasks: [sokoban-tiny]
    seeds: &five [100, 101, 102, 103, 104]
    set:
      train: {tokens: 2000000, minibatches: 4}
      methods.trail.train: {minibatches: 2, group_size: 4}
      # Without these two terms a turn with no advantage is not computed, which halves the time.
      methods.all: &bare {kl_coef: 0, entropy_coef: 0}
    tune:
      grid: {train.groups: [16, 32], train.lr: [2e-4, 5e-4]}
      methods:
        # A filter plays up to eight rounds for a batch.
        dapo-grpo: &filtered {train.groups: [4, 8], train.lr: [2e-4, 4e-4]}
        dapo-gigpo: *filtered
        sampo: *filtered
        # It takes a step for each turn number, and falls to 0 at the rates above.
        seeupo: {train.groups: [32, 64], train.lr: [1e-5, 4e-5]}
        # Rehearsal bears a higher rate.
        trail: &rehearsed {train.groups: [8, 16], train.lr: [1e-3, 3e-3]}

  - tasks: [alfworld-tiny]
    set: {train.tokens: 600000, methods.all: *bare, eval.times: 2}
    tune:
      grid: {train.groups: [4, 16], train.lr: [1.5e-4, 5e-4]}
      methods: {trail: *rehearsed}

  - tasks: [webshop-tiny]
    set: {train.tokens: 200000, methods: {all: *bare, trail.train: {minibatches: 2, group_size: 8}}, eval.times: 2}
    tune:
      grid: {train.groups: [4, 16], train.lr: [3e-4, 1e-3]}
      methods: {trail: *rehearsed}

  - tasks: [search-tiny]
    set: {train.tokens: 100000, methods.all: *bare, eval.times: 1}
    tune:
      grid: {train.groups: [8, 32], train.lr: [3e-4, 1e-3]}
      methods: {trail: *rehearsed}

  - tasks: [math-tiny]
    set: {train.tokens: 50000, methods.all: *bare, eval: {tasks: 300, times: 1}}
    tune:
      grid: {train.groups: [8, 24], train.lr: [5e-4, 1.5e-3]}
      methods: {trail: *rehearsed}

  # The rest is for the paper's findings on its testbed, and fixes the settings that they are about.
  # The size of an update stays the same while a rollout grows 16-fold.
  - tasks: [sokoban-tiny]
    methods: [grpo, sampo]
    seeds: *five
    tune: false
    set: &testbed {train: {tokens: 2000000, lr: 4e-4}, methods.all: &usual {kl_coef: 0.001, entropy_coef: 0.001}}
    vary:
      staleness:
        low: &low {train: {groups: 32, minibatches: 4}}
        high: {train: {groups: 512, minibatches: 64}}

  - tasks: [sokoban-tiny]
    methods: [grpo]
    seeds: *five
    tune: false
    set: *testbed
    vary:
      staleness: {low: *low}
      without:
        cloning: {clone.steps: 0}
        penalty: {dials.invalid_penalty: 0}
        kl: {dials.kl_coef: 0}

  - tasks: [sokoban-collapse]
    methods: [sapo, sapo-sm, cispo, cispo-sm, gspo, sampo]
    seeds: *five
    tune: false
    set: {train: {tokens: 600000, passes: 4}, eval: {tasks: 1000, times: 8}, methods.all: *usual}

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
    where: &stale {task: sokoban-collapse}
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
      - {of: cispo-sm, minus: cispo, margin: 0.01}
      - {of: sapo-sm, minus: sapo, margin: 0.01}

  - claim: (d) Step-level advantages help
    where: &tuned {staleness: null, task: [sokoban-tiny, alfworld-tiny, webshop-tiny]}
    of: gigpo
    minus: grpo
    margin: 0.01
    contrasts: &each
      - where: {task: sokoban-tiny}
      - where: {task: alfworld-tiny}
      - where: {task: webshop-tiny}

  - claim: (e) Filtering helps GiGPO more than GRPO
    where: *tuned
    of: [dapo-gigpo, grpo]
    minus: [gigpo, dapo-grpo]
    margin: 0.01
    contrasts: *each

  - claim: (f) Aggregation matters
    where: *tuned
    of: grpo-st
    minus: grpo
    unlike: 0
    margin: 0.01
    contrasts: *each

  - claim: (g) Staleness hurts
    where: {task: sokoban-tiny, without: null}
    of: {staleness: low}
    minus: {staleness: high}
    margin: 0.01
    contrasts:
      - where: {method: grpo}
      - where: {method: sampo}

  - claim: (h) SAMPO is the best of the paper's methods, over Sokoban, ALFWorld and WebShop
    where: *tuned
    of: sampo
    contrasts: [
      {minus: grpo}, {minus: grpo-st}, {minus: grpo-sm}, {minus: sapo}, {minus: sapo-sm}, {minus: cispo}, {minus: cispo-sm},
      {minus: gspo}, {minus: gigpo}, {minus: empg}, {minus: dapo-grpo}, {minus: dapo-gigpo},
    ]
