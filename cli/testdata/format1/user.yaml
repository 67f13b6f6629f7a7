extends: sokoban-tiny
env: {draws: 400, max_turns: 4}
engine.tiny: {width: 16, ffn: 16, layers: 1}
clone: {steps: 40, episodes: 60, batch: 8, lr: 2e-2, warmup: 5}
train: {iterations: 2, groups: 2, group_size: 4}
eval: {tasks: 10, every: 2}
checkpoint.every: 2
episodes.every: 2
