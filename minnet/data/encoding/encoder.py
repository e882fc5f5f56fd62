"""The encoder: a table in, and its blocks' outputs out, side by side."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from minnet import limits
from minnet.cores import on_every_core
from minnet.data.encoding.blocks import (
    FEWEST_SLOTS,
    Bins,
    Block,
    Components,
    Gaps,
    NumberBlock,
    OneHot,
    Scaled,
    TextBlock,
)
from minnet.data.encoding.drift import ENOUGH_ROWS, Drift
from minnet.data.encoding.scaling import CYCLES, Scaler, Scaling, all_numbers, sample_columns
from minnet.data.table import Column, Table
from minnet.errors import InputError, warn

Array = np.ndarray
CHUNK_CELLS = 1 << 17  # Rows are encoded in chunks that stay in the processor's cache.
MEAN_ROWS = 2000
MOST_SLOTS = 1000  # inputs for one category column
ONE_HOT_CELLS = limits.ENCODED_CELLS // 2  # for them all together


@dataclass(frozen=True)
class Encoder:
    columns: tuple[Column, ...]
    scaler: Scaler
    blocks: tuple[Block, ...]
    drift: Drift
    mean: Array  # subtracted from the output, unless it is empty

    @classmethod
    def fit(
        cls, table: Table, scaling: Scaling = "standard", bins: int = 0, components: bool = False
    ) -> Self:
        numbers = all_numbers(table)
        sample = sample_columns(numbers)
        scaler = Scaler.fit(numbers, sample, scaling)
        if bins or components:
            sample = scaler.scale(sample.T).T
        blocks = [
            Scaled(numbers.shape[1]),
            *([Bins.fit(sample, bins)] if bins else []),
            Gaps.fit(numbers),
            *_fit_categories(table),
            *([Components.fit(sample)] if components else []),
        ]
        encoder = cls(table.columns, scaler, with_width(blocks), Drift.fit(table), np.empty(0))
        limits.check(encoder.width, limits.ENCODED_WIDTH, "encoded columns")
        if scaling != "robust":
            return encoder
        rows = np.random.default_rng(0).permutation(len(table))[:MEAN_ROWS]
        mean = encoder.encode(table.take(rows)).mean(0, np.float64)
        return replace(encoder, mean=mean.astype(np.float32))

    @cached_property
    def places(self) -> list[slice]:
        """Where in the output each block writes."""
        edges = accumulate((block.width for block in self.blocks), initial=0)
        return [slice(start, stop) for start, stop in pairwise(edges)]

    @property
    def width(self) -> int:
        return self.places[-1].stop

    @property
    def row_size(self) -> int:
        """About how many numbers an encoded row takes."""
        return self.width

    def encode(self, table: Table, dtype: np.dtype | str = "float32") -> Any:
        rows = len(table)
        limits.check(rows * self.width, limits.ENCODED_CELLS, "encoded cells")
        out = np.zeros((rows, self.width), dtype)
        number_blocks, number_width = self._number_blocks
        size = CHUNK_CELLS // (number_width + 1) + 1

        def fill(start: int) -> None:
            x, missing = self.scaled_numbers(
                table if rows <= size else table.take(slice(start, start + size))
            )
            for block, place in number_blocks:
                block.write(x, missing, out[start : start + size, place])

        on_every_core(fill, range(0, rows, size))
        for block, place in zip(self.blocks, self.places, strict=True):
            if isinstance(block, TextBlock):
                block.write(table.texts[block.column], out[:, place])
        if len(self.mean):
            out -= self.mean
        return out

    def owners(self) -> tuple[list[str], Array]:
        """The columns that are used, and each input's place among them; -1 for a component."""
        used = [column for column in self.columns if column.kind != "ignored"]
        places = {column.name: place for place, column in enumerate(used)}
        numbers, dates = (
            [places[c.name] for c in used if c.kind == kind] for kind in ("number", "date")
        )
        of_number = np.array(numbers + dates + 2 * np.repeat(dates, len(CYCLES)).tolist(), int)
        found = [
            np.append(of_number, -1)[block.sources]
            if isinstance(block, NumberBlock)
            else np.full(block.width, places.get(getattr(block, "column", ""), 0))
            for block in self.blocks
        ]
        return list(places), np.concatenate(found)

    def scaled_numbers(self, table: Table) -> tuple[Array, Array]:
        """With 0 for those that are missing; and which those are."""
        x = self.scaler.scale(all_numbers(table))
        missing = np.isnan(x)
        x[missing] = 0
        return x, missing

    def warn_of_changes(self, table: Table) -> None:
        """Name the columns in which new rows are unlike the training rows."""
        self.drift.warn_of_changes(table)
        for block in self.blocks:
            if isinstance(block, OneHot):
                text = table.texts[block.column]
                new = text.codes[block.find(text) == -1]
                # Rare values are not kept, so new ones show only by being far too many.
                are_many = len(new) > max(len(table) * (1 + block.other_share) / 2, ENOUGH_ROWS)
                if len(new) and (block.other < 0 or are_many):
                    name, value = block.column, text.levels[new[0]]
                    warn(f"column {name!r} has values not seen in training, such as {value!r}")

    @cached_property
    def _number_blocks(self) -> tuple[list[tuple[NumberBlock, slice]], int]:
        pairs = zip(self.blocks, self.places, strict=True)
        found = [(block, place) for block, place in pairs if isinstance(block, NumberBlock)]
        return found, sum(block.width for block, _ in found)


def with_width(blocks: list[Block]) -> tuple[Block, ...]:
    used = tuple(block for block in blocks if block.width)
    if not used:
        raise InputError(
            "no column is left to learn from: all are IDs, constant, or text with no common word"
        )
    return used


def _fit_categories(table: Table) -> list[OneHot]:
    """If memory is short, the columns with the most values give up their rarest."""
    wanted = {name: OneHot.wanted_width(text) for name, text in table.texts.items()}
    widths, most = np.array(list(wanted.values())), MOST_SLOTS
    while most > FEWEST_SLOTS and len(table) * np.minimum(widths, most).sum() > ONE_HOT_CELLS:
        most -= 1
    for name, width in wanted.items():
        if width > most + 1:
            warn(
                f"only {most:,} of {width:,} values in {name!r} are told apart; see model.embedding"
            )
    return [OneHot.fit(name, text, most) for name, text in table.texts.items()]
