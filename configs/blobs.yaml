# Three clouds that straight lines separate, so no hidden layer is needed: softmax regression.
data:
  source: blobs
  samples: 600
  noise: 0.2
  test: 0.2  # the share of rows kept for the final score

model:  # leave `hidden` out for the tuned default
  hidden:
    []

training:
  optimizer: sgd
  learning_rate: 0.1
  momentum: 0.9
  epochs: 100

seed: 0
