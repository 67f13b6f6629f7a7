about: trail against its rivals with half their tokens, and where its lead comes from

methods: [sampo, gigpo, graphgpo]
seeds: &five [200, 201, 202, 203, 204]
baseline: {method: sampo, without: null, dials.rehearse: null}

set:
  eval: {split: test, tasks: 0, times: 6}
  checkpoint.every: 0
  episodes.every: 0

# Each arm has four trials: AdamW, Muon at two rates, and more tasks in smaller groups. A rival has its batch and its rate for
# AdamW from the study methods, where gigpo came second.
tune: {split: valid}

parts:
  - tasks: [sokoban-tiny]
    set: {train.tokens: 6000000}
    tune:
      grid:
        step: &rival
          adamw: {train.optimizer: adamw}
          low: {train: {optimizer: muon, lr: 5e-4}}
          high: {train: {optimizer: muon, lr: 1.5e-3}}
          pairs: {train: {optimizer: muon, lr: 1e-3, groups: 32, group_size: 2}}
  - tasks: [sokoban-tiny]
    methods: [trail]
    set: {train: {tokens: 3000000, groups: 16, group_size: 4}}
    tune:
      grid:
        step:
          adamw: {train: {optimizer: adamw, lr: 3e-3}}
          low: {train: {optimizer: muon, lr: 1e-2}}
          high: {train: {optimizer: muon, lr: 2e-2}}
          pairs: {train: {optimizer: muon, lr: 1e-2, groups: 32, group_size: 2}}

  - {tasks: [alfworld-tiny], set: {train.tokens: 2000000}, tune: {grid: {step: *rival}}}
  - tasks: [alfworld-tiny]
    methods: [trail]
    set: {train.tokens: 1000000}
    tune:
      grid:
        step:
          adamw: {train: {optimizer: adamw, lr: 2e-3}}
          low: {train: {optimizer: muon, lr: 2e-3}}
          high: {train: {optimizer: muon, lr: 4e-3}}
          pairs: {train: {optimizer: muon, lr: 2.5e-3, groups: 32, group_size: 2}}

  # Here it pays to see many products, so all try smaller groups.
  - tasks: [webshop-tiny]
    set: {train.tokens: 600000}
    tune: &shop
      grid:
        step:
          eights: {train: {optimizer: muon, lr: 1.5e-3, groups: 16, group_size: 8, minibatches: 4}}
          fours: {train: {optimizer: adamw, lr: 1e-3, groups: 32, group_size: 4, minibatches: 4}}
          pairs: {train: {optimizer: adamw, lr: 2e-3, groups: 64, group_size: 2, minibatches: 4}}
          muon-pairs: {train: {optimizer: muon, lr: 2e-3, groups: 64, group_size: 2, minibatches: 4}}
  - {tasks: [webshop-tiny], methods: [trail], set: {train.tokens: 300000}, tune: *shop}

  # Episodes here never meet again once they part. All get what SAMPO spends under the recipe.
  - tasks: [search-tiny]
    methods: [sampo, gigpo, trail]
    seeds: &three [200, 201, 202]
    set: {train.tokens: 1000000}
    tune:
      grid:
        step:
          low: {train: {optimizer: adamw, lr: 3e-4, groups: 16}}
          high: {train: {optimizer: adamw, lr: 1e-3, groups: 16}}
          muon: {train: {optimizer: muon, lr: 1e-3, groups: 16}}
          wide: {train: {optimizer: muon, lr: 1e-3, groups: 64}}
  - tasks: [math-tiny]
    methods: [sampo, gigpo, trail]
    seeds: *three
    tune: false
    set: {train.tokens: 190000, eval: {tasks: 300, times: 1}}

  # The parts, at a smaller budget. Rehearsal changes which rate is best, so the arms that add or remove it are tuned again.
  - tasks: [sokoban-tiny]
    methods: [sampo, trail]
    seeds: *three
    tune: false
    set: &small {train.tokens: 1000000, eval.times: 2, methods.trail.train: {groups: 16, group_size: 4}}
    vary: {budget: &short {1M: {}}}
  - tasks: [sokoban-tiny]
    methods: [trail]
    seeds: *three
    tune: false
    set: *small
    vary:
      budget: *short
      without:
        graph: {dials.trail_graph: false}
        pool: {dials.trail_replays: 0}
        circles: {dials.trail_circles: false}
  - tasks: [sokoban-tiny]
    methods: [trail]
    seeds: *three
    set: *small
    vary: {budget: *short, without: {rehearsal: {dials.rehearse: 0}}}
    tune: &wide
      grid:
        step:
          adamw: {train: {optimizer: adamw, lr: 1e-3}}
          low: {train: {optimizer: muon, lr: 2e-3}}
          high: {train: {optimizer: muon, lr: 6e-3}}
          highest: {train: {optimizer: muon, lr: 1.2e-2}}
  - tasks: [sokoban-tiny]
    methods: [sampo]
    seeds: *three
    set: *small
    vary: {budget: *short, dials.rehearse: [48]}
    tune: *wide

findings:
  - claim: With half the tokens, trail ends above each rival
    of: trail
    contrasts:
      - {minus: sampo, where: &sokoban {task: sokoban-tiny, budget: null}}
      - {minus: gigpo, where: *sokoban}
      - {minus: graphgpo, where: *sokoban}
      - {minus: sampo, where: {task: alfworld-tiny}}
      - {minus: gigpo, where: {task: alfworld-tiny}}
      - {minus: graphgpo, where: {task: alfworld-tiny}}
      - {minus: sampo, where: {task: webshop-tiny}}
      - {minus: gigpo, where: {task: webshop-tiny}}
      - {minus: graphgpo, where: {task: webshop-tiny}}
