"""Delimited text. The csv module defines the reading; polars speeds up large, tidy files."""

import csv
import gzip
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from minnet import limits
from minnet.data.cells import GAPS, Cells, as_text, fold, spread
from minnet.data.frames import from_polars
from minnet.data.layout import TOP_ROWS, TOTALS, Layout, Row, filled, find_start, names_found
from minnet.data.numerals import decimal_mark, is_padded, parse_plain
from minnet.data.source import Block, Source, Wanted
from minnet.data.table import Categories, ReadOptions
from minnet.errors import InputError

FIRST_BLOCK = 1_000_000  # characters; a file this small is read before polars would be imported
LATER_BLOCKS = 4_000_000
# In order of preference: commas and spaces also occur inside values.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}


def open_text(path: Path, encoding: str | None) -> io.TextIOWrapper:
    import chardet

    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
    stream: Any = gzip.open(path) if is_gzip else path.open("rb")  # noqa: SIM115
    try:
        # Gzip does not record its size reliably, but it shrinks nothing more than 1,032 times.
        if is_gzip and path.stat().st_size * 1032 > limits.DECOMPRESSED_BYTES:
            size = stream.seek(limits.DECOMPRESSED_BYTES + 1)
            limits.check(size, limits.DECOMPRESSED_BYTES, "or more decompressed bytes")
            stream.seek(0)
        if not encoding:
            sample = stream.read(LATER_BLOCKS)
            stream.seek(0)
            encoding = chardet.detect(sample, max_bytes=LATER_BLOCKS)["encoding"]
        if not encoding:
            raise InputError(
                f"{path.name} is not text, a workbook, Parquet or .npz; "
                "if it is text, set data.encoding"
            )
        return io.TextIOWrapper(stream, "utf-8" if encoding == "ascii" else encoding)
    except BaseException:
        stream.close()
        raise


def read_delimited(stream: IO[str], options: ReadOptions, wanted: Wanted) -> Source:
    line = 1 + sum(1 for _ in islice(stream, options.skip or 0))
    text = _read_lines(stream, FIRST_BLOCK).removeprefix("\ufeff")
    separator = options.separator
    if hint := re.match(r'"?sep=(.)"?[,;\t]*\n', text):  # a line that is meant for Excel
        separator, text, line = separator or hint[1], text[hint.end() :], line + 1
    if re.match(r'\s*(\{\s*"|\[\s*[\[{]|<[?!]|<html|<table)', text):
        raise InputError("this is JSON, XML or HTML, not a table; save it as CSV")
    separator = separator or _find_separator(text, wanted)
    rows, line = _split(text, stream, separator, line)
    following = _read_lines(stream, LATER_BLOCKS)
    layout = Layout(rows, options, wanted, "line")
    source = layout.source
    source.separator = separator
    first = layout.block(rows, is_last=not following)
    source.notes.insert(0, f"cells are separated by {SEPARATORS.get(separator, repr(separator))}")
    if not following:
        source.blocks = [first]
        return source

    top = [as_text(first.cells(place)) for place in range(layout.width)]
    source.decimal = options.decimal or decimal_mark(chain(*(text.levels[:20] for text in top)))
    decimal = source.decimal or "."
    numeric = {
        place
        for place, text in enumerate(top)
        if fold(source.names[place]) not in wanted.as_text
        and _holds_plain_numbers(text, source.decimal or ("." if separator == "," else ""))
    }

    def compact(block: Block) -> Block:
        def column(place: int) -> Cells:
            text = as_text(block.cells(place))
            numbers = _plain_numbers(text, decimal) if place in numeric else None
            return text if numbers is None else numbers

        return Block(block.lines, column)

    def blocks(text: str, line: int) -> Iterator[Block]:
        size = LATER_BLOCKS * (1 + layout.width // 1000)  # each column of each block has a cost
        yield compact(Block(first.lines, top.__getitem__))
        while text:
            if block := _read_tidy(text, line, layout, numeric, decimal):
                line += len(block.lines)
                text = _read_lines(stream, size)
            else:
                rows, line = _split(text, stream, separator, line)
                text = _read_lines(stream, size)
                block = compact(layout.block(rows, is_last=not text))
            yield block

    source.blocks = blocks(following, line)
    return source


def _read_lines(stream: IO[str], size: int) -> str:
    text = stream.read(size)
    rest = stream.readline(limits.LINE_CHARACTERS + 1)
    limits.check(len(rest), limits.LINE_CHARACTERS, "or more characters in a line")
    text += rest
    return text if not text or text.endswith("\n") else text + "\n"


def _reader(lines: Iterator[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _find_separator(text: str, wanted: Wanted) -> str:
    """The one that shows the most expected names, and then gives the most rows the same width."""
    lines = list(islice(filter(str.strip, io.StringIO(text)), TOP_ROWS))

    def score(separator: str) -> tuple[int, float]:
        rows = []
        with suppress(csv.Error):
            rows = [cells for cells in _reader(iter(lines), separator) if filled(cells)]
        if not rows:
            return 0, 0
        start = find_start(rows, wanted)
        header, widths = (
            rows[start],
            [len(cells) for cells in rows[start + 1 :]] or [len(rows[start])],
        )
        usual = max(set(widths), key=widths.count)
        alike = widths.count(usual) / len(rows) + (abs(len(header) - usual) <= 1) / 2
        alike += (len(header) == usual) / 100
        return names_found(header, wanted), alike + (min(len(header), usual) > 1) * 2

    return max(SEPARATORS, key=score)


def _split(text: str, stream: IO[str], separator: str, first: int) -> tuple[list[Row], int]:
    """The text's rows, and the next line's number. A quoted cell may go on into the stream."""
    lines = io.StringIO(text).readlines()
    count = len(lines)

    def overflow() -> Iterator[str]:
        while line := _read_lines(stream, 0):
            lines.append(line)
            yield line
        yield "\n"  # so that a quote left open on the last line spans two

    reader = _reader(chain(lines[:], overflow()), separator)
    rows, done = [], 0
    try:
        while done < count:
            rows.append((first + done, next(reader)))
            if reader.line_num > done + 1:
                # A stray quote would swallow the rows below it without a word.
                list(_reader(iter(lines[done : reader.line_num]), separator, strict=True))
            done = reader.line_num
    except csv.Error:
        raise InputError(
            f'line {first + done} has a quote (") that is never closed, or a cell of over '
            f"{csv.field_size_limit():,} characters; mend that line"
        ) from None
    return rows, first + done


def _plain_numbers(text: Categories, decimal: str) -> np.ndarray | None:
    present = np.array([level.lower() not in GAPS for level in text.levels], dtype=bool)
    if (numbers := parse_plain(text.levels[present].tolist(), decimal)) is None:
        return None
    values = np.full(len(present), np.nan)
    values[present] = numbers
    return spread(values, text)


def _holds_plain_numbers(text: Categories, decimal: str) -> bool:
    """Whether floats would lose nothing: no zeros in front, no digits of a long ID, no doubt."""
    if any(is_padded(level) or (len(level) > 15 and level.isdigit()) for level in text.levels):
        return False
    numbers = _plain_numbers(text, decimal)
    return numbers is not None and not np.isnan(numbers).all()


def _read_tidy(
    text: str, line: int, layout: Layout, numeric: set[int], decimal: str
) -> Block | None:
    """The block, if every line is a full row of data and the number columns hold numbers."""
    import polars as pl

    separator, rows = layout.source.separator, text.count("\n")
    if separator == " " or not separator.isascii() or layout.width == 1:
        return None
    bare, edge = text, f"[^{re.escape(separator)}\n]"
    if '"' in text:
        bare = re.sub(rf'"(?<!{edge}")[^"\n]*+(?:""[^"\n]*+)*+"(?!{edge})', "", text)
    fields = bare.count(separator, 0, bare.index("\n")) + 1
    if '"' in bare or fields < layout.width or bare.count(separator) != rows * (fields - 1):
        return None
    if TOTALS.search(text, text.rfind("\n", 0, -1) + 1):
        return None
    try:
        frame = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            schema={str(place): pl.String for place in range(fields)},
        )
    except pl.exceptions.PolarsError:
        return None
    frame = frame.select(pl.all().str.strip_chars().fill_null(""))
    digits = pl.col([str(place) for place in sorted(numeric)])
    if decimal == ",":
        digits = digits.str.replace_many([",", "."], [".", "?"])
    numbers = frame.select(digits.cast(pl.Float64, strict=False)) if numeric else pl.DataFrame()
    values = {int(series.name): series.to_numpy() for series in numbers}
    for place, column in values.items():
        if not (finite := np.isfinite(column)).all():
            others = frame.to_series(place).filter(~finite).unique()
            if any(other.lower() not in GAPS for other in others):
                return None
    is_odd = pl.all_horizontal(pl.all() == "")
    if layout.header:
        names = enumerate(layout.header[:3])
        is_odd |= pl.all_horizontal(pl.nth(i).str.to_lowercase() == name for i, name in names)
    if len(frame) != rows or frame.select(is_odd.any()).item():
        return None
    if any((frame.to_series(place) != "").any() for place in range(layout.width, fields)):
        return None

    def cells(place: int) -> Cells:
        return values[place] if place in values else from_polars(frame.to_series(place))

    return Block(range(line, line + rows), cells)
