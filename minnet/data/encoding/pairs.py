"""The encoder for networks that start with an Embedding: each row becomes a short list of pairs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from minnet import limits
from minnet.cores import on_every_core
from minnet.data.encoding.blocks import Gaps, Knots, NumberBlock, OneHot, Scaled
from minnet.data.encoding.drift import Drift
from minnet.data.encoding.encoder import CHUNK_CELLS, Encoder, with_width
from minnet.data.encoding.lists import ListBlock, SparseColumns, Words
from minnet.data.encoding.scaling import Scaler, Scaling, all_numbers, sample_columns
from minnet.data.pair_rows import PairRows
from minnet.data.table import Table

MOST_SLOTS = 500_000  # inputs for one category column
MANY_VALUES = 200  # A category with more has mostly rare inputs.


@dataclass(frozen=True)
class PairEncoder(Encoder):
    """Its blocks come in the order of `PairRows`: plain, blended, single, and then listed."""

    @classmethod
    def fit_and_encode(
        cls, table: Table, scaling: Scaling, bins: int, dtype: str
    ) -> tuple[Self, PairRows]:
        numbers = all_numbers(table)
        sample = sample_columns(numbers)
        scaler = Scaler.fit(numbers, sample, scaling)
        texts = table.names("text")
        categories = [
            OneHot.fit(name, text, MOST_SLOTS)
            for name, text in table.texts.items()
            if name not in texts
        ]
        lists: list[Any] = [Words.fit(name, table.texts[name]) for name in texts]
        if table.sparse is not None:
            block = SparseColumns.fit(table.sparse)
            lists.append((block, block.matrix(table)))
        blocks = [
            Scaled(numbers.shape[1]),
            Gaps.fit(numbers),
            *([Knots.fit(scaler.scale(sample.T).T, bins)] if bins else []),
            *sorted(categories, key=lambda block: block.width),
            *(block for block, _ in lists),
        ]
        encoder = cls(table.columns, scaler, with_width(blocks), Drift.fit(table), np.empty(0))
        limits.check(encoder.width, limits.EMBEDDED_WIDTH, "inputs")
        return encoder, encoder._encode(table, dtype, [x for block, x in lists if block.width])

    @cached_property
    def knots(self) -> tuple[int, int]:
        """The first of their inputs, and the one after the last."""
        pairs = zip(self.blocks, self.places, strict=True)
        return next(((at.start, at.stop) for each, at in pairs if isinstance(each, Knots)), (0, 0))

    @cached_property
    def rare(self) -> tuple[int, int]:
        """The same for the inputs that few rows have: words, and many-valued categories."""
        for block, place in zip(self.blocks, self.places, strict=True):
            is_many_valued = isinstance(block, OneHot) and block.width > MANY_VALUES
            if is_many_valued or isinstance(block, ListBlock):
                return place.start, self.width
        return 0, 0

    @cached_property
    def fixed_pairs(self) -> int:
        """About how many inputs with a weight near 1 a row has."""
        return sum(max(_columns(block), 1) for block in self.blocks if not isinstance(block, Gaps))

    @cached_property
    def row_size(self) -> int:
        return 2 * self.fixed_pairs + 300 * any(isinstance(each, ListBlock) for each in self.blocks)

    def encode(self, table: Table, dtype: np.dtype | str = "float32") -> PairRows:
        lists = [block.matrix(table) for block in self.blocks if isinstance(block, ListBlock)]
        return self._encode(table, dtype, lists)

    def _encode(self, table: Table, dtype: np.dtype | str, lists: list[Any]) -> PairRows:
        edges = np.cumsum([0, *map(_columns, self.blocks)]).tolist()
        limits.check(len(table) * edges[-1], limits.ENCODED_CELLS, "encoded cells")
        fixed, size = (
            np.empty((len(table), edges[-1]), dtype),
            CHUNK_CELLS // (edges[-1] + 1) + 4000,
        )
        placed = list(zip(self.blocks, self.places, edges, edges[1:], strict=False))

        def fill(start: int) -> None:
            x, missing = self.scaled_numbers(table.take(slice(start, start + size)))
            for block, inputs, first, last in placed:
                out = fixed[start : start + size, first:last]
                if isinstance(block, NumberBlock):
                    block.write(x, missing, out)
                if isinstance(block, Knots):
                    out += inputs.start

        on_every_core(fill, range(0, len(table), size))
        for block, inputs, first, _ in placed:
            if isinstance(block, OneHot):
                slots = block.slots_of(table.texts[block.column])
                fixed[:, first] = np.where(slots < 0, -1, slots + inputs.start)

        plain = sum(block.width for block in self.blocks if isinstance(block, Scaled | Gaps))
        blended = sum(_columns(block) for block in self.blocks if isinstance(block, Knots))
        if not lists:
            nothing = np.zeros(len(table) + 1, np.int64), np.empty(0, np.int32), np.empty(0, dtype)
            return PairRows(fixed, plain, blended, *nothing)
        from scipy.sparse import hstack

        listed = PairRows.of(hstack(lists, "csr") if lists[1:] else lists[0], dtype)
        listed.inputs[:] += self.width - sum(each.shape[1] for each in lists)  # They are our own.
        return listed._replace(fixed=fixed, plain=plain, blended=blended)


def _columns(block: Any) -> int:
    """How many of `PairRows.fixed` it writes."""
    if isinstance(block, Knots):
        return len(block.numbers)
    return block.width if isinstance(block, NumberBlock) else int(isinstance(block, OneHot))
