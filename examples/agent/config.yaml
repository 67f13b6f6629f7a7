# In this folder: python tickets.py && arlarena train config.yaml
about: a tiny model learns to route tickets, as the agent in agent.py
model: tiny
method: grpo

env:
  name: agent
  command: python agent.py
  workers: 2
  data: tickets.jsonl
  max_turns: 2

rollout:
  max_tokens: 2 # a desk and the end token
  temperature: 1.4

# Four demonstrations teach the desks' names. They show 4 of the 12 subjects, and RL must find the rest.
clone: {data: demos.jsonl, steps: 15, lr: 3.0e-3}

train: {iterations: 22, groups: 24, group_size: 4, minibatches: 3, passes: 2, lr: 1.0e-3, decay: 0.5}

eval: {tasks: 0, every: 0}
