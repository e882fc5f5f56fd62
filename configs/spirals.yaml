# Three arms that wind round each other: a job for two hidden layers.
data:
  source: spirals
  samples: 600
  noise: 0.2
  test: 0.2  # the share of rows kept for the final score

model:  # leave `hidden` out for the tuned default
  hidden:
    - {units: 32, activator: relu}
    - {units: 32, activator: relu}

training:
  learning_rate: 1e-2
  epochs: 300

seed: 0
