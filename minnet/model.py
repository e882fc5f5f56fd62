"""A trained model: an encoder, one or more networks, and the classes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from minnet.cores import on_every_core
from minnet.data.encoding.encoder import Encoder
from minnet.data.reading.frames import from_memory
from minnet.data.table import Table
from minnet.nn.activators import Sigmoid, Softmax
from minnet.nn.arrays import Array, row_sum
from minnet.nn.backprop import forward
from minnet.nn.network import Network

PIECE_CELLS = 1 << 20
BLOCK_CELLS = 1 << 18  # rows go through in blocks that stay in the processor's cache


@dataclass(frozen=True, repr=False)
class Model:
    encoder: Encoder
    networks: tuple[Network, ...]
    classes: Array
    config: dict[str, Any]  # the settings that trained it
    temperature: float = 1.0  # above 1 softens the probabilities, and below 1 sharpens them

    def predict(self, x: Any) -> Array:
        """Each row's most probable class."""
        table = self.read(x)
        self.encoder.warn_of_changes(table)
        best = [probabilities.argmax(1) for probabilities in self.in_pieces(table)]
        return self.classes[best[0] if len(best) == 1 else np.concatenate(best)]

    def in_pieces(self, table: Table) -> Iterator[Array]:
        """The probabilities of some rows at a time, so that many classes take little memory."""
        rows = PIECE_CELLS // len(self.classes)
        for start in range(0, len(table), rows):
            yield self.probabilities(table.take(slice(start, start + rows)))

    def predict_proba(self, x: Any) -> Array:
        """A row of probabilities for each row of a frame or an array, in the order of `classes`."""
        table = self.read(x)
        self.encoder.warn_of_changes(table)
        return self.probabilities(table)

    def activations(self, x: Any, member: int = 0) -> list[Array]:
        """Every layer's activations in one of the networks."""
        network = self.networks[member]
        return network.activations(
            self.encoder.encode(self.read(x), network.dtype)[:, : network.inputs]
        )

    def read(self, x: Any) -> Table:
        return x if isinstance(x, Table) else from_memory(x, self.encoder.columns)

    def probabilities(self, table: Table) -> Array:
        block = max(BLOCK_CELLS // max(self.encoder.width, len(self.classes), 128), 64)
        if len(table) <= block:
            # In float32, a row's last digits would depend on its place among the others.
            return self.from_encoded(self.encoder.encode(table, "float64"))
        out = np.empty((len(table), len(self.classes)))

        def fill(start: int) -> None:
            out[start : start + block] = self.probabilities(table.take(slice(start, start + block)))

        on_every_core(fill, range(0, len(table), block))
        return out

    def from_encoded(self, x: Array) -> Array:
        """The networks' mean probabilities, for rows that are already encoded."""
        total = class_probabilities(self.networks[0], x)
        for network in self.networks[1:]:
            total += class_probabilities(network, x)
        return temper(total, self.temperature)

    def __repr__(self) -> str:
        return f"Model({len(self.networks)} × {self.networks[0]}, classes={self.classes.tolist()})"


def class_probabilities(network: Network, x: Array) -> Array:
    """One float64 column per class, from whatever the output layer is."""
    z = forward(network.layers, network.parameters, x[:, : network.inputs], 0)[0][-1].astype(
        np.float64, order="F"
    )
    a = network.output.forward(z)
    if isinstance(network.output, Softmax):
        return a
    if network.outputs == 1:
        a = a if isinstance(network.output, Sigmoid) else a.clip(0, 1)
        return np.concatenate([1 - a, a], 1)
    # Separate outputs, such as several sigmoids, are scaled to sum to 1.
    a = np.maximum(a, 1e-12)
    return a / a.sum(1, keepdims=True)


def temper(probabilities: Array, temperature: float) -> Array:
    """p^(1/T), scaled so that each row sums to 1. It changes no row's most probable class."""
    raised = probabilities if temperature == 1 else probabilities ** (1 / temperature)
    return raised / row_sum(raised)
