"""Rows that list only their inputs that are not zero, as (input, weight) pairs.

Such a row is [input, weight, input, weight...], filled up with zeros. Like those of arrays.py,
these chores hold no calculus, and the compiled engine runs them as plain loops.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from minnet.nn.arrays import Array


def is_sparse(x: Any) -> bool:
    return hasattr(x, "tocsr")


def as_pairs(matrix: Any, dtype: DTypeLike) -> Array:
    """From an array or a SciPy sparse matrix."""
    from scipy.sparse import csr_array

    matrix = csr_array(matrix)
    counts = np.diff(matrix.indptr)
    pairs = np.zeros((len(counts), counts.max(initial=0), 2), dtype)
    pairs[np.arange(pairs.shape[1]) < counts[:, None]] = np.c_[matrix.indices, matrix.data]
    return pairs.reshape(len(counts), 2 * pairs.shape[1])


def as_sparse(pairs: Array, inputs: int) -> Any:
    """The same rows as a SciPy matrix."""
    from scipy.sparse import csr_array

    weights = pairs[:, 1::2]
    places = pairs[:, 0::2].astype(np.int32).ravel()
    starts = np.arange(len(pairs) + 1, dtype=np.int32) * weights.shape[1]
    matrix = csr_array((weights.flatten(), places, starts), (len(pairs), inputs))
    matrix.eliminate_zeros()
    return matrix


def weighted_rows(pairs: Array, matrix: Array) -> Array:
    """For each row: the sum of weight · matrix[input] over its pairs."""
    used, x = _compress(pairs, len(matrix))
    return x @ matrix[used]


def scatter_rows(pairs: Array, rows: Array, out: Array) -> None:
    """For each row, and each of its pairs: add weight · that one of `rows` to out[input]."""
    used, x = _compress(pairs, len(out))
    out[used] += x.T @ rows


def inputs_in(pairs: Array, inputs: int) -> Array:
    """Those that some row has, in order."""
    is_used = np.zeros(inputs, bool)
    is_used[pairs[:, 0::2][pairs[:, 1::2] != 0].astype(np.intp)] = True
    return np.flatnonzero(is_used)


def _compress(pairs: Array, inputs: int) -> tuple[Any, Any]:
    """The inputs to look at, and the rows as a matrix with only those columns."""
    x = as_sparse(pairs, inputs)
    if inputs < pairs.size / 8:
        return slice(None), x
    used = inputs_in(pairs, inputs)
    return used, x[:, used]
