"""Names a mistake by making it: each known one is planted in the real backprop, and compared."""

from collections.abc import Callable, Iterator
from copy import copy, deepcopy
from typing import Any

import numpy as np

from minnet.nn.activators import Identity, Softmax
from minnet.nn.arrays import Array
from minnet.nn.backprop import Parameters
from minnet.nn.losses import CrossEntropy
from minnet.nn.network import Network
from minnet.nn.parameters import unflatten
from minnet.teaching.gradient_check.differences import Measured

ADVICE = {
    "missing activator slope": "δ is ∂L/∂a times f′(z), and the factor f′(z) is absent.",
    "slope of the wrong quantity": "z and a are mixed up. σ′(z) is a(1 − a), where a = σ(z).",
    "transposed weights": "With W as (inputs, units), ∂L/∂W is xᵀ·δ and ∂L/∂x is δ·Wᵀ.",
    "sum for mean": "The loss is a mean, so divide by the number of rows.",
    "mean for sum": "The gradient is divided by the number of rows twice.",
    "flipped sign": "The gradient points uphill: use a − y, and subtract only in the update.",
    "softmax treated element-wise": "a(1 − a) is only its Jacobian's diagonal: δ = a(da − Σ da·a).",
    "forgotten bias": "z is x·W + b, and ∂L/∂b is δ summed over the rows.",
    "slope applied twice": "Under cross-entropy, a − y already includes the output's slope.",
    "constant factor": "The gradient has the right direction but not the right length.",
    "": "It matches none of the usual mistakes.",
}


def name_mistake(
    network: Network,
    x: Array,
    y: Array,
    noise: int,
    i: int,
    wrong: dict[int, Measured],
    claimed: Parameters,
    own: bool,
) -> str | None:
    """`wrong` has layer i's faulty W (0) or b (1). `own`: the network's parts made the claim."""
    got = claimed[i]
    if 0 in wrong and wrong[0].accepts(got[0].T):
        return "transposed weights"
    if any(got[p].shape != part.shape for p, part in wrong.items()):
        return None
    if list(wrong) == [1] and not got[1].any():
        return "forgotten bias"
    factors = {"flipped sign": -1, "sum for mean": len(x), "mean for sum": 1 / len(x)}
    for name, factor in factors.items():
        if all(part.accepts(got[p], factor) for p, part in wrong.items()):
            return name

    for name, planted, is_swap in _plant(network, i):
        gradients = unflatten(planted.gradients(x, y, noise)[1].flat, network.layout)[i]
        # If the network's own part has made a swap, then swapping again puts it right.
        if own and is_swap:
            if all(part.accepts(gradients[p]) for p, part in wrong.items()):
                return name
        elif all(np.allclose(gradients[p], got[p], 1e-5, 1e-12) for p in wrong):
            return name

    p, part = next(iter(wrong.items()))
    factor = part.take(got[p]) @ part.slopes / max(part.slopes @ part.slopes, 1e-300)
    return "constant factor" if abs(factor) > 0 and part.accepts(got[p], factor) else None


def _plant(network: Network, i: int) -> Iterator[tuple[str, Network, bool]]:
    """Copies of the network, each with one mistake on the way to layer i's delta."""
    f, last = network.layers[i].activator, i == len(network.layers) - 1
    fused = last and isinstance(network.loss, CrossEntropy)

    def changed(part: Any, **members: Any) -> Any:
        vars(part := copy(part)).update(members)
        return part

    def with_layer(k: int, **members: Any) -> Network:
        layers = [
            changed(each, **members) if n == k else each for n, each in enumerate(network.layers)
        ]
        return changed(network, layers=layers)

    def with_backward(backward: Callable[[Array, Array, Array], Array]) -> Network:
        if not fused:
            return with_layer(i, activator=changed(f, backward=backward))

        # Cross-entropy skips the activator, so put its dL/da back.
        def delta(_: Any, z: Array, a: Array, y: Array) -> Array:
            return backward(z, a, -y / a if isinstance(f, Softmax) else (a - y) / (a * (1 - a)))

        return changed(network, loss=changed(network.loss, delta=delta))

    if not isinstance(f, Identity):
        yield "missing activator slope", with_backward(lambda z, a, da: da), False
    if np.allclose(f.forward(np.array([[0.3, -1.0, 2.0]])).sum(), 1):
        diagonal_only = with_backward(lambda z, a, da: da * a * (1 - a))
        yield "softmax treated element-wise", diagonal_only, False
    for swap in (
        lambda z, a, da: f.backward(a, f.forward(a), da),
        lambda z, a, da: f.backward(z, z, da),
    ):
        yield "slope of the wrong quantity", with_backward(swap), True
    if fused:
        twice = changed(network.loss, delta=lambda _, z, a, y: (a - y) * a * (1 - a))
        yield "slope applied twice", changed(network, loss=twice), False
    for k in range(i + 1, len(network.layers)):
        if (W := network.parameters[k][0]).size:
            back = network.layers[k].backward
            if W.shape[0] == W.shape[1]:
                turned = with_layer(k, backward=lambda x, W, *rest, back=back: back(x, W.T, *rest))
                yield "transposed weights", turned, True
            break
    unbiased = deepcopy(network)
    for _, b in unbiased.parameters:
        b[...] = 0
    yield "forgotten bias", unbiased, True
