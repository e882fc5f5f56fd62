# The numbers of Matt Mazur's "A Step by Step Backpropagation Example".
# Walk through it with: minnet explain whiteboard
data:  # inline rows are neither scaled nor split
  x: [[0.05, 0.10]]
  y: [[0.01, 0.99]]  # target outputs; a list of labels works too

model:
  hidden:  # weights have one row per input and one column per unit
    - {units: 2, activator: sigmoid, weights: [[0.15, 0.25], [0.20, 0.30]], biases: [0.35, 0.35]}
  output: {units: 2, activator: sigmoid, weights: [[0.40, 0.50], [0.45, 0.55]], biases: [0.60, 0.60]}
  loss: squared_error

training:
  optimizer: sgd
  learning_rate: 0.5
