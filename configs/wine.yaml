# 178 wines, 13 chemical measurements on very different scales, 3 growers. Scaling is automatic.
data:
  source: wine
  test: 0.2  # the share of rows kept for the final score

model:  # leave `hidden` out for the tuned default
  hidden:
    - {units: 32, activator: tanh}

training:
  learning_rate: 1e-2
  batch_size: 16
  l2: 1e-2  # few rows, so keep the weights small
  epochs: 100

seed: 0
