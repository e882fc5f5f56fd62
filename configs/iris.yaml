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
  patience: 30  # stop after this many epochs with no better validation loss
  engine: auto  # a job this small stays on NumPy

seed: 0
