# 1,797 handwritten digits of 8 by 8 pixels, in 10 classes.
data:
  source: digits
  test: 0.2  # the share of rows kept for the final score

model:  # leave `hidden` out for the tuned default
  hidden:
    - {units: 128, activator: relu, dropout: 0.1}
  scaling: range  # pixels go to 0..1; standard scaling would blow up the nearly blank ones

training:
  optimizer: adamw
  learning_rate: 1e-2
  schedule: warmup_cosine  # the rate rises briefly, then falls to zero
  label_smoothing: 0.05
  epochs: 60

seed: 0
