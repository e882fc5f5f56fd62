"""The rows that a network trains on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from minnet.data.pair_rows import PairRows
from minnet.data.weights import check_weights
from minnet.errors import InputError
from minnet.nn.arrays import Array, take_rows

PIECE_CELLS = 1 << 17


@dataclass(frozen=True)
class Rows:
    """Some rows of a matrix that many networks share. Each reads the leading columns it needs."""

    matrix: Array | PairRows
    places: Array  # of these rows in the matrix
    y: Array
    weights: Array | None
    units: Array | None = (
        None  # for amounts that were scaled: what 1 in each column of y stands for
    )

    @classmethod
    def of(cls, x: Array | PairRows, y: ArrayLike, weights: ArrayLike | None = None) -> Self:
        rows = cls(x, np.arange(x.shape[0]), np.asarray(y), check_weights(weights, x.shape[0]))
        if not np.isfinite(rows.largest):
            if isinstance(x, PairRows):
                raise InputError("x holds NaN or infinity: inputs must be finite")
            row, column = np.argwhere(~np.isfinite(x))[0]
            raise InputError(f"x[{row}, {column}] is {x[row, column]}: inputs must be finite")
        return rows

    @property
    def largest(self) -> float:
        """The size of the largest input. It is finite only if every one is."""
        x = self.matrix
        parts = [x.fixed[:, : x.plain], x.weights] if isinstance(x, PairRows) else [x]
        return float(np.abs([[part.min(initial=0), part.max(initial=0)] for part in parts]).max())

    @property
    def pairs(self) -> int:
        """How many an average row has, if rows are lists of them."""
        return self.matrix.shape[1] if isinstance(self.matrix, PairRows) else 0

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

    def pieces(self, width: int) -> Iterator[Array]:
        """Some rows at a time, as a network with this many inputs takes them."""
        size = max(PIECE_CELLS // (self.matrix.shape[1] + 64), 16)
        for first in range(0, len(self), size):
            yield take_rows(self.matrix, self.places[first : first + size], width)
