"""Splitting a dataset in the way its rows call for: by time, by group, or else by class."""

import numpy as np

from minnet.data.table import Dataset
from minnet.errors import InputError
from minnet.training.splits import deal_folds, hold_out

Split = tuple[np.ndarray, np.ndarray]  # (kept rows, held-out rows)


def split(data: Dataset, share: float, rng: np.random.Generator) -> Split:
    if not share:
        return np.arange(len(data)), np.arange(0)
    if data.times is not None:
        moments, place = np.unique(data.times, return_inverse=True)
        return _sides(_last_units(place, share, len(moments), "time"))
    if data.groups is not None:
        groups, place = np.unique(data.groups, return_inverse=True)
        return _sides(_last_units(rng.permutation(len(groups))[place], share, len(groups), "group"))
    return hold_out(data.labels.codes, share, rng)


def folds(data: Dataset, count: int, rng: np.random.Generator) -> list[Split]:
    """`count` splits with no held-out row in common; with times, each tests on later rows."""
    if data.times is not None:
        before = np.searchsorted(np.sort(data.times), data.times)
        block = before * (count + 1) // len(data)
        splits = [
            (np.flatnonzero(block <= i), np.flatnonzero(block == i + 1)) for i in range(count)
        ]
    else:
        by_class = data.groups is None
        fold = (
            deal_folds(data.labels.codes, count, rng)
            if by_class
            else _deal_groups(data, count, rng)
        )
        splits = [_sides(fold == i) for i in range(count)]
    if not all(len(kept) and len(held) for kept, held in splits):
        unit = "times" if data.times is not None else "rows" if data.groups is None else "groups"
        raise InputError(f"there are too few different {unit} for {count} folds")
    return splits


def _sides(held: np.ndarray) -> Split:
    return np.flatnonzero(~held), np.flatnonzero(held)


def _last_units(place: np.ndarray, share: float, units: int, role: str) -> np.ndarray:
    """Mark the rows of the last whole units (groups or moments), as near to `share` as can be."""
    if units < 2:
        raise InputError(f"the rows to split all have the same {role}; check data.{role}")
    kept = np.cumsum(np.bincount(place))[:-1]
    return place > np.abs(kept - (1 - share) * len(place)).argmin()


def _deal_groups(data: Dataset, count: int, rng: np.random.Generator) -> np.ndarray:
    """Largest group first, each to the fold that has the fewest rows of its commonest class."""
    assert data.groups is not None
    _, place = np.unique(data.groups, return_inverse=True)
    classes = len(data.labels.levels)
    pairs, rows = np.unique(place * classes + data.labels.codes, return_counts=True)
    commonest, sizes = np.empty(place.max() + 1, int), np.bincount(place)
    order = np.argsort(rows, kind="stable")
    commonest[pairs[order] // classes] = pairs[order] % classes
    filled, fold = np.zeros((classes, count)), np.empty(len(sizes), int)
    for group in np.lexsort([rng.random(len(sizes)), -sizes]):
        fold[group] = np.lexsort([filled.sum(0), filled[commonest[group]]])[0]
        filled[commonest[group], fold[group]] += sizes[group]
    return fold[place]
