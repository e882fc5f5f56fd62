"""Splitting rows by time, by group, or else by class. Copies of a row stay on one side."""

import numpy as np

from minnet.data.copies import find_copies, fingerprints
from minnet.data.dataset import Dataset
from minnet.data.spelling import Lookup
from minnet.data.table import Table
from minnet.errors import InputError

Split = tuple[np.ndarray, np.ndarray]  # (kept rows, held-out rows)


def split(data: Dataset, share: float, rng: np.random.Generator) -> Split:
    if not share:
        return np.arange(len(data)), np.arange(0)
    if data.times is not None:
        moments, place = np.unique(data.times, return_inverse=True)
        kept, held = _sides(_last_units(place, share, len(moments), "time"))
        return _without_copies(kept, held, _originals(data))
    if data.groups is not None:
        groups, place = np.unique(_whole_groups(data), return_inverse=True)
        return _sides(_last_units(rng.permutation(len(groups))[place], share, len(groups), "group"))
    return hold_out(data.strata, _originals(data), share, rng)


def hold_out(
    labels: np.ndarray, originals: np.ndarray, share: float, rng: np.random.Generator
) -> Split:
    """A class of two different rows or more is on both sides. A copy goes with its original."""
    if not 0 < share < 1:
        raise InputError(f"the share of rows to hold out must be between 0 and 1, not {share}")
    order = _shuffle_within_classes(labels, originals, rng)
    classes = labels[order]
    rank = np.arange(len(order)) - np.searchsorted(classes, classes)
    counts = np.bincount(classes)
    quota = np.minimum(np.maximum(np.round(counts * share), 1), counts - 1)
    held = np.zeros(len(labels), bool)
    held[order] = rank < quota[classes]
    return _sides(held[originals])


def folds(data: Dataset, count: int, rng: np.random.Generator) -> list[Split]:
    """`count` splits with no held-out row in common; with times, each tests on later rows."""
    if data.times is not None:
        before = np.searchsorted(np.sort(data.times), data.times)
        period = before * (count + 1) // len(data)
        originals = _originals(data)
        splits = [
            _without_copies(np.flatnonzero(period <= i), np.flatnonzero(period == i + 1), originals)
            for i in range(count)
        ]
    else:
        deal = _deal_rows if data.groups is None else _deal_groups
        fold = deal(data, count, rng)
        splits = [_sides(fold == i) for i in range(count)]
    if not all(len(kept) and len(held) for kept, held in splits):
        unit = "times" if data.times is not None else "rows" if data.groups is None else "groups"
        raise InputError(f"there are too few different {unit} for {count} folds")
    return splits


def copies_of(held: Dataset, data: Dataset) -> np.ndarray:
    """Which rows of `data` are copies of one in `held`, which was read with the same columns."""
    ours, theirs = data.table, held.table
    pairs = zip(_numbers(theirs), _numbers(ours), strict=True)
    numbers = [_to_single_precision(np.concatenate(pair)) for pair in pairs]
    categories = []
    for name, text in ours.texts.items():
        known, other = Lookup(text.levels), theirs.texts[name]
        codes = np.array([known.find(level) for level in other.levels], int)
        codes[codes < 0] = len(text.levels)  # a value that `data` lacks
        categories.append(np.concatenate([np.append(codes, -1)[other.codes], text.codes]))
    labels = np.concatenate([held.strata, data.strata]) + 1  # A new class is -1.
    return find_copies(numbers, categories, labels)[len(held) :] < len(held)


def _without_copies(kept: np.ndarray, held: np.ndarray, originals: np.ndarray) -> Split:
    """A copy cannot move to a later time, so it is left out."""
    return kept[~np.isin(originals[kept], originals[held])], held


def _numbers(table: Table) -> list[np.ndarray]:
    return [
        *(table.numbers if table.sparse is None else fingerprints(table.sparse)).T,
        *table.dates.T,
    ]


def _to_single_precision(values: np.ndarray) -> np.ndarray:
    """Another format may have kept fewer digits. Whole numbers are exact in any."""
    if values.dtype.kind != "f":
        return values
    with np.errstate(over="ignore"):
        return np.where(values == values.round(), values, values.astype(np.float32))


def _originals(data: Dataset) -> np.ndarray:
    categories = [text.codes for text in data.table.texts.values()]
    return find_copies(_numbers(data.table), categories, data.strata)


def _whole_groups(data: Dataset) -> np.ndarray:
    """The rows' groups, with those joined that hold copies of one row."""
    assert data.groups is not None
    groups, others = data.groups, data.groups[_originals(data)]
    if (groups == others).all():
        return groups
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(groups)), (groups, others)), shape=(groups.max() + 1,) * 2)
    return csgraph.connected_components(links, directed=False)[1][groups]


def _shuffle_within_classes(
    labels: np.ndarray, originals: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The rows that are no copies, sorted by class."""
    rows = np.flatnonzero(originals == np.arange(len(labels)))
    shuffled = rows[rng.permutation(len(rows))]
    return shuffled[np.argsort(labels[shuffled], kind="stable")]


def _deal_rows(data: Dataset, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. A class's only row gets -1: it is never held out."""
    labels, originals = data.strata, _originals(data)
    order = _shuffle_within_classes(labels, originals, rng)
    order = order[np.bincount(labels[order])[labels[order]] > 1]
    fold = np.full(len(labels), -1)
    fold[order] = np.arange(len(order)) % count
    return fold[originals]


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
    _, place = np.unique(_whole_groups(data), return_inverse=True)
    classes = data.strata.max() + 1
    pairs, rows = np.unique(place * classes + data.strata, return_counts=True)
    commonest, sizes = np.empty(place.max() + 1, int), np.bincount(place)
    order = np.argsort(rows, kind="stable")
    commonest[pairs[order] // classes] = pairs[order] % classes
    filled, fold = np.zeros((classes, count)), np.empty(len(sizes), int)
    for group in np.lexsort([rng.random(len(sizes)), -sizes]):
        fold[group] = np.lexsort([filled.sum(0), filled[commonest[group]]])[0]
        filled[commonest[group], fold[group]] += sizes[group]
    return fold[place]
