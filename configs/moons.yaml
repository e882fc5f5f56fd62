# Two interlocking half circles, which no straight line separates.
data:
  source: moons
  samples: 600
  noise: 0.15
  test: 0.2  # the share of rows kept for the final score

model:  # leave `hidden` out for the tuned default
  hidden:
    - {units: 16, activator: tanh}

training:
  learning_rate: 2e-2
  epochs: 200

seed: 0
