# Noisy points at the corners of a square, labelled by exclusive or. It takes a hidden layer.
data:
  source: xor
  samples: 600
  noise: 0.1
  test: 0.2  # the share of rows kept for the final score

model:  # leave `hidden` out for the tuned default
  hidden:
    - {units: 4, activator: tanh}

training:
  learning_rate: 3e-2
  epochs: 100

seed: 0
