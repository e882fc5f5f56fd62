# 442 patients, 10 measurements, and how far the disease had gone a year later. That is an amount,
# so the output is one identity unit, the loss is squared error, and predictions have intervals.
data:
  source: diabetes
  test: 0.2  # the share of rows kept for the final score

model:  # leave `hidden` out for the tuned default
  hidden:
    - {units: 16, activator: tanh}
  loss: squared_error  # or huber, absolute_error

training:
  learning_rate: 3e-3
  l2: 3e-2  # the table is small and noisy, so the weights are kept small
  epochs: 200

seed: 0
