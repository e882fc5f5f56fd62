"""Many rows of (input, weight) pairs, held compactly until a batch of them is wanted."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

Array = np.ndarray


class PairRows(NamedTuple):
    # What every row has. First come `plain` weights, of the inputs 0, 1, 2... Then come `blended`
    # places between two inputs: 7.25 is the pairs (7, 0.75) and (8, 0.25). The other columns each
    # name one input with a weight of 1, or none with -1.
    fixed: Array
    plain: int
    blended: int
    # Row i's further pairs, such as its words, are those from starts[i] up to starts[i + 1].
    starts: Array
    inputs: Array
    weights: Array

    @classmethod
    def of(cls, matrix: Any, dtype: DTypeLike) -> Self:
        """From an array or a SciPy sparse matrix."""
        from scipy.sparse import csr_array

        rows = csr_array(matrix)
        lists = (
            rows.indptr.astype(np.int64),
            np.asarray(rows.indices, np.int32),
            np.asarray(rows.data, dtype),
        )
        return cls(np.empty((rows.shape[0], 0), dtype), 0, 0, *lists)

    @property
    def shape(self) -> tuple[int, int]:
        """The rows, and the pairs in an average one."""
        rows, columns = self.fixed.shape
        return rows, columns + self.blended + len(self.inputs) // max(rows, 1)

    def take(self, rows: Array, axis: int = 0) -> Array:
        """As `nn/pairs.py` lays them out."""
        fixed, (plain, blended) = self.fixed[rows], (self.plain, self.blended)
        counts, count = self.starts[rows + 1] - self.starts[rows], fixed.shape[1]
        pairs = np.zeros((len(rows), count + blended + counts.max(initial=0), 2), fixed.dtype)
        inputs, weights = pairs[..., 0], pairs[..., 1]

        inputs[:, :plain], weights[:, :plain] = np.arange(plain), fixed[:, :plain]
        lower = np.floor(fixed[:, plain:].clip(0))
        share = fixed[:, plain:] - lower  # For none it is -1, which is made 1 below.
        inputs[:, plain:count], weights[:, plain:count] = lower, 1 - np.abs(share)
        upper = slice(count, count + blended)
        inputs[:, upper], weights[:, upper] = (
            np.ceil(fixed[:, plain : plain + blended]),
            share[:, :blended],
        )

        is_filled = np.arange(counts.max(initial=0)) < counts[:, None]
        places = (self.starts[rows, None] + np.arange(is_filled.shape[1]))[is_filled]
        inputs[:, upper.stop :][is_filled] = self.inputs[places]
        weights[:, upper.stop :][is_filled] = self.weights[places]
        return pairs.reshape(len(rows), 2 * pairs.shape[1])
