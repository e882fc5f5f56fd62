"""A table after reading: every column has a kind, and its cells have that kind's type."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

Kind = Literal["number", "category", "date", "ignored"]


@dataclass(frozen=True)
class Column:
    """How one column is read. A model stores these, so that new rows are read the same way."""

    name: str
    kind: Kind
    reason: str = ""  # why it is ignored


@dataclass(frozen=True)
class Categories:
    """A column of repeated values: row i holds `levels[codes[i]]`, or nothing if its code is -1."""

    codes: np.ndarray
    levels: np.ndarray  # sorted

    def take(self, rows: np.ndarray | slice) -> "Categories":
        return Categories(self.codes[rows], self.levels)


@dataclass(frozen=True)
class Table:
    """Feature columns, grouped by kind. Each group keeps the order of `columns`."""

    columns: tuple[Column, ...]
    numbers: np.ndarray  # (rows, number columns); NaN where missing, never infinite
    dates: np.ndarray  # (rows, date columns); days since 1970, NaN where missing
    categories: tuple[Categories, ...]  # their levels are text

    def __len__(self) -> int:
        return len(self.numbers)

    def names(self, kind: Kind) -> list[str]:
        return [column.name for column in self.columns if column.kind == kind]

    def take(self, rows: np.ndarray | slice) -> "Table":
        categories = tuple(column.take(rows) for column in self.categories)
        return Table(self.columns, self.numbers[rows], self.dates[rows], categories)


@dataclass(frozen=True)
class Dataset:
    """A table with its labels, and whatever else belongs to each row but is no feature."""

    table: Table
    labels: Categories  # none missing; the levels are the classes, in the user's own type
    groups: np.ndarray | None = None  # rows with one code stay on one side of a split
    times: np.ndarray | None = None  # numbers that sort from earliest to latest
    weights: np.ndarray | None = None
    notes: tuple[str, ...] = ()  # how the file was read, and what was skipped

    def __len__(self) -> int:
        return len(self.table)

    def take(self, rows: np.ndarray) -> "Dataset":
        def pick(values: np.ndarray | None) -> np.ndarray | None:
            return None if values is None else values[rows]

        return replace(
            self,
            table=self.table.take(rows),
            labels=self.labels.take(rows),
            groups=pick(self.groups),
            times=pick(self.times),
            weights=pick(self.weights),
        )
