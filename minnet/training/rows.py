"""The rows that a network trains on, and the right answers for them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from minnet.data.weights import check_weights, weigh_classes
from minnet.errors import InputError
from minnet.nn.arrays import Array, row_sum
from minnet.nn.network import Network
from minnet.nn.targets import predicted_classes, smooth


@dataclass(frozen=True)
class Rows:
    """Some rows of a matrix that many networks share. Each reads the leading columns it needs."""

    matrix: Array
    places: Array  # of these rows in the matrix
    y: Array
    weights: Array | None

    @classmethod
    def of(cls, x: Array, y: ArrayLike, weights: ArrayLike | None = None) -> Self:
        # One fast pass: the extremes are finite only if every element is.
        if not np.isfinite([x.min(), x.max()]).all():
            row, column = np.argwhere(~np.isfinite(x))[0]
            raise InputError(f"x[{row}, {column}] is {x[row, column]}: inputs must be finite")
        return cls(x, np.arange(len(x)), np.asarray(y), check_weights(weights, len(x)))

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: Array) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        return Rows(self.matrix, self.places[rows], self.y[rows], weights)

    def inputs(self, rows: Array) -> tuple[Array, Array]:
        """A matrix that holds these rows, and their places in it. Each stretch asks for its own."""
        return self.matrix, self.places[rows]

    def copy(self, width: int) -> Array:
        return self.matrix[self.places, :width]


class Answers:
    """What a network should give for some rows. Row i's target is targets[labels[i]]."""

    def __init__(self, network: Network, rows: Rows, smoothing: float = 0.0) -> None:
        self.network, self.weights = network, rows.weights
        targets, self.labels = network.as_targets(rows.y, len(rows))
        self.classes = predicted_classes(targets)[self.labels]
        self.targets = smooth(targets, smoothing)

    def weigh(self, class_weight: Any, training_classes: Array) -> None:
        """Join the class weights to the rows' own, and scale them to average 1."""
        count = max(self.network.outputs, 2)
        weights = weigh_classes(self.weights, self.classes, class_weight, training_classes, count)
        if weights is not None and not weights.any():
            raise InputError("every row's weight is zero")
        self.weights = None if weights is None else weights / weights.mean()

    def score(self, z: Array, rows: Array, with_brier: bool = False) -> list[Array]:
        """Each row's loss, rightness and perhaps Brier score, times its weight, from the last z."""
        output, y = self.network.output, self.targets.take(self.labels[rows], 0)
        # NumPy is slow along short rows, unless the columns are what lies together in memory.
        if z.shape[1] <= 32:
            z, y = np.asfortranarray(z), np.asfortranarray(y)
        guesses = predicted_classes(z if z.shape[1] > 1 else output.forward(z))
        scores = [self.network.loss.per_row(output, z, y)[:, 0], guesses == self.classes[rows]]
        if with_brier:
            scores.append(row_sum((output.forward(z) - y) ** 2)[:, 0])
        if self.weights is None:
            return scores
        return [score * self.weights[rows] for score in scores]
