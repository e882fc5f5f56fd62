"""Bringing every number to one scale. A date counts as seven numbers."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from minnet.data.encoding.blocks import Array, Graph
from minnet.data.table import Table

Scaling = Literal["standard", "robust", "range", "none"]

SAMPLE_ROWS, SAMPLE_CELLS = 50_000, 4_000_000  # plenty for a centre, a spread and quantiles
FURTHEST = 1e6  # spreads from the centre; anything further could overflow float32 later on
SQUASH = 3.0
CYCLES = np.array([365.2425, 7.0, 1.0])  # days


def all_numbers(table: Table) -> Array:
    """The number columns, then each date as a trend and as points on three circles."""
    if not table.dates.shape[1]:
        return table.numbers
    # Rounding makes a cycle that the dates do not follow, such as the hour, exactly constant.
    angles = 2 * np.pi * (table.dates[:, :, None] % CYCLES / CYCLES).reshape(len(table), -1)
    return np.hstack([table.numbers, table.dates, np.sin(angles).round(9), np.cos(angles).round(9)])


def all_numbers_in_onnx(op: Graph, numbers: list[str], dates: list[str]) -> str:
    columns = [op("Unsqueeze", name, [1]) for name in numbers + dates]
    if dates:
        turns = op("Concat", *(op("Div", date, CYCLES) for date in columns[len(numbers) :]), axis=1)
        angles = op("Mul", op("Sub", turns, op("Floor", turns)), 2 * np.pi)
        for shift in (0.0, np.pi / 2):  # Not every runtime has a cosine of doubles.
            wave = op("Sin", op("Add", angles, shift))
            columns.append(op("Div", op("Round", op("Mul", wave, 1e9)), 1e9))
    return op("Concat", *columns, axis=1)


def sample_columns(numbers: Array) -> Array:
    """Some rows or all of them, transposed: one row per column."""
    size = np.clip(SAMPLE_CELLS // (numbers.shape[1] + 1), 2000, SAMPLE_ROWS)
    if len(numbers) > size:
        numbers = numbers[np.sort(np.random.default_rng(0).choice(len(numbers), size, False))]
    return np.array(numbers.T, np.float64, order="C")


@dataclass(frozen=True)
class Scaler:
    """A number becomes (raw - centre) · factor. A constant has factor 0, and so no effect."""

    scaling: Scaling
    centre: Array
    factor: Array

    @classmethod
    def fit(cls, numbers: Array, sample: Array, scaling: Scaling) -> Self:
        if scaling == "none":
            return cls(scaling, np.zeros(len(sample)), np.ones(len(sample)))
        lowest = np.nan_to_num(np.fmin.reduce(numbers).astype(float))
        highest = np.nan_to_num(np.fmax.reduce(numbers).astype(float))
        half_range = highest / 2 - lowest / 2
        varies = half_range > np.maximum(np.abs(highest) * 1e-15, 1e-300)  # beyond rounding error
        half_range[~varies] = 1
        if scaling == "range":
            return cls(scaling, lowest, varies / half_range / 2)
        if scaling == "standard":
            centre, spread = _mean_and_deviation(sample)
        else:
            # The extreme hundredths are left out of the spread; 1.3 matches it to a quartile range.
            low, centre, high = _quantiles(sample, np.array([0.01, 0.5, 0.99])).T
            spread = 1.3 * _mean_and_deviation(sample.clip(low[:, None], high[:, None]))[1]
        usable = spread > np.maximum(np.abs(centre) * 1e-15, 1e-300)
        return cls(scaling, centre, varies / np.where(usable, spread, half_range))

    def scale(self, raw: Array) -> Array:
        x = raw - self.centre
        x *= self.factor
        if self.scaling != "none":
            x.clip(-FURTHEST, FURTHEST, x)
        if self.scaling == "robust":
            # x / √(1 + (x/3)²) leaves the middle alone, and bends outliers in to ±3.
            x /= np.sqrt(1 + x * x / SQUASH**2)
        return x

    def to_onnx(self, op: Graph, raw: str) -> str:
        x = op("Mul", op("Sub", raw, self.centre), self.factor)
        if self.scaling != "none":
            x = op("Clip", x, -FURTHEST, FURTHEST)
        if self.scaling == "robust":
            x = op("Div", x, op("Sqrt", op("Add", op("Div", op("Mul", x, x), SQUASH**2), 1.0)))
        return x


def _mean_and_deviation(sample: Array) -> tuple[Array, Array]:
    # In units of each column's largest value, squares neither overflow nor vanish.
    unit = np.nan_to_num(np.fmax.reduce(np.abs(sample), 1)).clip(1e-300)
    x, count = sample / unit[:, None], (~np.isnan(sample)).sum(1).clip(1)
    mean = np.nansum(x, 1) / count
    return mean * unit, np.sqrt(np.nansum((x - mean[:, None]) ** 2, 1) / count) * unit


def _quantiles(sample: Array, shares: Array) -> Array:
    """Like `nanquantile`, which takes columns one at a time and is slow on thousands."""
    last = ((~np.isnan(sample)).sum(1, keepdims=True) - 1).clip(0)
    return np.nan_to_num(
        np.take_along_axis(np.sort(sample), (last * shares).round().astype(int), 1)
    )
