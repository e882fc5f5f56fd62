"""The rows that a network trains on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from minnet.data.weights import check_weights
from minnet.errors import InputError
from minnet.nn.arrays import Array


@dataclass(frozen=True)
class Rows:
    """Some rows of a matrix that many networks share. Each reads the leading columns it needs."""

    matrix: Array
    places: Array  # of these rows in the matrix
    y: Array
    weights: Array | None
    units: Array | None = (
        None  # for amounts that were scaled: what 1 in each column of y stands for
    )

    @classmethod
    def of(cls, x: Array, y: ArrayLike, weights: ArrayLike | None = None) -> Self:
        # One fast pass: the extremes are finite only if every element is.
        if not np.isfinite([x.min(), x.max()]).all():
            row, column = np.argwhere(~np.isfinite(x))[0]
            raise InputError(f"x[{row}, {column}] is {x[row, column]}: inputs must be finite")
        return cls(x, np.arange(len(x)), np.asarray(y), check_weights(weights, len(x)))

    @staticmethod
    def join(parts: "list[Rows]") -> "Rows":
        """Rows of one matrix."""
        names = ["places", "y"] + ([] if parts[0].weights is None else ["weights"])
        joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return replace(parts[0], **joined)

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: Array) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, places=self.places[rows], y=self.y[rows], weights=weights)

    def inputs(self, rows: Array) -> tuple[Array, Array]:
        """A matrix that holds these rows, and their places in it. Each stretch asks for its own."""
        return self.matrix, self.places[rows]

    def copy(self, width: int) -> Array:
        return self.matrix[self.places, :width]
