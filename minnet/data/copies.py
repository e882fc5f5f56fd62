"""Telling copies of a row, which must stay on one side of a split, from rows that agree by chance.

A model that has trained on a copy of a test row knows the answer by heart. But in a table of
few-valued columns many rows agree, and new rows will agree with them too, so those may be split.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

SCREENING_COLUMNS = 16
FEW_VALUES = 30
BEYOND_CHANCE = 1.5  # times the repeated rows that chance could give, by a generous estimate


def hash_rows(columns: Sequence[np.ndarray]) -> np.ndarray:
    """A number for each row, which equal rows share."""
    hashes = np.zeros(len(columns[0]) if columns else 0, np.uint64)
    for place, values in enumerate(columns):
        hashes += _hash(values, place)
    return hashes


def fingerprints(matrix: Any) -> np.ndarray:
    """Two columns that stand in for all those of a sparse matrix: equal only where its rows are."""
    return matrix @ np.random.default_rng(0).random((matrix.shape[1], 2))


def find_copies(
    numbers: Sequence[np.ndarray], categories: Sequence[np.ndarray], labels: np.ndarray
) -> np.ndarray:
    """For each row, the first row that it is a copy of, or else itself."""
    columns = [*numbers, *categories]
    themselves = np.arange(len(labels))
    # A few columns rule most rows out, which spares a wide table from being hashed whole.
    screened = hash_rows(columns[:: len(columns) // SCREENING_COLUMNS + 1])
    _, kind, sizes = np.unique(screened, return_inverse=True, return_counts=True)
    suspects = np.flatnonzero(sizes[kind] > 1)
    if not len(suspects):
        return themselves
    hashes = hash_rows([values[suspects] for values in columns])
    _, first, kind, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    originals = themselves.copy()
    originals[suspects] = suspects[first[kind]]
    if not (sizes > 1).any():
        return themselves

    distinct = np.flatnonzero(originals == themselves)
    are_measured = [len(np.unique(values[distinct])) > FEW_VALUES for values in numbers]
    is_mixed = np.bincount(kind, labels[suspects] != labels[originals[suspects]]) > 0
    if not any(are_measured) and 2 * is_mixed.sum() > (sizes > 1).sum():
        return themselves  # Copies would agree on their labels.
    # Oversampling repeats one class, so each is judged apart, and then all together.
    classes = labels[distinct]
    repeated = np.bincount(classes, np.bincount(originals)[distinct] > 1)
    by_chance = _repeats_by_chance(columns, are_measured, distinct, classes)
    has_copies = _is_beyond(repeated, by_chance) | _is_beyond(repeated.sum(), by_chance.sum())
    return np.where(has_copies[labels[originals]], originals, themselves)


def _is_beyond(found: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return found > BEYOND_CHANCE * expected + 3 * np.sqrt(expected)


def _repeats_by_chance(
    columns: Sequence[np.ndarray], are_measured: list[bool], rows: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """For each class. Where rows agree by chance, many more differ in just one column."""
    hashes = hash_rows([values[rows] for values in columns])
    estimates = []
    for place, (values, is_measured) in enumerate(zip_longest(columns, are_measured)):
        others = hashes - _hash(values[rows], place)
        _, kind, sizes = np.unique(others, return_inverse=True, return_counts=True)
        # Equal measurements may be the copies themselves, so those are counted in distinct rows.
        agreeing = _chance_of_agreeing(values[rows] if is_measured else values)
        odds = agreeing / max(1 - agreeing, 1e-9)
        estimates.append(np.bincount(classes, np.minimum((sizes[kind] - 1) * odds, 1)))
    return np.max(estimates, axis=0)


def _chance_of_agreeing(values: np.ndarray) -> float:
    _, sizes = np.unique(values, return_counts=True)
    return float((sizes * (sizes - 1.0)).sum() / max(len(values) * (len(values) - 1), 1))


def _hash(values: np.ndarray, place: int) -> np.ndarray:
    numbers = values.astype(np.float64) + 0.0  # so that -0.0 is 0.0
    numbers[np.isnan(numbers)] = np.nan  # and every NaN has the same bits
    bits = numbers.view(np.uint64) + np.uint64((place + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))
