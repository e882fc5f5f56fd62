"""What a user would run in minnet's place. scripts/benchmark.py times each as a whole process."""

import sys
from itertools import pairwise

FASHION_GOAL, WIDTHS, BATCH, RATE = 0.8833, (784, 256, 128, 10), 128, 1e-3


def iris():
    """The network of configs/iris.yaml, and the same two plots."""
    import matplotlib.pyplot as plt
    from sklearn import datasets, metrics, model_selection, neural_network, preprocessing

    x, y = datasets.load_iris(return_X_y=True)
    x, test_x, y, test_y = model_selection.train_test_split(x, y, test_size=0.2, stratify=y)
    scaler = preprocessing.StandardScaler().fit(x)
    model = neural_network.MLPClassifier(
        16, "tanh", batch_size=16, learning_rate_init=0.01, max_iter=200, n_iter_no_change=200
    ).fit(scaler.transform(x), y)
    guesses = model.predict(scaler.transform(test_x))
    print(metrics.classification_report(test_y, guesses))
    plt.figure(figsize=(8, 4.5), layout="constrained").gca().plot(model.loss_curve_)
    plt.savefig("loss.png", dpi=150)
    metrics.ConfusionMatrixDisplay.from_predictions(test_y, guesses)
    plt.savefig("confusion.png", dpi=150)


def predict():
    import joblib
    import pandas as pd

    model = joblib.load("model.joblib")
    probabilities = model.predict_proba(pd.read_csv("rows.csv").to_numpy())
    out = pd.DataFrame(probabilities, columns=model.classes_)
    out.insert(0, "prediction", model.classes_[probabilities.argmax(1)])
    out.to_csv("out.csv", index=False)


def fashion(folder, library):
    """Adam at 1e-3 on batches of 128, until an epoch ends at the goal."""
    import numpy as np

    def read(part):
        file = np.load(f"{folder}/fashion_mnist_{part}.npz")
        return file["x"] / np.float32(255), np.unique(file["y"], return_inverse=True)[1]

    test_x, test_y = read("test")
    epochs = globals()[f"epochs_of_{library}"](*read("train"), test_x, np)
    for epoch, outputs in zip(range(1, 51), epochs, strict=False):
        if (accuracy := np.mean(np.asarray(outputs).argmax(1) == test_y)) >= FASHION_GOAL:
            return print(f"accuracy {accuracy:.4f} after {epoch} epochs")


def epochs_of_minnet(x, y, test_x, np):
    from minnet import Dense, Network, ReLU, Softmax, TrainingState, train

    net = Network(784, [*(Dense(units, ReLU()) for units in WIDTHS[1:-1]), Dense(10, Softmax())])
    state = TrainingState()
    while True:
        epochs = state.history.epochs + 1
        train(net, x, y, batch_size=BATCH, epochs=epochs, state=state, engine="compiled")
        yield net(test_x)


def epochs_of_torch(x, y, test_x, np):
    import torch

    torch.manual_seed(0)
    x, y, test_x = map(torch.from_numpy, (x, y, test_x))
    layers = [
        part for pair in pairwise(WIDTHS) for part in (torch.nn.Linear(*pair), torch.nn.ReLU())
    ]
    net = torch.nn.Sequential(*layers[:-1])
    optimizer = torch.optim.Adam(net.parameters(), RATE, fused=True)
    while True:
        for rows in torch.randperm(len(x)).split(BATCH):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(net(x[rows]), y[rows]).backward()
            optimizer.step()
        yield net(test_x).detach()


def epochs_of_jax(x, y, test_x, np):
    import jax
    import optax

    rng, optimizer = np.random.default_rng(0), optax.adam(RATE)
    x, y, test_x = map(jax.device_put, (x, y, test_x))

    @jax.jit
    def forward(parameters, a):
        for W, b in parameters[:-1]:
            a = jax.nn.relu(a @ W + b)
        return a @ parameters[-1][0] + parameters[-1][1]

    @jax.jit
    def epoch(carry, x, y, batches):
        def step(carry, rows):
            def loss(parameters):
                z = forward(parameters, x[rows])
                return optax.softmax_cross_entropy_with_integer_labels(z, y[rows]).mean()

            updates, state = optimizer.update(jax.grad(loss)(carry[0]), carry[1])
            return (optax.apply_updates(carry[0], updates), state), None

        return jax.lax.scan(step, carry, batches)[0]

    parameters = [
        (rng.normal(0, (2 / a) ** 0.5, (a, b)).astype(np.float32), np.zeros(b, np.float32))
        for a, b in pairwise(WIDTHS)
    ]
    carry = parameters, optimizer.init(parameters)
    while True:
        order = rng.permutation(len(x))[: len(x) // BATCH * BATCH]
        carry = epoch(carry, x, y, order.reshape(-1, BATCH))
        yield forward(carry[0], test_x)


if __name__ == "__main__":
    {"iris": iris, "predict": predict, "fashion": fashion}[sys.argv[1]](*sys.argv[2:])
