"""`gradcheck`: compare gradients with finite differences, and say where and how they go wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from minnet.errors import InputError
from minnet.nn.activators import Activator, Sigmoid, Softmax, Tanh
from minnet.nn.arrays import Array
from minnet.nn.backprop import Parameters
from minnet.nn.layers import Dense, Dropout, Embedding, Layer
from minnet.nn.losses import Loss
from minnet.nn.network import Network
from minnet.nn.parameters import unflatten
from minnet.teaching.gradient_check.differences import Measured, measure
from minnet.teaching.gradient_check.mistakes import ADVICE, name_mistake
from minnet.teaching.subjects import ConfigLike, as_arrays, in_float64, name_of, set_up
from minnet.teaching.worked_step.trace import NOISE
from minnet.teaching.writing.document import Chapter, Document, Grid, Item

Student = Callable[[list[Array], list[Array], Array, Array], Any]


@dataclass(repr=False)
class Check(Document):
    """True if the check passed."""

    passed: bool = True
    layer: int | None = None  # the one nearest the output whose gradients are wrong, from 1
    mistake: str | None = None  # one of mistakes.ADVICE
    kinks: int = 0

    def __bool__(self) -> bool:
        return self.passed


def gradcheck(
    subject: Network | Activator | Layer | Loss | ConfigLike,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    gradients: Student | None = None,
) -> Check:
    """Check a network, a config, or one part inside a small network. Rows are made up if need be.

    gradients: a function to check in place of minnet's backprop. It takes (weights, biases, x, y),
        where y has a row of target outputs for each row, and returns the mean loss's gradients as
        (a list for the weights, a list for the biases).
    """
    if isinstance(subject, ConfigLike):
        subject, x, y, *_ = set_up(subject)
    network, rng = in_float64(_network_around(subject)), np.random.default_rng(0)
    if x is None and y is None:
        x, y = rng.normal(0, 1.5, (8, network.inputs)), rng.integers(0, max(network.outputs, 2), 8)
    x, y = as_arrays(network, x, y)
    noise, notes = 0 if gradients else NOISE, []

    measured = measure(network, x, y, noise, rng)
    if kinks := sum(int(part.kinks.sum()) for part in measured.values()):
        notes.append(
            f"The loss has a kink, such as ReLU's at 0, along {kinks} of the parameters. No slope "
            "exists there, so the check was made a small random step away."
        )
    # A matrix or a bias of zeros would hide the mistakes that it multiplies or is left out of.
    if kinks or not all(array.any() for pair in network.parameters for array in pair if array.size):
        network.flat += rng.normal(0, 0.05, network.flat.size)
        measured = measure(network, x, y, noise, rng)
    if gradients:
        claimed = _ask(gradients, network, x, y)
    else:
        claimed = unflatten(network.gradients(x, y, noise)[1].flat, network.layout)

    rows = [["gradient", "layer", "checked", "relative error", "verdict"]]
    wrong = [key for key, part in measured.items() if not part.accepts(claimed[key[0]][key[1]])]
    for (i, p), part in measured.items():
        verdict = "WRONG" if (i, p) in wrong else "ok" if part.is_clear else "too small to tell"
        counts, error = f"{len(part.places)} of {np.prod(part.shape)}", part.error(claimed[i][p])
        rows.append([f"{'Wb'[p]}{i + 1}", name_of(network.layers[i]), counts, error, verdict])
    layer, mistake = max(wrong)[0] + 1 if wrong else None, None
    if layer:
        suspects: dict[int, Measured] = {p: measured[i, p] for i, p in wrong if i == layer - 1}
        mistake = name_mistake(network, x, y, noise, layer - 1, suspects, claimed, not gradients)
        notes.append(_where(network, layer))
        notes.append(f"Likely mistake: {mistake}. {ADVICE[mistake]}" if mistake else ADVICE[""])
    else:
        notes.append("Passed: the gradients match the finite differences.")
        if not all(part.is_clear for part in measured.values()):
            notes.append("But some are too near zero to prove much: try other rows or weights.")
    found: Any = {"passed": not wrong, "layer": layer, "mistake": mistake, "kinks": kinks}
    blocks: list[Item] = [Grid(rows), *notes]
    return Check("Gradient check", [Chapter("", blocks)], found, **found)


def _where(network: Network, n: int) -> str:
    last = n == len(network.layers)
    source = "the loss" if last else f"layer {n + 1} ({name_of(network.layers[n])})"
    return (
        f"Failed: going backward, the error starts at layer {n} ({name_of(network.layers[n - 1])})"
        f". Look at its own gradients, at its activator's slope, and at what {source} passes back."
    )


def _network_around(part: Any) -> Network:
    # Equal widths let transposed weights run, and so be named.
    if isinstance(part, Activator):
        return Network(4, [Dense(4, part, "normal"), Dense(3, Softmax())])
    if isinstance(part, Embedding):
        return Network(4, [part, Dense(3, Softmax())])
    if isinstance(part, Layer):
        width = getattr(part, "units", 4)
        return Network(4, [Dense(width, Tanh()), part, Dense(3, Softmax())])
    if isinstance(part, Loss):
        return Network(4, [Dense(4, Tanh()), Dense(3, Sigmoid())], loss=part)
    if not isinstance(part, Network):
        raise InputError(f"expected a network, a config or a part such as Tanh(), not {part!r}")
    return part


def _ask(student: Student, network: Network, x: Array, y: Array) -> Parameters:
    """The student's gradients, with an entry for every layer."""
    if not all(isinstance(layer, Dense | Dropout) for layer in network.layers):
        raise InputError("a gradient function gets only Dense layers: give the model.hidden list")
    weights, biases = [W.copy() for W in network.weights], [b.copy() for b in network.biases]
    answer, claimed = student(weights, biases, x.copy(), y.copy()), list(network.parameters)
    dense = [i for i, layer in enumerate(network.layers) if isinstance(layer, Dense)]
    try:
        for i, dW, db in zip(dense, *answer, strict=True):
            db = np.zeros_like(claimed[i][1]) if db is None else db
            claimed[i] = np.array(dW, float), np.atleast_1d(np.array(db, float).squeeze())
    except (TypeError, ValueError):
        raise InputError(
            f"the function must return two lists of {len(dense)} arrays: dL/dW and dL/db by layer"
        ) from None
    return claimed
