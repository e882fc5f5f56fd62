"""Tables in memory: arrays, lists, dicts of columns, and pandas or polars frames."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from minnet import limits
from minnet.data.cells import Cells, from_array, from_codes, from_values, without
from minnet.data.conversion import ColumnReader
from minnet.data.kinds import infer_table
from minnet.data.source import Block, Source, column_names
from minnet.data.table import Column, Kind, ReadOptions, Table
from minnet.errors import InputError

# Some messages here use scikit-learn's words, which its estimator checks look for.
COMPLEX = "Complex data not supported; use the real and imaginary parts as two columns"


def from_memory(
    X: Any, columns: tuple[Column, ...] | None = None, kinds: dict[str, Kind] | None = None
) -> Table:
    """With a model's `columns`, a frame is matched to them by name and an array by position."""
    source = None if type(X) is np.ndarray else _named_source(X)
    if source is None:
        array = _as_array(X)
        rows, width = array.shape
        if array.dtype.kind in "fiub" and (not kinds if columns is None else _all_numbers(columns)):
            columns = _number_columns(width) if columns is None else columns
            if len(columns) == width:
                return _numeric_table(array, columns)
        block = Block(range(rows), lambda place: from_array(array[:, place]))
        source = Source(column_names([""] * width), [block], has_header=False)
        if columns is None and array.dtype.kind in "fiub":
            kinds = {**dict.fromkeys(source.names, "number"), **(kinds or {})}
    (block,) = source.blocks
    _check_shape(len(block.lines), len(source.names))
    reader = ColumnReader(source, block, ReadOptions(kinds=kinds or {}))
    if columns is None:
        return infer_table(reader, {})
    if not source.has_header:
        source.names = _names_by_position(len(source.names), columns)
    return reader.match(columns, {})


def _all_numbers(columns: tuple[Column, ...]) -> bool:
    return {column.kind for column in columns} == {"number"}


@lru_cache(maxsize=8)
def _number_columns(width: int) -> tuple[Column, ...]:
    return tuple(Column(name, "number") for name in column_names([""] * width))


def _numeric_table(array: np.ndarray, columns: tuple[Column, ...]) -> Table:
    if array.dtype.kind == "b":
        array = array.view(np.uint8)
    elif array.dtype.kind == "f" and np.count_nonzero(np.isinf(array)):
        row, place = np.argwhere(np.isinf(array))[0]
        raise InputError(
            f"column {columns[place].name!r}, row {row} is infinity; "
            "replace it, with NaN if it is missing"
        )
    if columns[0].missing:
        array = np.asarray(without(array, columns[0].missing))
    return Table(columns, array, np.empty((len(array), 0)), ())


def _names_by_position(width: int, columns: tuple[Column, ...]) -> list[str]:
    used = [column for column in columns if column.kind != "ignored"]
    if width not in (len(columns), len(used)):
        raise InputError(
            f"X has {width} features, but minnet is expecting {len(columns)} features as input"
        )
    return [column.name for column in (columns if width == len(columns) else used)]


def _check_shape(rows: int, width: int) -> None:
    if not rows or not width:
        what = "feature" if rows else "sample"
        raise InputError(
            f"X has 0 {what}(s) (shape=({rows}, {width})) while a minimum of 1 is required."
        )


def _as_array(X: Any) -> np.ndarray:
    if hasattr(X, "toarray"):
        limits.check(X.shape[0] * X.shape[-1], limits.ENCODED_CELLS, "cells of a sparse matrix")
        X = X.toarray()
    elif isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float if X.dtype.kind in "fiub" else object), np.nan)
    try:
        array = np.asarray(X)
    except ValueError:
        raise InputError("the rows of X differ in length; use None for a missing cell") from None
    if array.ndim != 2:
        raise InputError(
            f"X has shape {array.shape}, not (rows, columns). Reshape your data, "
            "with X.reshape(1, -1) for one row or X.reshape(len(X), -1) for many"
        )
    if array.dtype.kind == "c":
        raise InputError(COMPLEX)
    _check_shape(*array.shape)
    return array


def _named_source(X: Any) -> Source | None:
    if isinstance(X, list) and X and all(isinstance(row, Mapping) for row in X):
        X = {name: [row.get(name) for row in X] for name in {k: 0 for row in X for k in row}}
    if isinstance(X, Mapping) and not hasattr(X, "toarray"):
        series = [values for values in X.values() if not isinstance(values, str | bytes)]
        lengths = {len(values) if hasattr(values, "__len__") else -1 for values in series}
        if len(series) < len(X) or len(lengths) > 1 or -1 in lengths:
            raise InputError("each value of the dict must be a column, and all of one length")
        return series_source(list(X), series)
    if hasattr(X, "iloc") and hasattr(X, "columns"):
        source = series_source(list(X.columns), [series for _, series in X.items()])
        if list(X.columns) == list(range(len(X.columns))):  # pandas' way of having no names
            source.names, source.has_header = column_names([""] * len(X.columns)), False
        return source
    if hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns"):
        import polars as pl

        frame = X if isinstance(X, pl.DataFrame) else pl.DataFrame(X)
        return series_source(frame.columns, frame.get_columns())
    return None


def series_source(header: list, series: list) -> Source:
    types = [type(getattr(values, "dtype", None)).__name__ for values in series]
    declared = [i for i, name in enumerate(types) if name.startswith(("Categorical", "Enum"))]
    rows = range(len(series[0]) if series else 0)
    block = Block(rows, lambda place: _from_series(series[place]))
    return Source(column_names(header), [block], categorical=frozenset(declared))


def _from_series(series: Any) -> Cells:
    if hasattr(series, "null_count") and hasattr(series, "to_physical"):
        return from_polars(series)
    if getattr(getattr(series, "dtype", None), "kind", "") == "c":
        raise InputError(COMPLEX)
    if hasattr(series, "iloc"):
        return _from_pandas(series)
    is_column = isinstance(series, np.ndarray) and series.ndim == 1
    return from_array(series) if is_column else from_values(list(series))


def _from_pandas(series: Any) -> Cells:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "b":
        return from_array(series.to_numpy())
    if dtype.kind in "iuf":
        return series.to_numpy(dtype=float, na_value=np.nan)
    if dtype.kind == "M":
        return series.to_numpy(dtype="datetime64[us]", na_value=np.datetime64("NaT", "us"))
    try:
        codes, values = series.factorize()
    except NotImplementedError:  # Arrow's lists and structs
        return from_values(series.tolist())
    return from_codes(codes, values.tolist())


def from_polars(series: Any) -> Cells:
    import polars as pl

    dtype = series.dtype
    if dtype in (pl.Decimal, pl.Int128):
        return series.cast(pl.Float64).to_numpy()
    if dtype.is_numeric() or dtype in (pl.Date, pl.Datetime, pl.Duration):
        return from_array(series.to_numpy())
    if dtype not in (pl.String, pl.Categorical, pl.Enum):
        return from_values(series.to_list())
    text = series.cast(pl.String).fill_null("")
    values = text.unique(maintain_order=True)
    return from_codes(text.cast(pl.Enum(values)).to_physical().to_numpy(), values.to_list())
