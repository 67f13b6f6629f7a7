# arlarena study examples/study/guard.yaml
about: the guard, on twelve runs that collapse and ten that improve
set: {guard: recover} # add guard=warn to the command to see them without it

# The guard's thresholds were set on seeds 0 to 2, so none of those is used.
parts:
  - tasks: [sokoban-collapse]
    methods: [cispo, sapo]
    seeds: [10, 11, 12]

  - tasks: [sokoban-collapse]
    methods: [grpo, gigpo, empg]
    seeds: [13, 14]
    set:
      train.lr: 1.0e-3

  - tasks: [sokoban-collapse]
    methods: [sampo]
    seeds: [20, 21]

  - tasks: [sokoban-tiny]
    methods: [grpo, rloo, gspo, cispo, sapo, gigpo, empg, sampo]
    seeds: [22]
    set:
      train.iterations: 80
