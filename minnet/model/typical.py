"""A few average rows, from which a row's reasons are measured.

One average of all the rows would be like none of them, and a network may make anything of it. The
average of the rows with one class, or with like amounts, is predicted much as those rows are.
"""

from typing import NamedTuple, Self

import numpy as np

from minnet.nn.arrays import Array
from minnet.training.rows import Rows

MOST_GROUPS = 5
FEWEST_ROWS = 10  # so that no average gives a row away
MOST_CELLS = 200_000  # of a group, to average


class Typical(NamedTuple):
    rows: Array  # encoded, with a column for every input
    shares: Array  # of the training rows, that each stands for

    @classmethod
    def of(cls, rows: Rows, strata: Array, width: int) -> Self:
        distinct, places = np.unique(strata, return_inverse=True)
        merged = places * MOST_GROUPS // max(len(distinct), MOST_GROUPS)
        groups = [np.flatnonzero(merged == group) for group in range(MOST_GROUPS)]
        groups = [group for group in groups if len(group) >= FEWEST_ROWS] or [np.arange(len(rows))]
        sizes = np.array(list(map(len, groups)))
        averages = [_average(rows, group, width) for group in groups]
        return cls(np.array(averages, np.float32), sizes / sizes.sum())


def _average(rows: Rows, group: Array, width: int) -> Array:
    most = max(MOST_CELLS // rows.matrix.shape[1], 200)
    sample, total = rows.take(group[:: len(group) // most + 1]), np.zeros(width)
    for x in sample.pieces(width):
        if isinstance(rows.matrix, np.ndarray):
            total += x.sum(0, float)
        else:
            total += np.bincount(x[:, 0::2].astype(int).ravel(), x[:, 1::2].ravel(), width)
    return total / len(sample)
