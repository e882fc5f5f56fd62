# 569 tumours, 30 measurements, benign or malignant. Two classes get one sigmoid output.
data:
  source: breast_cancer
  test: 0.2  # the share of rows kept for the final score

model:  # leave `hidden` out for the tuned default
  hidden:
    - {units: 32, activator: tanh}

training:
  learning_rate: 3e-3
  l2: 3e-3  # keeps the weights small
  epochs: 100

seed: 0
