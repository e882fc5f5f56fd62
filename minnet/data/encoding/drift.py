"""What the training rows were like, so that new rows that are unlike them can be named."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from minnet.data.table import Table
from minnet.errors import warn

Array = np.ndarray
WIDTHS = 10  # A number is far out if it lies this many times its column's range beyond that range.
FACTOR = 50  # A column has changed its unit if its typical size has changed by this factor.
ENOUGH_ROWS, TYPICAL_ROWS, CHECKED_ROWS = 20, 500, 10_000
FEWEST_DAYS = 3650
UNLIKELY = 0.001


@dataclass(frozen=True)
class Drift:
    # For each number column, and then each date:
    low: Array
    high: Array
    typical: Array  # the median size of the numbers that are not 0; NaN if it is not known
    blank_shares: dict[str, float]  # for each column that had blanks

    @classmethod
    def fit(cls, table: Table) -> Self:
        values, is_date = _values(table), np.arange(len(_names(table))) >= table.numbers.shape[1]
        lowest = np.fmin.reduce(values).astype(float)
        highest = np.fmax.reduce(values).astype(float)
        typical = _typical(values)
        with np.errstate(over="ignore"):
            # A column that never varied has no effect, whatever it holds.
            margin = np.where(highest > lowest, WIDTHS * (highest - lowest), np.inf)
            margin[is_date] = np.maximum(margin[is_date], FEWEST_DAYS)
            typical[np.isinf(margin) | is_date] = np.nan
            low, high = np.nan_to_num(lowest) - margin, np.nan_to_num(highest) + margin
        is_far_from_zero = lowest > typical / 10
        low = np.where(is_far_from_zero, np.maximum(low, lowest / FACTOR), low)
        shares = {name: float(blank.mean()) for name, blank in _blanks(table, values).items()}
        return cls(low, high, typical, {name: share for name, share in shares.items() if share})

    def warn_of_changes(self, table: Table) -> None:
        rows = len(table)
        if rows > CHECKED_ROWS:
            table = table.take(slice(None, None, rows // CHECKED_ROWS + 1))
        numbers = _values(table)
        is_usual = ((numbers >= self.low) & (numbers <= self.high)).all()  # No NaN is.
        if not is_usual or rows >= ENOUGH_ROWS:
            self._warn_of_sizes(table, numbers)
        if not is_usual or table.texts:
            for name, blank in _blanks(table, numbers).items():
                if blank.all() and self.blank_shares.get(name, 0) ** rows < UNLIKELY:
                    warn(f"column {name!r} is blank in all of these rows, unlike in training")

    def _warn_of_sizes(self, table: Table, numbers: Array) -> None:
        names = _names(table)
        is_far = (numbers < self.low) | (numbers > self.high)
        count = table.numbers.shape[1]
        is_far[:, :count] &= table.numbers != 0
        places = np.flatnonzero(is_far.any(0))
        examples = {place: numbers[is_far[:, place].argmax(), place] for place in places}
        typical = _typical(numbers)
        is_resized = (typical > FACTOR * self.typical) | (typical < self.typical / FACTOR)
        is_resized &= np.count_nonzero(np.nan_to_num(numbers), axis=0) >= ENOUGH_ROWS
        examples |= {place: typical[place] for place in np.flatnonzero(is_resized)}
        for place, example in sorted(examples.items())[:10]:
            shown = f"{example:g}" if place < count else np.datetime64(int(example), "D")
            warn(f"column {names[place]!r} has values far from training's, such as {shown}")


def _values(table: Table) -> Array:
    return np.hstack([table.numbers, table.dates]) if table.dates.size else table.numbers


def _names(table: Table) -> list[str]:
    return table.names("number") + table.names("date")


def _typical(numbers: Array) -> Array:
    sizes = np.abs(numbers[:: len(numbers) // TYPICAL_ROWS + 1], dtype=float)
    sizes[sizes == 0] = np.nan
    sizes.sort(0)  # NaN comes last.
    middle = np.count_nonzero(~np.isnan(sizes), axis=0) // 2
    return sizes[middle, np.arange(sizes.shape[1])]


def _blanks(table: Table, values: Array) -> dict[str, Array]:
    """Which rows are blank, for each column in which some are."""
    names = _names(table)
    blanks = {names[k]: np.isnan(values[:, k]) for k in np.flatnonzero(np.isnan(values.min(0)))}
    for name in table.names("category") + table.names("text"):
        blanks[name] = table.texts[name].codes < 0
    for name in blanks.keys() & table.texts.keys():
        blanks[name] &= table.texts[name].codes < 0  # A word among numbers is no blank.
    return blanks
