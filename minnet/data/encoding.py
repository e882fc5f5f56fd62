"""Turns a table into a network's inputs, by rules that are learned from the training rows alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from minnet import limits
from minnet.data import numbers as rules
from minnet.data.table import Categories, Column, Table
from minnet.errors import InputError, warn
from minnet.nn.arrays import Array
from minnet.training.engines import on_every_core

BLOCK_CELLS = 1 << 17  # rows are encoded in blocks that stay in the processor's cache
MEAN_ROWS = 2000
CYCLES = np.array([365.2425, 7.0, 1.0])  # days


@dataclass(frozen=True)
class Encoder:
    """Outputs scaled numbers, bins, was-missing flags, one-hot categories, then components."""

    columns: tuple[Column, ...]
    scaling: rules.Scaling
    # A number becomes x = (raw - centre) · factor. A missing one becomes 0.
    centre: Array
    factor: Array
    # Bin k is a ramp over number binned[k]: height · clip((x - low) · slope, 0, 1).
    binned: Array
    low: Array
    slope: Array
    height: Array
    flagged: Array  # the numbers that were missing in some training row
    # For each category column, every value seen and its output; None stands for a blank.
    vocabularies: tuple[dict[str | None, int], ...]
    axes: Array  # the components are x · axes
    mean: Array  # subtracted from the output, unless it is empty

    @staticmethod
    def fit(
        table: Table, scaling: rules.Scaling = "standard", bins: int = 0, components: bool = False
    ) -> "Encoder":
        numbers = _numbers(table)
        sample = rules.sample_columns(numbers)
        centre, factor = rules.fit_scale(numbers, sample, scaling)
        if bins or components:
            sample = rules.rescale(sample, centre[:, None], factor[:, None], scaling)
        encoder = Encoder(
            table.columns,
            scaling,
            centre,
            factor,
            *rules.fit_bins(sample, bins),
            flagged=np.flatnonzero(np.isnan(numbers.min(0))),
            vocabularies=tuple(_vocabulary(c, len(table.categories)) for c in table.categories),
            axes=rules.fit_axes(sample) if components else np.empty((len(centre), 0)),
            mean=np.empty(0),
        )
        if not encoder.width:
            raise InputError("no column is left to learn from: all are IDs, free text or constant")
        limits.check(encoder.width, limits.ENCODED_WIDTH, "encoded columns")
        if scaling != "robust":
            return encoder
        rows = np.random.default_rng(0).permutation(len(table))[:MEAN_ROWS]
        return replace(
            encoder, mean=encoder.encode(table.take(rows)).mean(0, np.float64).astype("f4")
        )

    @cached_property
    def edges(self) -> list[int]:
        """Where each part of the output stops; every category column is a part."""
        slots = [max(vocabulary.values(), default=-1) + 1 for vocabulary in self.vocabularies]
        parts = [len(self.centre), len(self.binned), len(self.flagged), *slots, self.axes.shape[1]]
        return np.cumsum(parts).tolist()

    @property
    def width(self) -> int:
        return self.edges[-1]

    def encode(self, table: Table, dtype: np.dtype | str = "float32") -> Array:
        rows, edges = len(table), self.edges
        limits.check(rows * edges[-1], limits.ENCODED_CELLS, "encoded cells")
        out = np.zeros((rows, edges[-1]), dtype)
        numbers, block = _numbers(table), BLOCK_CELLS // (edges[2] + 1) + 1

        def fill(start: int) -> None:
            part = out[start : start + block]
            x = rules.rescale(
                numbers[start : start + block], self.centre, self.factor, self.scaling
            )
            missing = np.isnan(x)
            x[missing] = 0
            part[:, : edges[0]] = x
            if len(self.binned):
                ramps = (x.take(self.binned, 1) - self.low) * self.slope
                part[:, edges[0] : edges[1]] = ramps.clip(0, 1, ramps) * self.height
            if len(self.flagged):
                part[:, edges[1] : edges[2]] = missing[:, self.flagged]
            if self.axes.size:
                part[:, edges[-2] :] = x @ self.axes

        on_every_core(fill, range(0, rows, block))
        for i, column in enumerate(table.categories):
            slots = self._slots(i, column)
            known = np.flatnonzero(slots >= 0)
            out[known, edges[2 + i] + slots[known]] = 1
        if len(self.mean):
            out -= self.mean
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


def _vocabulary(column: Categories, columns: int) -> dict[str | None, int]:
    """Common values get an output each. Past a cap that bounds memory, the rare ones share one."""
    values = [None, *map(str, column.levels)]
    counts = np.bincount(column.codes + 1, minlength=len(values))
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    room = min(100_000_000 // (len(column.codes) * columns), 1000, int((counts >= 5).sum()))
    slots = np.minimum(np.arange(len(order)), max(room, 32)).tolist()
    return dict(zip((values[k] for k in order), slots, strict=True)) if len(order) > 1 else {}
