"""Deciding each column's kind from its cells. Files and frames share these rules."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

import numpy as np

from minnet.data.cells import GAPS, Cells, as_text, counts, merge_case, without
from minnet.data.conversion import ColumnReader, Reading
from minnet.data.dates import is_date, parse_serial
from minnet.data.numerals import is_number, is_padded, plain_spelling
from minnet.data.source import Source
from minnet.data.table import Categories, Column, Kind, Table
from minnet.errors import InputError, suggest, warn

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^__index_level)|[a-z]I[Dd]$")
COUNTER_NAME = re.compile(r"(?i)(^|[\W_])(no|nr|number|row|index|idx)\.?$|^#$|^row|id$")
DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datum)($|[\W_]))|[a-z]Date$")
WITH_UNIT = re.compile(r"-?\d[\d.,]* ?([^\d\s.,]{1,6})")
ENOUGH_ROWS = 20  # fewer can all differ by chance
SAMPLE = 100  # distinct values that a guess looks at


def infer_table(reader: ColumnReader, roles: Mapping[int, str], target: int | None = None) -> Table:
    """Read every column but the target, as the kind that its cells or the user say."""
    forced = {}
    for name, kind in reader.options.kinds.items():
        if kind not in get_args(Kind):
            raise InputError(f"{kind!r} is no kind; {suggest(str(kind), get_args(Kind))}")
        forced[reader.source.find(str(name), "named in data.kinds")] = kind
    readings: list[Reading] = []
    for place, name in enumerate(reader.source.names):
        if place in roles:
            readings.append((Column(name, "ignored", roles[place]), None))
        elif place != target:
            readings.append(infer_column(reader, place, forced.get(place)))
    return reader.table(tuple(column for column, _ in readings), readings)


def infer_column(reader: ColumnReader, place: int, forced: Kind | None) -> Reading:
    source, options, name = reader.source, reader.options, reader.source.names[place]
    if forced == "ignored":
        return Column(name, forced, "set in data.kinds"), None
    cells = without(reader.block.cells(place), options.missing)
    declared = forced or ("category" if place in source.categorical else None)
    kind = declared or guess_kind(name, cells, options.date_format)
    column = Column(name, kind, missing=options.missing)
    if kind == "category":
        text = as_text(cells)
        if not declared and _are_ids(name, text):
            matches = map(WITH_UNIT.fullmatch, text.levels[:SAMPLE])
            if len(units := {match and match[1] for match in matches}) == 1 and None not in units:
                warn(f"column {name!r} is ignored; remove the unit, as in {text.levels[0]!r}")
            return Column(name, "ignored", "an ID or free text"), None
        cells, merged = merge_case(text)
        if merged:
            source.note(f"in {name!r}, {merged}")
        column = replace(column, numerals=_numerals(cells))
    column, cells = reader.read(column, cells, strict=False)
    if not forced and (reason := _why_useless(source, place, kind, cells)):
        return Column(name, "ignored", reason), None
    return column, cells


def guess_kind(name: str, cells: Cells, date_format: str | None) -> Kind:
    has_date_name = bool(DATE_NAME.search(name))
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind == "M":
            return "date"
        if not (date_format or has_date_name):
            return "number"
        sample = as_text(cells[:: len(cells) // SAMPLE + 1])
        return "date" if guess_kind(name, sample, date_format) == "date" else "number"
    present = [i for i, level in enumerate(cells.levels) if level.lower() not in GAPS]
    if not present:
        return "category"
    places = present[:: len(present) // SAMPLE + 1]
    texts = cells.levels[places]
    if has_date_name and not any(np.isnan(parse_serial(text)) for text in texts):
        return "date"
    # strptime takes 1234 for a date in '%Y%m%d', so a date is held to six characters or more.
    dates = sum(len(text) >= 6 and is_date(text, date_format or "") for text in texts[:20])
    if dates >= 0.75 * len(texts[:20]):
        return "date"
    words = [i for i, text in zip(places, texts, strict=True) if not is_number(text)]
    numbers = len(places) - len(words)
    # A few words among many numbers are slips. Among few, as in 1, 2, 5more, they are values.
    is_one_slip = len(words) == 1 and numbers > 2 and counts(cells)[words[0]] == 1
    if words and not is_one_slip and numbers <= max(10, 5 * len(words)):
        return "category"
    # Zeros in front mark a code, such as a postcode. A padded count also takes the value 0.
    is_code = any(map(is_padded, cells.levels)) and all(level.strip("0") for level in cells.levels)
    return "category" if is_code and not re.search("[.,]", "".join(texts)) else "number"


def _are_ids(name: str, text: Categories) -> bool:
    rows = int((text.codes >= 0).sum())
    enough = rows >= ENOUGH_ROWS or (rows > 1 and bool(ID_NAME.search(name)))
    return enough and len(text.levels) >= 0.9 * rows


def _why_useless(source: Source, place: int, kind: Kind, cells: Cells) -> str:
    values = cells.codes if isinstance(cells, Categories) else cells
    absent = values < 0 if isinstance(cells, Categories) else np.isnan(values)
    if absent.all():
        return "empty"
    if (values == values[0]).all():
        return "constant"
    if kind != "number":
        return ""
    name = source.names[place]
    is_saved_index = name == "col1" and source.has_header and "col2" not in source.names[:2]
    if ID_NAME.search(name) or is_saved_index:
        ids = values[~absent]
        if (ids % 1 == 0).all() and len(np.unique(ids)) >= 0.9 * len(ids):
            return "an ID"
    # A bare 1, 2, 3... may be a measurement in a made-up table, so a counter needs more signs.
    leads = place == 0 and len(source.names) > 2 and values[0] in (0, 1)
    if COUNTER_NAME.search(name) or (leads and len(values) >= ENOUGH_ROWS):
        return "a row number" if (np.diff(values) == 1).all() else ""
    return ""


def _numerals(text: Categories) -> tuple[str, ...]:
    """The levels that are numbers, if pandas or a spreadsheet would spell any of them otherwise."""
    plain = {level: spelling for level in text.levels if (spelling := plain_spelling(level))}
    return tuple(sorted(plain)) if any(level != plain[level] for level in plain) else ()
