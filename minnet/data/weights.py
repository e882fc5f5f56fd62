"""How much each row counts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from minnet.errors import InputError


def check_weights(weights: ArrayLike | None, rows: int) -> np.ndarray | None:
    if weights is None:
        return None
    weights = np.asarray(weights, np.float64)
    if weights.shape != (rows,):
        raise InputError(f"expected {rows} row weights, one per row, but got shape {weights.shape}")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise InputError("row weights must be finite and not negative")
    return weights


def weigh_classes(
    weights: np.ndarray | None, classes: np.ndarray, class_weight: Any, seen: np.ndarray, count: int
) -> np.ndarray | None:
    """Rows' weights times those of their classes. `seen` holds the training rows' classes."""
    if class_weight is None:
        return weights
    if class_weight == "balanced":
        by_class: Any = len(seen) / count / np.maximum(np.bincount(seen, minlength=count), 1)
    elif not isinstance(class_weight, Mapping):
        raise InputError(f"class_weight must be 'balanced' or a mapping, not {class_weight!r}")
    elif unknown := [key for key in class_weight if key not in range(count)]:
        raise InputError(f"class_weight names {unknown[0]!r}, but the classes are 0 to {count - 1}")
    else:
        by_class = check_weights([class_weight.get(index, 1.0) for index in range(count)], count)
    return by_class[classes] if weights is None else by_class[classes] * weights
