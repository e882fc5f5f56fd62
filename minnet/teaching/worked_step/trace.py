"""One training step on one row, with every value on the way kept for a closer look."""

from copy import deepcopy

import numpy as np

from minnet.errors import InputError
from minnet.nn.arrays import Array
from minnet.nn.layers import Embedding
from minnet.nn.network import Network
from minnet.nn.optimizers import SGD, Optimizer, Step
from minnet.nn.parameters import unflatten

NOISE = 1  # Dropout draws one mask, which every pass shares.


class Trace:
    def __init__(
        self,
        network: Network,
        x: Array,
        y: Array,
        optimizer: Optimizer,
        l2: float = 0.0,
        clip: float | None = None,
    ) -> None:
        self.network, self.x, self.y, self.optimizer = network, x, y, optimizer
        self.loss, found = network.gradients(x, y, NOISE)
        self.zs, self.xs, self.deltas = found.zs, [x, *found.xs[1:]], found.deltas
        self.gradients = unflatten(found.flat, network.layout)
        length = float(np.linalg.norm(found.flat))
        self.clipping = clip / length if clip and length > clip else 1.0

        # For each layer's W and b: the step's settings, and the gradient that the optimizer sees.
        self.steps: dict[tuple[int, int], tuple[Step, Array]] = {}
        self.after, rate = deepcopy(network), optimizer.learning_rate
        for i, layer in enumerate(network.layers):
            on_weights = Step(1, rate * layer.pace, layer.l1, l2, optimizer.weight_decay)
            for part, step in enumerate([on_weights, Step(1, rate)]):
                w, g = network.parameters[i][part], self.gradients[i][part] * self.clipping
                empty = np.zeros_like(w)
                new, _ = optimizer.update(w, g, (empty,) * optimizer.slots, step)
                if isinstance(layer, Embedding) and not part:
                    new = _as_embedding_does(layer, x[0], w, new)
                self.after.parameters[i][part][...] = new
                # Plain SGD's memory is the gradient with the penalties' slopes added.
                self.steps[i, part] = step, SGD().update(w, g, (empty,), step)[1][0]
        self.new_loss, self.new = self.after.gradients(x, y, NOISE)
        if not np.isfinite([self.loss, self.new_loss, length]).all():
            raise InputError("the step overflows: use smaller inputs, weights or learning rate")

    def through_layer(self, i: int, delta: Array) -> Array:
        """dL/dx of layer i, given its dL/dz."""
        W, b = self.network.parameters[i]
        return self.network.layers[i].backward(self.xs[i], W, b, delta, NOISE + i)

    def through_activator(self, i: int, da: Array) -> Array:
        """dL/dz of layer i, given its dL/da."""
        return self.network.layers[i].activator.backward(self.zs[i], self.xs[i + 1], da)


def _as_embedding_does(layer: Embedding, x: Array, W: Array, new: Array) -> Array:
    """Only the rows that x picked move, and the rare ones at their own pace."""
    return W + (layer.paces(len(x)) * (x != 0))[:, None] * (new - W)
