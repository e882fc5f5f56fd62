import copy
import pickle

import numpy as np
import pytest

from minnet import (
    ACTIVATORS,
    AbsoluteError,
    Dense,
    Dropout,
    Huber,
    Identity,
    InputError,
    Network,
    ReLU,
    Scale,
    Sigmoid,
    Softmax,
    Tanh,
    train,
)


def assert_matches_central_differences(net, x, y, noise=0):
    analytic = net.gradients(x, y, noise)[1].flat
    for i, start in enumerate(net.flat.copy()):
        losses = []
        for value in (start + 1e-6, start - 1e-6, start):
            net.flat[i] = value
            losses.append(net.gradients(x, y, noise)[0])
        assert analytic[i] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-7)


@pytest.mark.parametrize("name", ACTIVATORS)
@pytest.mark.parametrize("output", ["sigmoid", "softmax", "itself"])
def test_every_activator_in_every_place(name, output):
    rng = np.random.default_rng(0)
    last = Dense(1 if output == "sigmoid" else 3, ACTIVATORS.get(output, ACTIVATORS[name])())
    loss = "squared_error" if output == "itself" else None
    net = Network(3, [Dense(4, ACTIVATORS[name]()), last], loss=loss, dtype="float64")
    net.biases[1] = 0.1  # off the kinks
    assert_matches_central_differences(net, rng.normal(size=(5, 3)), [0, 1, 1, 0, 1])


@pytest.mark.parametrize("seed", range(15))
def test_random_stacks_of_layers(seed):
    rng = np.random.default_rng(seed)
    activators = list(ACTIVATORS.values())
    layers = [
        [Dense(rng.integers(2, 5), rng.choice(activators)()), Dropout(0.3), Scale()][kind]
        for kind in rng.integers(0, 3, 4)
    ]
    net = Network(3, [*layers, Dense(3, Softmax())], dtype="float64")
    net.flat[:] = rng.normal(size=net.flat.size)
    y = rng.dirichlet(np.ones(3), 4)
    assert_matches_central_differences(net, rng.normal(size=(4, 3)), y, noise=seed + 1)


@pytest.mark.parametrize("loss", [AbsoluteError(), Huber(0.7)], ids=repr)
def test_losses_that_resist_outliers(loss):
    net = Network(3, [Dense(4, Tanh()), Dense(3)], loss=loss, dtype="float64")
    assert_matches_central_differences(net, *np.random.default_rng(0).normal(size=(2, 9, 3)))


def passthrough(dtype="float32"):
    net = Network(1, [Dense(1, Sigmoid())], dtype=dtype)
    net.weights[0] = [[1.0]]
    return net


def test_a_confident_mistake_costs_its_logit():
    assert passthrough().gradients([[25.0]], [0])[0] == 25.0


@pytest.mark.parametrize("y", [[1, 0, 1], [[1], [0], [1]], [True, False, True]])
def test_labels_do_not_broadcast_against_outputs(y):
    p = np.array([[0.9], [0.2], [0.7]])
    assert passthrough().gradients(np.log(p / (1 - p)), y)[0] == pytest.approx(0.2284, abs=1e-4)


def test_every_gradient_is_taken_before_any_update_and_is_repeatable():
    net = Network(1, [Dense(1, Identity()), Dense(1, Identity())], loss="squared_error")
    net.weights[0][:], net.weights[1][:] = 0.5, 3
    first, second = (net.gradients([[2]], [[1]])[1] for _ in range(2))
    assert first.weights[0] == second.weights[0] == 12
    assert not np.shares_memory(first.flat, second.flat)


def test_impossible_outputs_are_refused_with_the_fix():
    with pytest.raises(InputError, match="Sigmoid"):
        Network(2, [Dense(1, Softmax())])
    with pytest.raises(InputError, match=r"Dense\(3, Softmax"):
        train(Network(1, [Dense(2, Softmax())]), [[0], [1], [2]], [0, 1, 2])
    with pytest.raises(InputError, match="limit"):
        Network(100_000, [Dense(100_000)])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_copy_trains_the_weights_that_it_uses(clone):
    net, x = Network(2, [Dense(3, Tanh()), Dense(1, Sigmoid())]), np.eye(2)
    before, twin = net(x), clone(net)
    train(twin, x, [0, 1], epochs=3)
    assert not np.allclose(twin(x), before)
    np.testing.assert_array_equal(net(x), before)


def test_dropout_drops_its_share_independently_and_only_in_training():
    x, empty = np.ones((300, 300), np.float32), np.zeros(0)
    first, second = (Dropout(0.3).forward(x, empty, empty, noise) for noise in (1, 2))
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert (first == 0).mean() == pytest.approx(0.3, abs=0.01)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.02
    assert Dropout(0.3).forward(x, empty, empty, 0) is x


@pytest.mark.parametrize(
    ("layer", "variance"),
    [
        (Dense(100, ReLU()), 2 / 300),
        (Dense(100, Tanh()), 2 / 400),
        (Dense(100, init="lecun"), 1 / 300),
    ],
)
def test_starting_weights_suit_the_activator(layer, variance):
    assert Network(300, [layer]).weights[0].var() == pytest.approx(variance, rel=0.03)
