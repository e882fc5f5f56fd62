"""Targets: the outputs that a network should give for each row."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from minnet.errors import InputError
from minnet.nn.arrays import Array, row_argmax


def class_targets(outputs: int, dtype: DTypeLike) -> Array:
    """One target row per class: a 1 at the class's own unit, or 0 and 1 for a lone unit."""
    return np.eye(outputs, dtype=dtype) if outputs > 1 else np.array([[0], [1]], dtype)


def smooth(y: Array, amount: float) -> Array:
    # y ← (1 - ε) y + ε / classes, so that no logit is pushed towards infinity
    return (1 - amount) * y + amount / max(y.shape[1], 2)


def predicted_classes(a: Array) -> Array:
    return row_argmax(a) if a.shape[1] > 1 else (a[:, 0] > 0.5).astype(np.intp)


def read_targets(y: ArrayLike, rows: int, outputs: int, dtype: DTypeLike) -> tuple[Array, Array]:
    """Class indices or rows of outputs, as (table, index): row i's target is table[index[i]]."""
    y = np.asarray(y)
    if y.ndim not in (1, 2) or len(y) != rows:
        raise InputError(f"expected y to have {rows} rows, like x, but its shape is {y.shape}")
    if y.dtype.kind not in "biuf" or not np.isfinite(y).all():
        raise InputError("y must hold class indices 0, 1, 2... or rows of finite target outputs")
    if y.ndim == 1 and outputs == 1 and y.dtype.kind == "f" and not np.isin(y, (0, 1)).all():
        y = y[:, None]  # amounts
    if y.ndim == 2 and y.shape[1] == outputs:
        return np.ascontiguousarray(y, dtype), np.arange(rows)
    if y.size != rows:
        raise InputError(f"y has {y.shape[1]} columns, but the output layer has {outputs} units")
    index = y.reshape(rows).astype(np.intp)
    if index.min() < 0 or (y.dtype.kind == "f" and (index != y.ravel()).any()):
        raise InputError("y must hold class indices 0, 1, 2...; give target outputs as rows")
    if (classes := index.max() + 1) > max(outputs, 2):
        raise InputError(
            f"y has {classes} classes, but the output layer has {outputs} "
            f"{'units' if outputs > 1 else 'unit'}: end with Dense({classes}, Softmax())"
        )
    return class_targets(outputs, dtype), index
