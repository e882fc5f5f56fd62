"""Dividing rows into parts that each keep the classes' proportions."""

import numpy as np

from minnet.errors import InputError
from minnet.nn.arrays import Array


def _rank_in_class(labels: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The rows sorted by class and shuffled within it, and each one's place in its class."""
    shuffled = rng.permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    return order, np.arange(len(order)) - np.searchsorted(labels[order], labels[order])


def hold_out(labels: Array, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """(kept rows, held-out rows). A class of two rows or more is on both sides."""
    if not 0 < share < 1:
        raise InputError(f"the share of rows to hold out must be between 0 and 1, not {share}")
    order, rank = _rank_in_class(labels, rng)
    counts = np.bincount(labels)
    quota = np.minimum(np.maximum(np.round(counts * share), 1), counts - 1)
    held = rank < quota[labels[order]]
    return np.sort(order[~held]), np.sort(order[held])


def deal_folds(labels: Array, folds: int, rng: np.random.Generator) -> Array:
    """Each row's fold. A class's only row gets -1: it is never held out."""
    order, _ = _rank_in_class(labels, rng)
    order = order[np.bincount(labels)[labels[order]] > 1]
    fold = np.full(len(labels), -1)
    fold[order] = np.arange(len(order)) % folds
    return fold
