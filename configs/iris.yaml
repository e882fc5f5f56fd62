# Fisher's irises: 150 flowers, 4 measurements, 3 species. Three classes get a softmax output.
data:
  source: iris
  test: 0.2  # the share of rows kept for the final score

model:  # leave `hidden` out for the tuned default
  hidden:
    - {units: 16, activator: tanh}

training:
  optimizer: adam
  learning_rate: 1e-2
  batch_size: 16
  epochs: 200
  schedule: warmup_cosine  # the rate rises briefly, then falls to zero
  l2: 3e-3  # keeps the weights small
  patience: 0  # run every epoch; 30 would stop after 30 with no better validation loss
  engine: auto  # a job this small stays on NumPy

seed: 0
