about: what train runs by default; a tiny model learns 6x6 Sokoban with trail and Muon, in about a minute
extends: sokoban-tiny
method: trail

# A third layer learns longer plans, and a narrower feed-forward pays for most of it.
engine.tiny: {layers: 3, ffn: 64}

train.tokens: 3700000

methods:
  trail:
    rehearse: 96
    train: {optimizer: muon, lr: 2.0e-2, groups: 16, minibatches: 1, passes: 1}

eval.times: 5
checkpoint.every: 200
episodes.every: 100
