"""Telling copies of a row, which must stay on one side of a split, from rows that agree by chance.

A model that has trained on a copy of a test row knows the answer by heart. But in a table of
few-valued columns many rows agree, and new rows will agree with them too, so those may be split.
"""

from collections.abc import Sequence

import numpy as np

SCREENING_COLUMNS = 16
FEW_VALUES = 30
MIXED_SHARE = 0.1  # If more of the repeated rows than this have several labels, they are no copies.
BEYOND_CHANCE = 3  # times as many repeated rows as chance would give


def hash_rows(columns: Sequence[np.ndarray]) -> np.ndarray:
    """A number for each row, which equal rows share."""
    hashes = np.zeros(len(columns[0]) if columns else 0, np.uint64)
    for place, values in enumerate(columns):
        hashes += _hash(values, place)
    return hashes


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
    is_mixed = np.bincount(kind, labels[suspects] != labels[originals[suspects]]) > 0
    repeated = int(np.count_nonzero(sizes > 1))
    if not repeated or np.count_nonzero(is_mixed) > MIXED_SHARE * repeated:
        return themselves
    distinct = np.flatnonzero(originals == themselves)
    is_chance = _chance_explains(columns, len(numbers), distinct, repeated)
    return themselves if is_chance else originals


def _chance_explains(
    columns: Sequence[np.ndarray], numbers: int, distinct: np.ndarray, repeated: int
) -> bool:
    """Where rows agree by chance, many more differ in just one column. Copies have no such kin."""
    hashes = hash_rows([values[distinct] for values in columns])
    for place, values in enumerate(columns):
        others = hashes - _hash(values[distinct], place)
        _, sizes = np.unique(others, return_counts=True)
        # Equal measurements may be the copies themselves, so those are counted in distinct rows.
        is_measured = place < numbers and len(np.unique(values[distinct])) > FEW_VALUES
        agreeing = _chance_of_agreeing(values[distinct] if is_measured else values)
        odds = agreeing / max(1 - agreeing, 1e-9)
        expected = (sizes * np.minimum((sizes - 1) * odds, 1)).sum()
        if repeated < BEYOND_CHANCE * expected:
            return True
    return False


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
