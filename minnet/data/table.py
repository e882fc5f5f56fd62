"""A table after reading: every column has a kind, and its cells have that kind's type."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

Kind = Literal["number", "category", "date", "ignored"]


@dataclass(frozen=True)
class ReadOptions:
    """The reading decisions that a user can override. One left out is worked out from the file."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None  # lines above the header
    sheet: str | int | None = None  # a name, or a position from 1
    date_format: str | None = None  # as for strptime
    missing: tuple[str, ...] = ()  # markers besides the usual ones
    kinds: dict[str, Kind] = field(default_factory=dict)


@dataclass(frozen=True)
class Column:
    """How one column is read. A model stores these, so that new rows are read the same way."""

    name: str
    kind: Kind
    reason: str = ""  # why it is ignored
    decimal: str = ""  # the mark seen in training, which settles a later 1,234
    day_first: bool | None = None  # the order seen in training, which settles a later 01/02/2024
    date_format: str = ""  # the user's own
    missing: tuple[str, ...] = ()  # the user's own markers
    numerals: tuple[str, ...] = ()  # categories such as 00417, which may come back as numbers

    def __post_init__(self) -> None:
        # JSON gives tuples back as lists.
        object.__setattr__(self, "missing", tuple(self.missing))
        object.__setattr__(self, "numerals", tuple(self.numerals))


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
