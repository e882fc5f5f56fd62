"""Deciding each column's kind, and reading its cells as that kind. Files and frames share this."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import get_args

import numpy as np

from minnet.data.cells import (
    GAPS,
    Cells,
    as_text,
    counts,
    in_order,
    merge_case,
    recode,
    spread,
    without,
)
from minnet.data.dates import is_date, parse_date
from minnet.data.numerals import decimal_mark, is_number, is_padded, parse_numbers, plain_spelling
from minnet.data.source import Block, Source
from minnet.data.table import Categories, Column, Kind, ReadOptions, Table
from minnet.errors import InputError, suggest, warn

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^unnamed: 0$)|[a-z]I[Dd]$")
COUNTER_NAME = re.compile(r"(?i)(^|[\W_])(no|nr|number|row|index|idx)\.?$|^#$|^row|id$")
ENOUGH_ROWS = 20  # fewer can all differ by chance

Reading = tuple[Column, Cells | None]


@dataclass
class ColumnReader:
    source: Source
    block: Block
    options: ReadOptions

    def infer(self, roles: Mapping[int, str], target: int | None = None) -> Table:
        """Read every column but the target, as the kind that its cells or the user say."""
        forced = {}
        for name, kind in self.options.kinds.items():
            if kind not in get_args(Kind):
                raise InputError(f"{kind!r} is no kind; {suggest(str(kind), get_args(Kind))}")
            forced[self.source.find(str(name), "named in data.kinds")] = kind
        readings: list[Reading] = []
        for place, name in enumerate(self.source.names):
            if place in roles:
                readings.append((Column(name, "ignored", roles[place]), None))
            elif place != target:
                readings.append(self.infer_column(place, forced.get(place)))
        return self._table(tuple(column for column, _ in readings), readings)

    def match(self, columns: tuple[Column, ...], learned: dict[str, Column]) -> Table:
        """Read the columns of a model. `learned` carries marks and date orders between blocks."""
        readings = []
        for column in columns:
            if column.kind != "ignored":
                place = self.source.find(column.name, "the model needs it")
                cells = without(self.block.cells(place), (*column.missing, *self.options.missing))
                readings.append(self._read(learned.get(column.name, column), cells, strict=True))
                learned[column.name] = readings[-1][0]
        return self._table(columns, readings)

    def _table(self, columns: tuple[Column, ...], readings: Sequence[Reading]) -> Table:
        def matrix(kind: Kind) -> np.ndarray:
            parts = [np.asarray(cells) for column, cells in readings if column.kind == kind]
            values = np.empty((len(self.block.lines), len(parts)))
            for place, cells in enumerate(parts):
                values[:, place] = cells
            return values

        categories = tuple(cells for _, cells in readings if isinstance(cells, Categories))
        return Table(columns, matrix("number"), matrix("date"), categories)

    def infer_column(self, place: int, kind: Kind | None = None) -> Reading:
        name = self.source.names[place]
        if kind == "ignored":
            return Column(name, kind, "set in data.kinds"), None
        cells = without(self.block.cells(place), self.options.missing)
        guess = "category" if place in self.source.categorical else self.guess_kind(cells)
        column = Column(name, kind or guess, missing=self.options.missing)
        if column.kind == "category":
            text = as_text(cells)
            if not kind and place not in self.source.categorical and _are_ids(name, text):
                return Column(name, "ignored", "an ID or free text"), None
            cells, merged = merge_case(text)
            if merged:
                self.source.notes.append(f"in {name!r}, {merged}")
            column = replace(column, numerals=_numerals(cells))
        column, cells = self._read(column, cells, strict=False)
        if not kind and (reason := self._why_useless(place, column, cells)):
            return Column(name, "ignored", reason), None
        return column, cells

    def guess_kind(self, cells: Cells) -> Kind:
        if isinstance(cells, np.ndarray):
            if cells.dtype.kind == "M":
                return "date"
            if not self.options.date_format or not self._fit_date_format(as_text(cells[:200])):
                return "number"
            return "date"
        present = [i for i, level in enumerate(cells.levels) if level.lower() not in GAPS]
        if not present:
            return "category"
        if self.options.date_format and self._fit_date_format(cells):
            return "date"
        sample = present[:: len(present) // 100 + 1]
        texts = cells.levels[sample]
        dates = sum(is_date(text, self.options.date_format or "") for text in texts[:20])
        if dates >= 0.75 * len(texts[:20]):
            return "date"
        words = [i for i, text in zip(sample, texts, strict=True) if not is_number(text)]
        numbers = len(sample) - len(words)
        # A few words among many numbers are slips. Among few, as in 1, 2, 5more, they are values.
        are_slips = numbers > max(10, 5 * len(words)) or (
            len(words) == 1 and numbers > 2 and counts(cells)[words[0]] == 1
        )
        if words and not are_slips:
            return "category"
        # Zeros in front mark a code, such as a postcode. A padded count also takes the value 0.
        if any(map(is_padded, cells.levels)) and all(level.strip("0") for level in cells.levels):
            return "category" if all(text.isdigit() for text in texts) else "number"
        return "number"

    def _fit_date_format(self, text: Categories) -> bool:
        """Whether bare digits, such as 20240131, are dates in the user's format."""
        pattern = self.options.date_format or ""
        sample = text.levels[:200]
        return len(sample) > 0 and all(len(t) >= 6 and is_date(t, pattern) for t in sample)

    def _why_useless(self, place: int, column: Column, cells: Cells) -> str:
        values = cells.codes if isinstance(cells, Categories) else cells
        absent = values < 0 if isinstance(cells, Categories) else np.isnan(values)
        if absent.all():
            return "empty"
        if (values == values[0]).all():
            return "constant"
        if column.kind != "number":
            return ""
        if ID_NAME.search(column.name):
            ids = values[~absent]
            if (ids % 1 == 0).all() and len(np.unique(ids)) >= 0.9 * len(ids):
                return "an ID"
        # A bare 1, 2, 3... may be a measurement in a made-up table, so a counter needs more signs.
        leads = place == 0 and len(self.source.names) > 2 and values[0] in (0, 1)
        if COUNTER_NAME.search(column.name) or (leads and len(values) >= ENOUGH_ROWS):
            return "a row number" if (np.diff(values) == 1).all() else ""
        return ""

    def _read(self, column: Column, cells: Cells, strict: bool) -> tuple[Column, Cells]:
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
            return np.array([parse_date(level, day_first, pattern) for level in text.levels])

        column = replace(column, date_format=pattern)
        by_day = parse(True)
        if all(re.match(r"\d{4}", level) for level in text.levels):
            return column, by_day
        by_month = parse(False)
        only_day = np.flatnonzero(np.isnan(by_month) > np.isnan(by_day))
        only_month = np.flatnonzero(np.isnan(by_day) > np.isnan(by_month))
        either = np.flatnonzero(abs(by_day - by_month) > 0)
        fix = "set data.date_format, such as to '%d/%m/%Y' or '%m/%d/%Y'"
        day_first = column.day_first
        if order := re.search("%d.*%m|%m.*%d", self.options.date_format or ""):
            day_first = order[0].startswith("%d")
        elif day_first is not None:
            if len(contrary := only_month if day_first else only_day):
                fault = "has its day and month in another order than earlier dates"
                raise InputError(f"{self._quote(column, text, contrary[0])} {fault}; {fix}")
        elif len(only_day) and len(only_month):
            raise InputError(
                f"{self._quote(column, text, only_day[0])} has the day first, but "
                f"{text.levels[only_month[0]]!r} the month; mend the dates, or {fix}"
            )
        elif len(only_day) or len(only_month):
            day_first = len(only_day) > 0
        elif len(either):
            if not re.match(r"\d+\.", text.levels[either[0]]):  # with points, the day comes first
                doubt = "may have the day or the month first"
                raise InputError(f"{self._quote(column, text, either[0])} {doubt}; {fix}")
            day_first = True
        if day_first is not None:
            first = "day" if day_first else "month"
            self.source.note(f"dates in {column.name!r} have the {first} first")
        return replace(column, day_first=day_first), by_day if day_first else by_month


def _are_ids(name: str, text: Categories) -> bool:
    rows = int((text.codes >= 0).sum())
    enough = rows >= ENOUGH_ROWS or (rows > 1 and bool(ID_NAME.search(name)))
    return enough and len(text.levels) >= 0.9 * rows


def _numerals(text: Categories) -> tuple[str, ...]:
    """The levels that are numbers, if pandas or a spreadsheet would spell any of them otherwise."""
    plain = {level: spelling for level in text.levels if (spelling := plain_spelling(level))}
    return tuple(sorted(plain)) if any(level != plain[level] for level in plain) else ()


def _respell(text: Categories, numerals: Sequence[str]) -> Categories:
    """Spell the levels that are numbers as in training: 417 or 417.0 as 00417."""
    known = {plain_spelling(numeral): numeral for numeral in numerals}
    known |= {numeral: numeral for numeral in numerals}
    plain = [level if level in known else plain_spelling(level) or level for level in text.levels]
    names = [known.get(name, name) for name in plain]
    return text if names == text.levels.tolist() else recode(text.codes, names)
