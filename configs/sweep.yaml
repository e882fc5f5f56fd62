# Is tanh really better than ReLU here, or was it the seed? Ask with: minnet sweep sweep
data:
  source: moons
  noise: 0.25
  test: 0.2  # these rows take no part in the choice, and are scored once, for the winner

model:
  hidden:
    - {units: 16, activator: relu}

training:
  epochs: 60

sweep:
  grid:  # every combination is a trial; the keys are those of --set
    model.hidden.0.activator: [relu, tanh]
    training.learning_rate: [0.001, 0.01, 0.1]
  # For a random search, in place of the grid or on top of it:
  # random:
  #   training.l2: {low: 1e-6, high: 1e-2, log: true}
  #   model.hidden.0.units: {low: 4, high: 64, log: true, integer: true}
  # draws: 20
  folds: 5  # every trial gets the same folds, and each fold has a seed of its own
  repeats: 1  # more repeats tell smaller differences from noise
  metric: log_loss  # or accuracy, balanced_accuracy, roc_auc

seed: 0
