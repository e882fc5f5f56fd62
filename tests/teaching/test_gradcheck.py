import json
from pathlib import Path

import numpy as np
import pytest

from minnet import (
    Activator,
    Dense,
    Dropout,
    InputError,
    Layer,
    Loss,
    Network,
    ReLU,
    Scale,
    Sigmoid,
    Softmax,
    Tanh,
    gradcheck,
)
from minnet.config.shipped import example_names
from minnet.nn.activators import ACTIVATORS


def student(slip=None, hidden=Sigmoid):
    """Backprop as a student would write it, apart from minnet's, with one slip."""

    def softmax(z):
        return np.exp(z) / np.exp(z).sum(1, keepdims=True)

    def gradients(weights, biases, x, y):
        inputs, zs = [x], []
        for i, (W, b) in enumerate(zip(weights, biases, strict=True)):
            zs.append(inputs[-1] @ W + (0 if slip == "no bias" else b))
            soft = hidden is Softmax or i == len(weights) - 1
            inputs.append(softmax(zs[-1]) if soft else 1 / (1 + np.exp(-zs[-1])))
        a = inputs[-1]
        delta = {"sign": y - a, "twice": (a - y) * a * (1 - a), "diagonal out": -y * (1 - a)}
        delta = delta.get(slip, a - y) / (1 if slip == "sum" else len(x))
        dWs, dbs = [], []
        for i in reversed(range(len(weights))):
            dWs.insert(0, delta.T @ inputs[i] if slip == "dW.T" else inputs[i].T @ delta)
            dbs.insert(0, delta.sum(0) * (slip != "no db"))
            if i:
                square = weights[i].shape[0] == weights[i].shape[1]
                da = delta @ (weights[i] if slip == "W" and square else weights[i].T)
                a, z = inputs[i], zs[i - 1]
                twice = 1 / (1 + np.exp(-a))
                slopes = {"no slope": 1, "z": z * (1 - z), "a": twice * (1 - twice)}
                delta = da * slopes.get(slip, a * (1 - a)) * (1.001 if slip == "0.1%" else 1)
                if hidden is Softmax and slip != "diagonal":
                    delta = a * (da - (da * a).sum(1, keepdims=True))
        return dWs, dbs

    network = Network(5, [Dense(4, hidden()), Dense(4, hidden()), Dense(3, Softmax())])
    return gradcheck(network, gradients=gradients)


@pytest.mark.parametrize(
    ("slip", "hidden", "layer", "mistake"),
    [
        (None, Sigmoid, None, None),
        (None, Softmax, None, None),
        ("no slope", Sigmoid, 2, "missing activator slope"),
        ("z", Sigmoid, 2, "slope of the wrong quantity"),
        ("a", Sigmoid, 2, "slope of the wrong quantity"),
        ("W", Sigmoid, 1, "transposed weights"),
        ("dW.T", Sigmoid, 3, "transposed weights"),
        ("sum", Sigmoid, 3, "sum for mean"),
        ("sign", Sigmoid, 3, "flipped sign"),
        ("diagonal", Softmax, 2, "softmax treated element-wise"),
        ("diagonal out", Sigmoid, 3, "softmax treated element-wise"),
        ("twice", Sigmoid, 3, "slope applied twice"),
        ("no db", Sigmoid, 3, "forgotten bias"),
        ("no bias", Sigmoid, 3, "forgotten bias"),
        ("0.1%", Sigmoid, 2, "constant factor"),
    ],
)
def test_a_students_function(slip, hidden, layer, mistake):
    check = student(slip, hidden)
    assert (bool(check), check.layer, check.mistake) == (slip is None, layer, mistake)


@pytest.mark.parametrize(
    ("slope", "mistake"),
    [
        (lambda z, a: 1, "missing activator slope"),
        (lambda z, a: 1 - z**2, "slope of the wrong quantity"),
        (lambda z, a: 1 - np.tanh(a) ** 2, "slope of the wrong quantity"),
        (lambda z, a: a**2 - 1, "flipped sign"),
        (lambda z, a: 1.001 * (1 - a**2), "constant factor"),
        (lambda z, a: 1 - 1.001 * a**2, None),
        (lambda z, a: z * np.nan, None),
    ],
)
def test_an_own_activator(slope, mistake):
    class Own(Activator):
        def value(self, z):
            return np.tanh(z)

        def slope(self, z, a):
            return slope(z, a)

    check = gradcheck(Own())
    assert (check.passed, check.layer, check.mistake) == (False, 1, mistake)


def test_own_layers_and_losses():
    class Turned(Dense):
        def backward(self, x, W, b, delta, noise):
            return delta @ W

    class Doubling(Layer):
        def forward(self, x, W, b, noise):
            return 2 * x

        def backward(self, x, W, b, delta, noise):
            return delta

    class Quartic(Loss):
        def value(self, a, y):
            return (a - y) ** 4

        def slope(self, a, y):
            return 4 * (y - a) ** 3

    assert gradcheck(Turned(3, Tanh())).mistake == "transposed weights"
    assert "what layer 2 (Doubling) passes back" in " ".join(repr(gradcheck(Doubling())).split())
    assert gradcheck(Quartic()).mistake == "flipped sign"


@pytest.mark.parametrize("part", [*(f() for f in ACTIVATORS.values()), Dropout(0.3), Scale()])
def test_minnets_own_parts_pass(part):
    assert gradcheck(part)


@pytest.mark.parametrize("name", sorted({*example_names()} - {"fashion_mnist"}))  # It needs files.
def test_shipped_configs_pass(name):
    assert gradcheck(name)


def test_a_kink_is_reported_and_hides_nothing():
    class Steep(ReLU):
        def slope(self, z, a):
            return 1.001 * (a > 0)

    right, wrong = (
        gradcheck(Network(2, [Dense(4, f), Dense(1, Sigmoid())]), [[0, 0]], [1])
        for f in (ReLU(), Steep())
    )
    assert right and right.kinks == 4 and "kink" in repr(right)
    assert not wrong


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_no_false_alarms(scale):
    for seed in range(8):
        rng, layers = np.random.default_rng(seed), [Dense(5, ReLU()), Dense(4, Tanh())]
        network = Network(3, [*layers, Dense(3, Softmax())], seed=seed)
        assert gradcheck(network, scale * rng.normal(size=(20, 3)), rng.integers(0, 3, 20))


def test_a_wrong_answer_is_refused():
    with pytest.raises(InputError, match="two lists of 2 arrays"):
        gradcheck("iris", gradients=lambda weights, biases, x, y: None)


def test_the_command(run):
    Path("mine.py").write_text(
        "import minnet\n"
        "class Square(minnet.Activator):\n"
        "    def value(self, z): return z * z\n"
        "    def slope(self, z, a): return -2 * z\n"
        "def broken(weights, biases, x, y): return 1 / 0\n"
    )
    assert json.loads(run("gradcheck", "whiteboard", "--json").stdout)["passed"]
    assert "flipped sign" in run("gradcheck", "--code", "mine.py:Square", status=1).stdout
    error = run("gradcheck", "--code", "mine.py:broken", status=2).stderr
    assert error.startswith("Error: mine.py, line 5: ZeroDivisionError")
    assert "does not define" in run("gradcheck", "--code", "mine.py:nothing", status=2).stderr
