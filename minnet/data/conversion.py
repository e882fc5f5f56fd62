"""Reading a column's cells as its kind, and saying where they do not fit it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from minnet.data.cells import GAPS, Cells, as_text, counts, in_order, recode, spread, without
from minnet.data.dates import parse_date, parse_serial
from minnet.data.numerals import decimal_mark, is_number, parse_numbers, plain_spelling
from minnet.data.source import Block, Source
from minnet.data.table import Categories, Column, Kind, ReadOptions, Table
from minnet.errors import InputError, warn

Reading = tuple[Column, Cells | None]


@dataclass
class ColumnReader:
    source: Source
    block: Block
    options: ReadOptions

    def match(self, columns: tuple[Column, ...], learned: dict[str, Column]) -> Table:
        """Read the columns of a model. `learned` carries marks and date orders between blocks."""
        readings = []
        for column in columns:
            if column.kind != "ignored":
                place = self.source.find(column.name, "the model needs it")
                cells = without(self.block.cells(place), (*column.missing, *self.options.missing))
                readings.append(self.read(learned.get(column.name, column), cells, strict=True))
                learned[column.name] = readings[-1][0]
        return self.table(columns, readings)

    def table(self, columns: tuple[Column, ...], readings: Sequence[Reading]) -> Table:
        def matrix(kind: Kind) -> np.ndarray:
            parts = [np.asarray(cells) for column, cells in readings if column.kind == kind]
            values = np.empty((len(self.block.lines), len(parts)))
            for place, cells in enumerate(parts):
                values[:, place] = cells
            return values

        categories = tuple(cells for _, cells in readings if isinstance(cells, Categories))
        return Table(columns, matrix("number"), matrix("date"), categories)

    def read(self, column: Column, cells: Cells, strict: bool) -> tuple[Column, Cells]:
        if column.kind == "category":
            return column, in_order(_respell(as_text(cells), column.numerals))
        if isinstance(cells, np.ndarray):
            if column.kind == "date" and cells.dtype.kind == "M":
                return column, (cells - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
            if column.kind == "number" and cells.dtype.kind != "M":
                if (infinite := np.isinf(cells)).any():
                    where = self.where(column, int(infinite.argmax()))
                    raise InputError(f"{where} is infinity; replace it, with NaN if it is missing")
                return column, cells
        text = as_text(cells)
        column, values = (self._numbers if column.kind == "number" else self._dates)(column, text)
        self._report_unread(column, text, values, strict)
        return column, spread(values, text)

    def where(self, column: Column, row: int) -> str:
        return f"column {column.name!r}, {self.source.unit} {self.block.lines[row]}"

    def _quote(self, column: Column, text: Categories, level: int | np.integer) -> str:
        where = self.where(column, int((text.codes == level).argmax()))
        return f"{where}: {text.levels[level][:40]!r}"

    def _report_unread(
        self, column: Column, text: Categories, values: np.ndarray, strict: bool
    ) -> None:
        unread = [i for i in np.flatnonzero(np.isnan(values)) if text.levels[i].lower() not in GAPS]
        if not unread:
            return
        fault = f"{self._quote(column, text, unread[0])} is not a {column.kind}"
        option = "data.decimal" if column.kind == "number" else "data.date_format"
        rows = counts(text)
        count = int(rows[unread].sum())
        if strict and count > rows.sum() / 2:
            raise InputError(
                f"{fault}, as the model needs; mend it, or set {option} or data.missing"
            )
        others = f", as do {count - 1:,} more cells" if count > 1 else ""
        warn(f"{fault} and counts as missing{others}; see {option}, data.missing and data.kinds")

    @cached_property
    def _file_decimal(self) -> str:
        columns = map(self.block.cells, range(len(self.source.names)))
        texts = (cells.levels[:200] for cells in columns if isinstance(cells, Categories))
        return self.source.decimal or decimal_mark(chain.from_iterable(texts))

    def _numbers(self, column: Column, text: Categories) -> tuple[Column, np.ndarray]:
        levels = text.levels.tolist()
        decimal = self.options.decimal or decimal_mark(levels)
        if not decimal:
            marked = (i for i, t in enumerate(levels) if ("." in t or "," in t) and is_number(t))
            if (level := next(marked, None)) is not None:
                decimal = self._file_decimal or self._settle_decimal(column, text, level)
        if decimal == ",":
            self.source.note("numbers have decimal commas")
        values = parse_numbers(levels, decimal or ".")
        return replace(column, decimal=decimal or column.decimal), values

    def _settle_decimal(self, column: Column, text: Categories, level: int) -> str:
        """The mark for values like 1,234 when nothing in the file tells which is meant."""
        seen = "," if "," in text.levels[level] else "."
        separator = self.source.separator
        custom = {",": ".", ";": ","}.get(separator, column.decimal)
        if column.decimal and column.decimal in (seen, custom):
            return column.decimal
        if seen == "." and separator != ";":
            return "."
        doubt = f"{self._quote(column, text, level)} may have a decimal mark or a thousands mark"
        if separator not in (",", ""):
            raise InputError(f"{doubt}; set data.decimal to '.' or ','")
        warn(f"{doubt}; it is read as thousands, unless you set data.decimal to ','")
        return "."

    def _dates(self, column: Column, text: Categories) -> tuple[Column, np.ndarray]:
        pattern = self.options.date_format or column.date_format

        def parse(day_first: bool) -> np.ndarray:
            days = np.array([parse_date(level, day_first, pattern) for level in text.levels])
            days[np.isnan(days)] = [parse_serial(level) for level in text.levels[np.isnan(days)]]
            return days

        column = replace(column, date_format=pattern)
        by_day = parse(True)
        if all(level[:4].isdigit() for level in text.levels):  # the year comes first
            return column, by_day
        by_month = parse(False)
        only_day = np.flatnonzero(np.isnan(by_month) > np.isnan(by_day))
        only_month = np.flatnonzero(np.isnan(by_day) > np.isnan(by_month))
        either = np.flatnonzero(abs(by_day - by_month) > 0)
        fix = "set data.date_format to '%d/%m/%Y' or '%m/%d/%Y', or write dates as 2024-01-31"
        day_first = column.day_first
        if order := re.search("%d.*%m|%m.*%d", self.options.date_format or ""):
            day_first = order[0].startswith("%d")
        elif len(only_day) and len(only_month):
            raise InputError(
                f"{self._quote(column, text, only_day[0])} has the day first, but "
                f"{text.levels[only_month[0]]!r} the month; {fix}"
            )
        else:
            # With points, the day comes first unless a date shows otherwise.
            dotted = [i for i in either if re.match(r"\d+\.", text.levels[i])]
            if proofs := [*only_month, *only_day, *dotted]:
                day_first = not len(only_month)
                if column.day_first not in (None, day_first):
                    fault = "has its day and month in another order than earlier dates"
                    raise InputError(f"{self._quote(column, text, proofs[0])} {fault}; {fix}")
            elif len(either) and day_first is None:
                doubt = "may have the day or the month first"
                raise InputError(f"{self._quote(column, text, either[0])} {doubt}; {fix}")
        if day_first is not None:
            first = "day" if day_first else "month"
            self.source.note(f"dates in {column.name!r} have the {first} first")
        return replace(column, day_first=day_first), by_day if day_first else by_month


def _respell(text: Categories, numerals: Sequence[str]) -> Categories:
    """Spell the levels that are numbers as in training: 417 or 417.0 as 00417."""
    known = {plain_spelling(numeral): numeral for numeral in numerals}
    known |= {numeral: numeral for numeral in numerals}
    plain = [level if level in known else plain_spelling(level) or level for level in text.levels]
    names = [known.get(name, name) for name in plain]
    return text if names == text.levels.tolist() else recode(text.codes, names)
