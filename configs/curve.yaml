# One input and one amount: y = sin 2x + x/2, with noise. Each tanh unit is one soft step, and
# the run's curve.png shows how the steps add up to the curve.
data:
  source: curve
  samples: 400
  noise: 0.15
  test: 0.2  # the share of rows kept for the final score
  validation: 0.2  # these rows tell how wide the intervals must be

model:  # try fewer units, or relu
  hidden:
    - {units: 8, activator: tanh}

training:
  learning_rate: 5e-2
  batch_size: 16
  schedule: warmup_cosine
  epochs: 500
  patience: 0

seed: 0
