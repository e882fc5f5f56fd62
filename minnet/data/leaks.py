"""Noticing a column that alone gives the label away."""

import numpy as np

from minnet.data.dataset import Dataset
from minnet.errors import warn

FEWEST_ROWS = 50
SAMPLE_ROWS = 2000
TOLERANCE = 0.01  # a leak makes at most this share of the mistakes of guessing the commonest class


def warn_of_leaks(dataset: Dataset) -> None:
    if len(dataset) < FEWEST_ROWS:
        return
    rows = _sample(dataset.strata)
    table, labels = dataset.table.take(rows), dataset.strata[rows]
    baseline = len(labels) - np.bincount(labels).max()
    if baseline < 15:  # so few rows outside one class can line up by chance
        return
    categories = {*table.names("category"), *table.names("text")}
    leaks = [
        repr(name)
        for name, values in table.by_column().items()
        if _mistakes(values, labels, name not in categories) <= TOLERANCE * baseline
    ]
    if leaks:
        more = f" (as well as {', '.join(leaks[1:6])})" if leaks[1:] else ""
        warn(
            f"column {leaks[0]} alone gives the label away{more}; "
            "if it is not known before the label is, set it to 'ignored' in data.kinds"
        )


def _sample(labels: np.ndarray) -> np.ndarray:
    """Shuffled rows, with common classes thinned so that a rare one is still seen."""
    random = np.random.default_rng(7919)  # not 0: made-up labels are often drawn with that seed
    sizes = np.bincount(labels)
    quota = max(SAMPLE_ROWS / np.count_nonzero(sizes), 10)
    return random.permutation(np.flatnonzero(random.random(len(labels)) * sizes[labels] < quota))


def _mistakes(values: np.ndarray, labels: np.ndarray, is_ordered: bool) -> int:
    """The mistakes of the better of two rules: one class for each value, or one for each range."""
    distinct, codes = np.unique(values, return_inverse=True)
    classes = labels.max() + 1
    mistakes = len(labels)
    if len(distinct) <= len(labels) / 5:  # with rarer values, a look-up would be right by heart
        tally = np.bincount(codes * classes + labels, minlength=len(distinct) * classes)
        mistakes -= tally.reshape(-1, classes).max(axis=1).sum()
    if is_ordered:
        # The rows are shuffled, so a stable sort cannot flatter equal values.
        changes = int(np.count_nonzero(np.diff(labels[np.argsort(codes, kind="stable")])))
        mistakes = min(mistakes, (changes - len(np.unique(labels)) + 2) // 2)
    return int(mistakes)
