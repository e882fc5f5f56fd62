"""Rows with their targets and weights, checked once, and how well outputs match them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from minnet.errors import InputError
from minnet.nn.arrays import Array, row_sum, take_rows
from minnet.nn.network import Network
from minnet.nn.targets import predicted_classes

ClassWeight = Mapping[int, float] | str | None


@dataclass(frozen=True)
class Examples:
    x: Array
    targets: Array  # row i's target is targets[labels[i]]
    labels: Array
    classes: Array  # the class of each row of `targets`
    weights: Array | None

    @staticmethod
    def read(
        network: Network, x: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None
    ) -> "Examples":
        x = network.as_rows(x)
        # One fast pass: the extremes are finite only if every element is.
        if not np.isfinite([x.min(), x.max()]).all():
            row, column = np.argwhere(~np.isfinite(x))[0]
            raise InputError(f"x[{row}, {column}] is {x[row, column]}: inputs must be finite")
        targets, labels = network.as_targets(y, len(x))
        weights = None if weights is None else check_weights(weights, len(x))
        return Examples(x, targets, labels, predicted_classes(targets), weights)

    def take(self, rows: Array) -> "Examples":
        weights = None if self.weights is None else self.weights[rows]
        return Examples(self.x[rows], self.targets, self.labels[rows], self.classes, weights)

    def score(self, network: Network, z: Array, labels: Array, brier: bool = False) -> list[Array]:
        """Each row's loss, whether its class was right and, if asked for, its Brier score."""
        # NumPy is slow along short rows, unless the columns are what lies together in memory.
        y = take_rows(self.targets, labels)
        if z.shape[1] <= 32:
            z, y = np.asfortranarray(z), np.asfortranarray(y)
        guesses = predicted_classes(z if z.shape[1] > 1 else network.output.forward(z))
        scores = [network.loss.per_row(network.output, z, y)[:, 0], guesses == self.classes[labels]]
        return [*scores, row_sum((network.output.forward(z) - y) ** 2)[:, 0]] if brier else scores


def check_weights(weights: ArrayLike, rows: int) -> Array:
    weights = np.asarray(weights, np.float64)
    if weights.shape != (rows,):
        raise InputError(f"expected {rows} row weights, one per row, but got shape {weights.shape}")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise InputError("row weights must be finite and not negative")
    return weights


def weigh_classes(classes: Array, count: int, class_weight: ClassWeight) -> Array:
    """The weight of each of `count` classes, given each training row's class."""
    if class_weight == "balanced":
        return len(classes) / count / np.maximum(np.bincount(classes, minlength=count), 1)
    if not isinstance(class_weight, Mapping):
        raise InputError(f"class_weight must be 'balanced' or a mapping, not {class_weight!r}")
    if unknown := [key for key in class_weight if key not in range(count)]:
        raise InputError(f"class_weight names {unknown[0]!r}, but the classes are 0 to {count - 1}")
    return check_weights([class_weight.get(index, 1.0) for index in range(count)], count)
