"""Short lessons. Each is a real run that ends in a figure and a few measured sentences."""

import textwrap
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from minnet.data.named import load_named
from minnet.errors import choose
from minnet.nn.activators import ReLU, Sigmoid, Softmax, Tanh
from minnet.nn.arrays import Array
from minnet.nn.layers import Dense, Dropout, Layer
from minnet.nn.network import Network
from minnet.nn.optimizers import SGD, Adam
from minnet.runs.report.canvas import COLOURS, new_figure, render
from minnet.training.diagnosis import dead_share, diagnose
from minnet.training.history import History
from minnet.training.train import train


class Lesson(NamedTuple):
    text: str
    figure: Figure
    numbers: dict[str, Any]
    advice: Sequence[str] = ()  # what `minnet train` says of the run that went wrong

    def __repr__(self) -> str:
        said = [f"Of such a run, minnet train says: {each}" for each in self.advice]
        return "\n\n".join(textwrap.fill(paragraph, 96) for paragraph in [self.text, *said])

    def _repr_html_(self) -> str:
        picture = b64encode(render(self.figure, dpi=100)).decode()
        return f'<img src="data:image/png;base64,{picture}"><p>{escape(repr(self))}</p>'


def xor() -> Lesson:
    """XOR with and without a hidden layer"""
    (x, y), (figure, panels), right = _points("xor"), new_figure(9, 4.6, columns=2), {}
    for axes, (name, hidden) in zip(panels, (("no", []), ("one", [Dense(4, Tanh())])), strict=True):
        network, _ = _fit(hidden, x, y, optimizer=Adam(0.05))
        right[name] = _accuracy(network, x, y)
        _regions(axes, network, x, y, f"{name} hidden layer: {right[name]:.0%} right")
    text = (
        f"One neuron draws one straight line, and no line parts XOR's corners: it gets "
        f"{right['no']:.0%} right. Four tanh units each draw a line, and the output neuron "
        f"combines them: {right['one']:.0%} right."
    )
    return Lesson(text, figure, right)


def vanishing() -> Lesson:
    """Vanishing gradients in deep sigmoid, tanh and ReLU networks"""
    (x, y), (figure, (left, right)), shares = _points("moons"), new_figure(11, 4.4, columns=2), {}
    losses = {}
    for name, f in (("sigmoid", Sigmoid()), ("tanh", Tanh()), ("ReLU", ReLU())):
        _, history = _fit([Dense(16, f)] * 10, x, y, optimizer=SGD(0.02), epochs=60, batch_size=40)
        sizes = history.gradient_sizes[0]
        shares[name], losses[name] = sizes[0] / sizes[-1], history.loss[-1]
        left.semilogy(range(1, 12), sizes, "o-", label=name)
        _curve(right, history.loss, name)
    left.set(xlabel="layer", ylabel="length of ∂L/∂W", title="Gradients in the first epoch")
    right.set_title("Training, with ten hidden layers")
    text = (
        "Going back, each layer multiplies the gradient by its slope, and sigmoid's is 0.25 at "
        f"most. After ten layers, the first one's gradient is {shares['sigmoid']:.1e} times the "
        f"last one's, against {shares['tanh']:.2f} for tanh and {shares['ReLU']:.2f} for ReLU, "
        f"whose slopes reach 1. So sigmoid's loss stays at {losses['sigmoid']:.2f}, while theirs "
        f"fall to {losses['tanh']:.3f} and {losses['ReLU']:.3f}."
    )
    return Lesson(text, figure, {"first_over_last": shares, "loss": losses})


def dead_relus() -> Lesson:
    """ReLU units that a high learning rate turns off for good"""
    (x, y), (figure, (left, right)) = _points("moons"), new_figure(11, 4.4, columns=2)
    dead, losses, advice = {}, {}, []
    for name, rate in (("rate 0.01", 0.01), ("rate 1", 1.0)):
        network = Network(2, [Dense(32, ReLU()), Dense(32, ReLU()), Dense(1, Sigmoid())])
        history, seen = _watch(network, x, y, optimizer=Adam(rate), epochs=40)
        shares = [dead_share(activations[0]) for activations in seen]
        dead[name], losses[name] = shares[-1], history.loss[-1]
        advice += diagnose(network, history, x)
        left.plot(100 * np.array(shares), lw=2)
        _curve(right, history.loss, name)
    left.set(xlabel="epoch", ylabel="% off for every row", title="Dead units in layer 1")
    right.set(title="Training", yscale="log")
    text = (
        "A ReLU that is off for every row has a slope of 0, so no gradient can turn it on again. "
        f"At a learning rate of 0.01, {dead['rate 0.01']:.0%} of the first layer ends up dead, "
        f"and the loss reaches {losses['rate 0.01']:.3f}. At 1, long steps kill "
        f"{dead['rate 1']:.0%}, and the loss stays at {losses['rate 1']:.2f}."
    )
    return Lesson(text, figure, {"dead": dead, "loss": losses}, advice)


def zero_init() -> Lesson:
    """Why weights do not start at zero"""
    (x, y), (figure, panels) = _points("circles"), new_figure(9, 4.6, columns=2)
    right, distinct = {}, {}
    for axes, (name, init) in zip(panels, (("zero", "zeros"), ("random", None)), strict=True):
        layers = [Dense(8, Sigmoid(), init), Dense(1, Sigmoid(), init)]
        train(network := Network(2, layers, dtype="float64"), x, y, optimizer=Adam(0.05))
        right[name] = _accuracy(network, x, y)
        distinct[name] = len(np.unique(network.weights[0].T.round(4), axis=0))
        _regions(axes, network, x, y, f"{name} start: {right[name]:.0%} right")
    text = (
        "Units that start alike get the same gradient, and so stay alike. From zero, 8 hidden "
        f"units end as {distinct['zero']} distinct unit, which gets {right['zero']:.0%} right. "
        f"From random weights they end as {distinct['random']}, and get {right['random']:.0%}."
    )
    return Lesson(text, figure, {"accuracy": right, "distinct_units": distinct})


def learning_rates() -> Lesson:
    """A learning rate that is too low, about right, and too high"""
    (x, y), (figure, axes), losses, advice = _points("moons"), new_figure(), {}, []
    for name, rate in (("low", 0.001), ("right", 1.0), ("high", 50.0)):
        network, history = _fit([Dense(16, Tanh())], x, y, optimizer=SGD(rate))
        losses[name] = history.loss[-1]
        advice += diagnose(network, history, x)
        _curve(axes, history.loss, f"rate {rate:g}")
    axes.set(title="One network and one start, at three learning rates", yscale="log")
    text = (
        f"At 0.001 the steps are too short: after 100 epochs the loss is {losses['low']:.2f}. "
        f"At 1 the loss falls to {losses['right']:.3f}. At 50 each step overshoots the valley, and "
        f"the loss ends at {losses['high']:.1f}. Search for a rate by factors of ten."
    )
    return Lesson(text, figure, losses, advice)


def overfitting() -> Lesson:
    """Overfitting, and three cures"""
    x, y = _points("moons", 60, 0.35)
    watched, unseen = (_points("moons", 600, 0.35, seed) for seed in (1, 2))
    figure, panels = new_figure(13, 6.6, 2, 4, sharey="row")
    plain: list[Layer] = [Dense(64, ReLU()), Dense(64, ReLU())]
    cures: dict[str, tuple[list[Layer], dict[str, Any]]] = {
        "no cure": (plain, {}),
        "early stopping": (plain, {"patience": 30}),
        "L2 penalty": (plain, {"l2": 0.02}),
        "dropout": ([plain[0], Dropout(0.7), plain[1], Dropout(0.7)], {}),
    }
    seen, losses, advice = {}, {}, []
    for (name, (hidden, cure)), top, bottom in zip(cures.items(), *panels, strict=True):
        settings = {"optimizer": Adam(0.005), "epochs": 400, "validation": watched} | cure
        network, history = _fit(hidden, x, y, **settings)
        seen[name], losses[name] = network.gradients(x, y)[0], network.gradients(*unseen)[0]
        advice += diagnose(network, history, x) if name == "no cure" else []
        _regions(top, network, x, y, f"{name}: unseen loss {losses[name]:.2f}")
        _curve(bottom, history.loss, "training rows")
        _curve(bottom, history.validation_loss, "validation rows")
    cured = ", ".join(f"{name} {loss:.2f}" for name, loss in list(losses.items())[1:])
    text = (
        f"A large network memorises 60 noisy rows: its loss is {seen['no cure']:.3f} on them, "
        f"but {losses['no cure']:.2f} on unseen rows. Each cure fits the training rows less well "
        f"and the unseen ones better: {cured}."
    )
    return Lesson(text, figure, {"training_loss": seen, "unseen_loss": losses}, advice)


def losses() -> Lesson:
    """Cross-entropy against squared error"""
    (figure, (left, right)), slopes, epochs = new_figure(11, 4.4, columns=2), {}, {}
    for loss in ("cross_entropy", "squared_error"):
        network, name = Network(1, [Dense(1, Sigmoid())], loss=loss), loss.replace("_", " ")
        network.weights[0], z = 1, np.linspace(-8, 8, 161)[:, None]
        pull = -network.gradients(z, np.ones(len(z), int))[1].deltas[0] * len(z)
        left.plot(z, pull, lw=2)
        network.weights[0], slopes[loss] = -5, float(np.interp(-5, z[:, 0], pull[:, 0]))
        _, seen = _watch(network, [[1]], [1], optimizer=SGD(0.5), epochs=300)
        outputs = [activations[0].item() for activations in seen]
        epochs[loss] = int(np.argmax(np.array(outputs) > 0.5))
        _curve(right, outputs[1:], name)
    left.set(xlabel="z, where the target is 1", ylabel="−∂L/∂z", title="How hard the loss pulls")
    right.set(ylabel="output", title="A neuron that starts out sure and wrong")
    text = (
        "A sigmoid neuron starts at z = −5, with a target of 1. Squared error's gradient includes "
        f"the sigmoid's slope, so it is only {slopes['squared_error']:.4f}, and the answer takes "
        f"{epochs['squared_error']} steps to turn. Cross-entropy cancels that slope: its gradient "
        f"is {slopes['cross_entropy']:.2f}, and it takes {epochs['cross_entropy']} steps."
    )
    return Lesson(text, figure, {"gradient": slopes, "steps": epochs})


def softmax() -> Lesson:
    """Naive against shifted softmax"""
    shifts = np.arange(-150, 151, dtype=np.float32)
    z, (figure, axes) = shifts[:, None] + np.array([2, 1, 0], np.float32), new_figure()
    with np.errstate(all="ignore"):
        naive = (np.exp(z) / np.exp(z).sum(1, keepdims=True))[:, 0]
    shifted = Softmax()(z)[:, 0]
    low, high = shifts[np.abs(naive - shifted) < 1e-3][[0, -1]].tolist()
    axes.plot(shifts, shifted, lw=6, alpha=0.5, label="shifted: exp(z − max z) / Σ")
    axes.plot(shifts, naive, color=COLOURS[3], label="naive: exp(z) / Σ")
    axes.fill_between(shifts, 1.05, where=np.isnan(naive), color="0.9", label="naive gives NaN")
    axes.set(xlabel="c", ylabel="first output", title="softmax(c + 2, c + 1, c) in float32")
    axes.legend(loc="lower center")
    text = (
        "Adding c to every input should change nothing. In float32 the naive formula works only "
        f"for c from {low:g} to {high:g}: above, exp overflows; below, it rounds to 0. With the "
        f"largest input subtracted first, the output is {shifted[0]:.4f} for every c."
    )
    return Lesson(text, figure, {"naive_range": [low, high], "spread": float(np.ptp(shifted))})


LESSONS = (xor, vanishing, dead_relus, zero_init, learning_rates, overfitting, losses, softmax)
DEMOS = {lesson.__name__.replace("_", "-"): lesson for lesson in LESSONS}


def demo(name: str) -> Lesson:
    return DEMOS[choose(name, DEMOS, "demo")]()


def _points(name: str, rows: int = 200, noise: float = 0.1, seed: int = 0) -> tuple[Array, Array]:
    data = load_named(name, rows, noise, seed)
    return data.table.numbers, data.y


def _fit(hidden: Sequence[Layer], x: Array, y: Array, **settings: Any) -> tuple[Network, History]:
    network = Network(2, [*hidden, Dense(1, Sigmoid())])
    return network, train(network, x, y, **settings)


def _watch(network: Network, x: Any, y: Any, **settings: Any) -> tuple[History, list[list[Array]]]:
    """Train, and keep every layer's activations from the start and from each epoch's end."""
    seen = [network.activations(x)]
    settings["callback"] = lambda _: seen.append(network.activations(x))
    return train(network, x, y, **settings), seen


def _accuracy(network: Network, x: Array, y: Array) -> float:
    return float(np.mean((network(x)[:, 0] > 0.5) == y))


def _curve(axes: Any, values: Sequence[float], name: str) -> None:
    axes.plot(range(1, len(values) + 1), values, lw=2, label=name)
    axes.set(xlabel="epoch", ylabel="loss")
    axes.legend(frameon=False)


def _regions(axes: Any, network: Network, x: Array, y: Array, title: str) -> None:
    u, v = np.meshgrid(*np.linspace(x.min(0) - 0.3, x.max(0) + 0.3, 120).T)
    p = network(np.column_stack([u.ravel(), v.ravel()])).reshape(u.shape)
    axes.contourf(u, v, p, [-1, 0.5, 2], colors=COLOURS[:2], alpha=0.25)
    axes.scatter(*x.T, s=22, c=np.take(COLOURS, y), edgecolors="white", linewidths=0.5)
    axes.set(title=title, xticks=[], yticks=[])
