"""Blocks: each turns some of a table into a run of a network's inputs.

To add one, write a dataclass with `fit`, `width`, `write` and `to_onnx`, and name it in BLOCKS.
Its fields are what the model file holds.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from minnet.data.encoding.patterns import spellings
from minnet.data.spelling import Lookup
from minnet.data.table import Categories, Column

Array = np.ndarray
Graph = Callable[..., str]  # adds an ONNX operator on some values, and gives its output's name
MOST_AXES = 200  # columns; past this, components would cost more than they give
FEWEST_SLOTS = 32  # A category's commonest values get an input each, however rare they are.


class Block:
    @property
    def width(self) -> int:
        raise NotImplementedError


class NumberBlock(Block):
    """Reads the scaled numbers x, in which those that are `missing` have become 0."""

    def write(self, x: Array, missing: Array, out: Array) -> None:
        raise NotImplementedError

    def to_onnx(self, op: Graph, x: str, missing: str) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class TextBlock(Block):
    """Reads the text of one column. `out` starts as zeros."""

    column: str

    def write(self, text: Categories, out: Array) -> None:
        raise NotImplementedError

    def to_onnx(self, op: Graph, text: str, column: Column) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Scaled(NumberBlock):
    """The scaled numbers themselves."""

    count: int

    @property
    def width(self) -> int:
        return self.count

    def write(self, x: Array, missing: Array, out: Array) -> None:
        out[:] = x

    def to_onnx(self, op: Graph, x: str, missing: str) -> str:
        return x


@dataclass(frozen=True)
class Bins(NumberBlock):
    """A piecewise-linear code. Ramp k is height · clip((x[numbers[k]] - low) · slope, 0, 1)."""

    numbers: Array
    low: Array
    slope: Array
    height: Array

    @classmethod
    def fit(cls, sample: Array, bins: int) -> Self:
        """`sample` has a row for each scaled number."""
        ramps = []
        for number, column in enumerate(sample):
            values, counts = np.unique(column[~np.isnan(column)].round(9), return_counts=True)
            if len(values) < 3:
                continue
            # By plain quantiles, a column that is mostly 0 would spend every bin on that one value.
            mass = np.sqrt(counts).cumsum()
            edges = np.unique(values[mass.searchsorted(np.linspace(0, mass[-1], bins + 1))])
            pieces = len(edges) - 1
            if pieces > 1:
                height = 0.5 / pieces**0.5
                ramps += [(number, low, 1 / (high - low), height) for low, high in pairwise(edges)]
        numbers, lows, slopes, heights = np.array(ramps).reshape(-1, 4).T.copy()
        return cls(numbers.astype(np.int64), lows, slopes, heights)

    @property
    def width(self) -> int:
        return len(self.numbers)

    def write(self, x: Array, missing: Array, out: Array) -> None:
        ramps = (x.take(self.numbers, 1) - self.low) * self.slope
        out[:] = ramps.clip(0, 1, ramps) * self.height

    def to_onnx(self, op: Graph, x: str, missing: str) -> str:
        ramps = op("Mul", op("Sub", op("Gather", x, self.numbers, axis=1), self.low), self.slope)
        return op("Mul", op("Clip", ramps, 0.0, 1.0), self.height)


@dataclass(frozen=True)
class Gaps(NumberBlock):
    """A was-missing flag for each number that was missing in some training row."""

    numbers: Array

    @classmethod
    def fit(cls, numbers: Array) -> Self:
        return cls(np.flatnonzero(np.isnan(numbers.min(0))))

    @property
    def width(self) -> int:
        return len(self.numbers)

    def write(self, x: Array, missing: Array, out: Array) -> None:
        out[:] = missing[:, self.numbers]

    def to_onnx(self, op: Graph, x: str, missing: str) -> str:
        return op("Gather", missing, self.numbers, axis=1)


@dataclass(frozen=True)
class Components(NumberBlock):
    """Whitened principal components, which bring out small differences between like columns."""

    axes: Array

    @classmethod
    def fit(cls, sample: Array) -> Self:
        """`sample` has a row for each scaled number."""
        x = np.nan_to_num(sample)
        deviation = x.std(1)
        used = deviation > 1e-9
        if not 2 <= used.sum() <= MOST_AXES:
            return cls(np.empty((len(x), 0)))
        variances, directions = np.linalg.eigh(np.corrcoef(x[used]))
        axes = np.zeros((len(x), used.sum()))
        # The 0.03 keeps a direction with nothing but noise in it from being blown up.
        axes[used] = 0.5 * directions / np.sqrt(variances + 0.03) / deviation[used, None]
        return cls(axes)

    @property
    def width(self) -> int:
        return self.axes.shape[1]

    def write(self, x: Array, missing: Array, out: Array) -> None:
        out[:] = x @ self.axes

    def to_onnx(self, op: Graph, x: str, missing: str) -> str:
        return op("MatMul", x, self.axes)


@dataclass(frozen=True)
class OneHot(TextBlock):
    """An input for each common value. The rare ones share one, and are not kept."""

    values: tuple[str, ...]
    slots: tuple[int, ...]  # each value's input
    blank: int  # the input for a blank, or -1 for none
    other: int  # the same for any other value
    other_share: float = 0.0  # of the training rows

    @staticmethod
    def wanted_width(text: Categories) -> int:
        """A value needs five rows to deserve an input."""
        return int(np.count_nonzero(np.bincount(text.codes + 1) >= 5))

    @classmethod
    def fit(cls, column: str, text: Categories, most: int) -> Self:
        counts = np.bincount(text.codes + 1)
        codes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)] - 1
        room = max(min(cls.wanted_width(text), most), FEWEST_SLOTS)
        other, other_share = -1, 0.0
        if len(codes) == 1:
            codes = codes[:0]
        elif len(codes) > room + 1:
            other, other_share = room, float(counts[codes[room:] + 1].sum() / counts.sum())
            codes = codes[:room]
        slots = {code: slot for slot, code in enumerate(codes.tolist())}
        blank = slots.pop(-1, other)
        values = tuple(str(text.levels[code]) for code in slots)
        return cls(column, values, tuple(slots.values()), blank, other, other_share)

    @cached_property
    def width(self) -> int:
        return max(self.blank, self.other, *self.slots) + 1

    def write(self, text: Categories, out: Array) -> None:
        slots = np.array([*self.slots, self.blank, self.other])[self.find(text)]
        rows = np.flatnonzero(slots >= 0)
        out[rows, slots[rows]] = 1

    def find(self, text: Categories) -> Array:
        """Each row's place in `values`; -2 for a blank, and -1 for any other value."""
        used, codes = np.arange(-1, len(text.levels)), text.codes + 1
        if len(used) > len(codes):  # A few rows of a large table need not look up all its levels.
            used, codes = np.unique(text.codes, return_inverse=True)
        places = [-2 if k < 0 else self._lookup.find(str(text.levels[k])) for k in used.tolist()]
        return np.array(places, np.int32)[codes]

    def to_onnx(self, op: Graph, text: str, column: Column) -> str:
        slot: Any = np.array([self.other])
        for pattern, place in spellings(self.values, column):
            found = self.blank if place is None else self.slots[place]
            slot = op("Where", op("RegexFullMatch", text, pattern=pattern), [found], slot)
        return op("Equal", op("Unsqueeze", slot, [1]), np.arange(self.width))

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.values)


BLOCKS: dict[str, type[Block]] = {
    "scaled": Scaled,
    "bins": Bins,
    "gaps": Gaps,
    "components": Components,
    "one_hot": OneHot,
}
