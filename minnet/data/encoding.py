"""Turns a table into a network's inputs, by rules that are learned from the training rows alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from minnet import limits
from minnet.data.table import Categories, Column, Table
from minnet.errors import InputError, warn

Array = np.ndarray
Scaling = Literal["standard", "robust", "range", "none"]

SAMPLE_ROWS, SAMPLE_CELLS = 50_000, 10_000_000  # plenty for a centre, a spread and quantiles
BLOCK_CELLS = 1 << 17  # rows are encoded in blocks that stay in the processor's cache
FURTHEST = 1e6  # spreads from the centre; anything further would overflow float32 later on
SQUASH = 3.0
BIN_HEIGHT = 0.5
CYCLES = np.array([365.2425, 7.0, 1.0])  # days


@dataclass(frozen=True)
class Encoder:
    """Its output is the scaled numbers, their bins, was-missing flags, then one-hot categories."""

    columns: tuple[Column, ...]
    scaling: Scaling
    # A number becomes (x - centre) · factor. A missing one becomes 0.
    centre: Array
    factor: Array
    # Bin k is a ramp over number binned[k]: clip((x - low) · slope, 0, BIN_HEIGHT) - mean.
    binned: Array
    low: Array
    slope: Array
    mean: Array
    flagged: Array  # the numbers that were missing in some training row
    # For each category column, every value seen and its output; None stands for a blank.
    vocabularies: tuple[dict[str | None, int], ...]

    @staticmethod
    def fit(table: Table, scaling: Scaling = "standard", bins: int = 0) -> "Encoder":
        numbers = _numbers(table)
        lowest = np.nan_to_num(np.fmin.reduce(numbers).astype(np.float64))
        highest = np.nan_to_num(np.fmax.reduce(numbers).astype(np.float64))
        sample = _sorted_sample(numbers)
        centre, factor = _scale(sample, lowest, highest, scaling)
        sample = _rescale(sample, centre[:, None], factor[:, None], scaling)
        encoder = Encoder(
            table.columns,
            scaling,
            centre,
            factor,
            *_ramps(sample, bins),
            flagged=np.flatnonzero(np.isnan(numbers.min(0))),
            vocabularies=tuple(_vocabulary(c, len(table.categories)) for c in table.categories),
        )
        if not encoder.width:
            raise InputError("no column is left to learn from: all are IDs, free text or constant")
        limits.check(encoder.width, limits.ENCODED_WIDTH, "encoded columns")
        return encoder

    @cached_property
    def edges(self) -> list[int]:
        """Where each part of the output stops: numbers, bins, flags, then each category column."""
        slots = [max(vocabulary.values(), default=-1) + 1 for vocabulary in self.vocabularies]
        return np.cumsum([len(self.centre), len(self.binned), len(self.flagged), *slots]).tolist()

    @property
    def width(self) -> int:
        return self.edges[-1]

    def encode(self, table: Table, dtype: np.dtype | str = "float32") -> Array:
        rows, edges = len(table), self.edges
        limits.check(rows * self.width, limits.ENCODED_CELLS, "encoded cells")
        out = np.zeros((rows, self.width), dtype)
        numbers, block = _numbers(table), BLOCK_CELLS // (edges[2] + 1) + 1
        for start in range(0, rows, block):
            raw, part = numbers[start : start + block], out[start : start + block]
            missing = np.isnan(raw)
            scaled = _rescale(raw, self.centre, self.factor, self.scaling)
            scaled[missing] = 0
            part[:, : edges[0]] = scaled
            if len(self.binned):
                ramps = (scaled.take(self.binned, 1) - self.low) * self.slope
                part[:, edges[0] : edges[1]] = ramps.clip(0, BIN_HEIGHT, ramps) - self.mean
            if len(self.flagged):
                part[:, edges[1] : edges[2]] = missing[:, self.flagged]
        for i, column in enumerate(table.categories):
            slots = self._slots(i, column)
            known = np.flatnonzero(slots >= 0)
            out[known, edges[2 + i] + slots[known]] = 1
        return out

    def warn_of_new_values(self, table: Table) -> None:
        for i, column in enumerate(table.categories):
            new = column.codes[(self._slots(i, column) < 0) & (column.codes >= 0)]
            if len(new) and self.vocabularies[i]:
                name, value = table.names("category")[i], column.levels[new[0]]
                warn(f"column '{name}' has values not seen in training, such as '{value}'")

    def _slots(self, i: int, column: Categories) -> Array:
        """Each row's output among the column's own; -1, which sets none, for a new value."""
        vocabulary, folded = self.vocabularies[i], self._folded[i]
        used, codes = np.arange(len(column.levels) + 1), column.codes
        if len(used) > len(codes):  # A few rows of a large table need not look up all its levels.
            used, codes = np.unique(codes % len(used), return_inverse=True)
        values = [str(column.levels[k]) if k < len(column.levels) else None for k in used.tolist()]
        slots = [vocabulary.get(v, folded.get(v and v.casefold(), -1)) for v in values]
        return np.array(slots, np.int32)[codes]

    @cached_property
    def _folded(self) -> list[dict[str | None, int]]:
        return [
            {v and v.casefold(): slot for v, slot in known.items()} for known in self.vocabularies
        ]


def _numbers(table: Table) -> Array:
    """The number columns, then each date as a trend and as points on three circles."""
    if not table.dates.shape[1]:
        return table.numbers
    # Rounding makes a cycle that the dates do not follow, such as the hour, exactly constant.
    angles = 2 * np.pi * (table.dates[:, :, None] % CYCLES / CYCLES).reshape(len(table), -1)
    return np.hstack([table.numbers, table.dates, np.sin(angles).round(9), np.cos(angles).round(9)])


def _sorted_sample(numbers: Array) -> Array:
    """One row per column, sorted, with the missing values last."""
    size = min(SAMPLE_ROWS, SAMPLE_CELLS // (numbers.shape[1] + 1))
    if len(numbers) > size:
        numbers = numbers[np.sort(np.random.default_rng(0).choice(len(numbers), size, False))]
    sample = np.array(numbers.T, np.float64, order="C")
    sample.sort()
    return sample


def _quantiles(sample: Array, shares: Array) -> Array:
    places = np.maximum((~np.isnan(sample)).sum(1, keepdims=True) - 1, 0) * shares
    below, above = (
        np.take_along_axis(sample, f(places).astype(int), 1) for f in (np.floor, np.ceil)
    )
    return np.nan_to_num(below / 2 + above / 2)


def _scale(sample: Array, lowest: Array, highest: Array, scaling: Scaling) -> tuple[Array, Array]:
    if scaling == "none":
        return np.zeros_like(lowest), np.ones_like(lowest)
    half_range = highest / 2 - lowest / 2
    # A constant column has no effect, whatever comes later. Rounding error is not variation.
    varies = half_range > np.maximum(np.abs(highest) * 1e-15, 1e-300)
    half_range[~varies] = 1
    if scaling == "range":
        centre, spread = lowest, 2 * half_range
    elif scaling == "robust":
        lower, centre, upper = _quantiles(sample, np.array([0.25, 0.5, 0.75])).T
        spread = upper - lower
    else:
        # Squares are taken in units of the range, where they can neither overflow nor vanish.
        unit = (sample - lowest[:, None]) / half_range[:, None]
        count = np.maximum((~np.isnan(unit)).sum(1), 1)
        middle = np.nansum(unit, 1) / count
        centre = lowest + middle * half_range
        spread = np.sqrt(np.nansum((unit - middle[:, None]) ** 2, 1) / count) * half_range
    return centre, varies / np.where(spread > half_range * 1e-12, spread, half_range)


def _rescale(raw: Array, centre: Array, factor: Array, scaling: Scaling) -> Array:
    x = raw - centre
    x *= factor
    if scaling != "none":
        x.clip(-FURTHEST, FURTHEST, x)
    if scaling == "robust":
        # x / √(1 + (x/3)²) leaves the middle alone, and bends outliers in to ±3.
        x /= np.sqrt(1 + x * x / SQUASH**2)
    return x


def _ramps(sample: Array, bins: int) -> tuple[Array, Array, Array, Array]:
    """A piecewise-linear code over each column's quantiles; none if it would have one piece."""
    edges = _quantiles(sample, np.linspace(0, 1, bins + 1))
    wide = np.diff(edges) > 1e-6
    binned, piece = np.nonzero(wide & (wide.sum(1, keepdims=True) > 1))
    low = edges[binned, piece]
    slope = BIN_HEIGHT / (edges[binned, piece + 1] - low)
    spaced = _quantiles(sample, np.linspace(0.005, 0.995, 100))[binned]
    mean = ((spaced - low[:, None]) * slope[:, None]).clip(0, BIN_HEIGHT).mean(1)
    return binned, low, slope, mean


def _vocabulary(column: Categories, columns: int) -> dict[str | None, int]:
    """Common values get an output each. Past a cap that bounds memory, the rare ones share one."""
    values = [None, *map(str, column.levels)]
    counts = np.bincount(column.codes + 1, minlength=len(values))
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    room = min(100_000_000 // (len(column.codes) * columns), 1000, np.count_nonzero(counts >= 5))
    slots = np.minimum(np.arange(len(order)), max(room, 32))
    return (
        {values[k]: slot for k, slot in zip(order, slots.tolist(), strict=True)}
        if len(order) > 1
        else {}
    )
