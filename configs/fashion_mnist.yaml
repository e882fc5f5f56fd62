# 70,000 pictures of clothes, 28 by 28 pixels, in 10 classes: one plain network on raw pixels.
# Make the two files first, in a clone: python scripts/make_fashion_mnist.py
data:
  source: ../data/fashion_mnist_train.npz
  test: ../data/fashion_mnist_test.npz
  validation: 0.02

model:
  hidden:
    - {units: 384, activator: relu, dropout: 0.1}
    - {units: 128, activator: relu}

training:
  optimizer: adamw
  learning_rate: 2e-3
  weight_decay: 0.1
  label_smoothing: 0.05
  schedule: warmup_cosine
  batch_size: 256
  epochs: 20
  patience: 0  # the schedule ends at a rate of zero, so the last weights are the ones to keep

seed: 0
