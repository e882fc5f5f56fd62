"""Reading the columns to predict as classes, amounts or flags."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from minnet.data.numerals import BOUNDS
from minnet.data.reading.cells import GAPS, as_text, counts, from_array, without
from minnet.data.reading.conversion import ColumnReader
from minnet.data.reading.frames import named_table
from minnet.data.reading.labels import labels_from_text, read_labels
from minnet.data.reading.raw import Chunk, RawTable
from minnet.data.reading.task import NO, YES, guess_task, without_unit
from minnet.data.spelling import fold, loosely
from minnet.data.table import Categories, Column, ReadOptions
from minnet.data.targets import Amounts, Flags, Target, Task
from minnet.errors import InputError, warn

Array = np.ndarray
Wish = Task | Target | None  # a task that the user set, a model's target to read for, or neither


def read_target(
    reader: ColumnReader, places: Sequence[int], wish: Wish
) -> tuple[Target, Array, Array]:
    """The target, each row's value, and which rows have one."""
    raw, known = reader.raw, None if wish is None or isinstance(wish, str) else wish
    if known:
        places = _in_order_of(known, raw, places)
    names = [raw.names[place] for place in places]
    columns = [without(reader.chunk.cells(place), reader.options.missing) for place in places]
    task = known.task if known else wish
    bare = list(map(without_unit, columns))
    task = task or guess_task(names, bare, [place in raw.categorical for place in places])
    if task == "classification":
        if len(places) > 1:
            raise InputError(f"classification takes one target, not {len(places)}; see data.task")
        return labels_from_text(as_text(columns[0]), merge=known is None)
    if task == "multilabel":
        flags = [_read_flag(reader, *each) for each in zip(names, columns, strict=True)]
        y = np.column_stack([values for values, _ in flags])
        labels = np.array([labels for _, labels in flags])
        return Flags(tuple(names), labels), (y > 0).astype(np.int8), y.min(1) >= 0
    # Its notes would say that words are values, which holds for inputs only.
    reader = replace(reader, raw=replace(raw, notes=[]), is_training=known is None)
    sources = known.sources if isinstance(known, Amounts) else [Column("", "number")] * len(names)
    amounts = [
        _read_amount(reader, replace(source, name=name), cells, place)
        for source, name, cells, place in zip(sources, names, bare, places, strict=True)
    ]
    y = np.column_stack([values for _, values in amounts]).astype(float)
    return Amounts(tuple(column for column, _ in amounts)), y, ~np.isnan(y).any(1)


def target_from_memory(y: Any, wish: Wish) -> tuple[Target, Array]:
    """From a list, an array, a series or a frame. No row may lack its value."""
    # Some messages here use scikit-learn's words, which its estimator checks look for.
    task = getattr(wish, "task", wish)
    if y is None or task == "classification":
        return read_labels(y)
    y = y.toarray() if hasattr(y, "toarray") else y
    raw = _as_table(y)
    (chunk,) = raw.chunks
    places = range(len(raw.names))
    if task is None:
        cells = [chunk.cells(place) for place in places]
        if guess_task(raw.names, cells, [False] * len(cells)) == "classification":
            return read_labels(y)
    target, values, is_given = read_target(
        ColumnReader(raw, chunk, ReadOptions(), True), places, wish
    )
    if not is_given.all():
        row = is_given.argmin()
        raise InputError(f"y is missing or NaN in row {row}; drop such rows from X and y")
    if isinstance(target, Flags) and (dtype := np.asarray(y).dtype).kind in "biuf":
        target = replace(target, labels=np.tile(np.array([0, 1], dtype), (target.width, 1)))
    return target, values


def _as_table(y: Any) -> RawTable:
    if isinstance(name := getattr(y, "name", None), str) and not hasattr(y, "columns"):
        y = {name or "y": y}
    if (raw := named_table(y, None)) is not None:
        return raw
    try:
        array = np.asarray(y)
    except ValueError:
        raise InputError("the rows of y differ in length") from None
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"y should have a value or a row for each row, not shape {array.shape}")
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported in y")
    array = array.reshape(len(array), -1)
    names = [f"y{n}" for n in range(1, array.shape[1] + 1)] if array.shape[1] > 1 else ["y"]
    return RawTable(names, [Chunk(range(len(array)), lambda place: from_array(array[:, place]))])


def _in_order_of(known: Target, raw: RawTable, places: Sequence[int]) -> Sequence[int]:
    """By name, if these are the model's names; otherwise as given."""
    wanted = [fold(name) for name in known.names]
    if len(places) != len(wanted):
        raise InputError(f"the model predicts {len(wanted)} column(s), but {len(places)} are given")
    by_name = {fold(raw.names[place]): place for place in places}
    is_same = sorted(by_name) == sorted(wanted)
    return [by_name[name] for name in wanted] if is_same else places


def _read_amount(
    reader: ColumnReader, column: Column, cells: Array | Categories, place: int
) -> tuple[Column, Array]:
    column, values, _ = reader.read(column, cells, place)
    assert values is not None
    if words := [word for word in column.words if word not in BOUNDS]:
        found = f"the target {column.name!r} holds words such as {words[0]!r}"
        if np.isnan(values).mean() > 0.5:
            raise InputError(
                f"{found}, not amounts; write numbers with one unit, or predict classes"
            )
        warn(f"{found}, whose rows are skipped; replace them if they stand for numbers")
    return column, values


def _read_flag(
    reader: ColumnReader, name: str, cells: Array | Categories
) -> tuple[Array, tuple[str, str]]:
    """1, 0 or -1 for each row; and the column's own words for no and yes."""
    text = as_text(cells)
    keys = [loosely(level) for level in text.levels]
    meanings = np.array([1 if key in YES else 0 if key in NO else -1 for key in keys], int)
    for level, key in enumerate(keys):
        if meanings[level] < 0 and key not in GAPS:
            where = reader.where(Column(name, "category"), int((text.codes == level).argmax()))
            raise InputError(f"{where}: {text.levels[level][:40]!r} is neither yes nor no")
    # Where only the yeses are marked, a blank is a no.
    blank = -1 if (meanings == 0).any() else 0
    rows, words = counts(text), ["0", "1"]
    for meaning in np.unique(meanings[meanings >= 0]):
        words[meaning] = text.levels[np.where(meanings == meaning, rows, -1).argmax()]
    if not (meanings == 0).any() and words[1] != "1":
        words[0] = ""
    return np.append(meanings, blank)[text.codes], (words[0], words[1])
