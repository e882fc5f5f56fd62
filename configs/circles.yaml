# One ring inside another.
data:
  source: circles
  samples: 600
  noise: 0.08
  test: 0.2  # the share of rows kept for the final score

model:  # leave `hidden` out for the tuned default
  hidden:
    - {units: 8, activator: relu}

training:
  learning_rate: 2e-2
  epochs: 200

seed: 0
