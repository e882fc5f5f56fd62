"""Loop versions of the chores for rows of (input, weight) pairs."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

from minnet.nn import pairs
from minnet.nn.arrays import Array
from minnet.training import loop
from minnet.training.compiler.pipeline import INLINE_OPTIONS
from minnet.training.compiler.stand_ins import chooses, replaces
from minnet.training.compiler.vectors import I64, VECTOR_BYTES, Vectors, kernel

WIDE = 128 * 2 // VECTOR_BYTES  # vectors that stay in registers while a row's pairs go by


def take_pairs(store: Any, rows: Array, columns: int) -> Array:
    """`PairRows.take`"""
    fixed, starts, count, longest = store.fixed, store.starts, store.fixed.shape[1], 0
    if len(store.inputs):
        for row in rows:
            longest = max(longest, starts[row + 1] - starts[row])
    gathered = np.empty((len(rows), count), fixed.dtype)
    # This only brings the rows into the cache. In a loop so short, their waits for memory overlap.
    for i in range(len(rows)):
        for j in range(0, count, 8):
            gathered[i, j] = fixed[rows[i], j]
    out = np.empty((len(rows), 2 * (count + store.blended + longest)), fixed.dtype)
    for i in range(len(rows)):
        row = rows[i]
        for j in range(store.plain):
            out[i, 2 * j], out[i, 2 * j + 1] = j, fixed[row, j]
        for j in range(store.plain, count):
            lower = np.floor(max(fixed[row, j], 0.0))
            out[i, 2 * j], out[i, 2 * j + 1] = lower, 1.0 - abs(fixed[row, j] - lower)
        for j in range(store.blended):
            place, at = fixed[row, store.plain + j], 2 * (count + j)
            out[i, at], out[i, at + 1] = np.ceil(place), place - np.floor(place)
        if longest:
            for j in range(longest):
                source, at = starts[row] + j, 2 * (count + store.blended + j)
                is_filled = source < starts[row + 1]
                out[i, at] = store.inputs[source] if is_filled else 0
                out[i, at + 1] = store.weights[source] if is_filled else 0.0
    return out


@register_jitable(**INLINE_OPTIONS)
def _length(x: Array, i: int) -> int:
    """How many pairs row i has, without the zeros that fill it up."""
    count = x.shape[1] // 2
    while count and x[i, 2 * count - 1] == 0:
        count -= 1
    return count


@replaces(pairs.weighted_rows)
def _weighted_rows(x: Array, matrix: Array) -> Array:
    units, size = matrix.shape[1], matrix.itemsize
    out, whole = np.empty((len(x), units), matrix.dtype), units * size // VECTOR_BYTES
    for i in range(len(x)):
        count, row = _length(x, i), np.int64(out.ctypes.data) + i * units * size
        first = np.int64(x.ctypes.data) + i * x.strides[0]
        _gather(out, (first, count, np.int64(matrix.ctypes.data), units, row, whole))
        for j in range(whole * VECTOR_BYTES // size, units):
            total = 0.0
            for p in range(count):
                total += x[i, 2 * p + 1] * matrix[np.uintp(np.int32(x[i, 2 * p])), j]
            out[i, j] = total
    return out


@replaces(pairs.scatter_rows)
def _scatter_rows(x: Array, rows: Array, out: Array) -> None:
    units, size = out.shape[1], out.itemsize
    whole = units * size // VECTOR_BYTES
    for i in range(len(x)):
        count, row = _length(x, i), np.int64(rows.ctypes.data) + i * units * size
        first = np.int64(x.ctypes.data) + i * x.strides[0]
        _scatter(out, (first, count, np.int64(out.ctypes.data), units, row, whole))
        for j in range(whole * VECTOR_BYTES // size, units):
            for p in range(count):
                out[np.uintp(np.int32(x[i, 2 * p])), j] += x[i, 2 * p + 1] * rows[i, j]


def _in_pieces(write: Any) -> Any:
    """A kernel over one row's pairs, for its whole vectors: WIDE at a time, and then singly."""

    def write_all(
        v: Vectors, x: Any, count: Any, matrix: Any, units: Any, row: Any, vectors: Any
    ) -> None:
        build = v.builder
        wide = build.sub(vectors, build.urem(vectors, I64(WIDE)))

        def pair(p: Any, column: Any) -> tuple[Any, Any]:
            place, weight = (build.load(v.at(x, p, p, k)) for k in (0, 1))
            return v.at(matrix, build.mul(build.fptosi(place, I64), units), column), v.splat(weight)

        for start, stop, step in ((I64(0), wide, WIDE), (wide, vectors, 1)):
            with v.loop(build.sub(stop, start), step) as k:
                column = build.mul(build.add(start, k), I64(v.lanes))
                offsets = range(0, step * v.lanes, v.lanes)
                write(v, v.at(row, column), offsets, count, lambda p, c=column: pair(p, c))

    return kernel(write_all)


@_in_pieces
def _gather(v: Vectors, row: Any, offsets: range, count: Any, pair: Any) -> None:
    zero = v.splat(v.number(0))
    sums = [cgutils.alloca_once_value(v.builder, zero) for _ in offsets]
    with v.loop(count) as p:
        source, weight = pair(p)
        for j, total in zip(offsets, sums, strict=True):
            more = v.multiply_add(weight, v.load(v.at(source, j)), v.builder.load(total))
            v.builder.store(more, total)
    for j, total in zip(offsets, sums, strict=True):
        v.store(v.builder.load(total), v.at(row, j))


@_in_pieces
def _scatter(v: Vectors, row: Any, offsets: range, count: Any, pair: Any) -> None:
    vectors = [v.load(v.at(row, j)) for j in offsets]
    with v.loop(count) as p:
        target, weight = pair(p)
        for j, vector in zip(offsets, vectors, strict=True):
            v.store(v.multiply_add(weight, vector, v.load(v.at(target, j))), v.at(target, j))


@chooses(loop.touched_rows)
def _touched_rows(store: Any, x: Any, inputs: Any) -> Any:
    def listed(store: Any, x: Array, inputs: int) -> Array:
        marks = np.zeros(inputs // 8 + 1, np.uint64)
        is_used = marks.view(np.uint8)
        for i in range(len(x)):
            for p in range(_length(x, i)):
                is_used[np.uintp(np.int32(x[i, 2 * p]))] |= x[i, 2 * p + 1] != 0
        used, count = np.empty(min(inputs, x.size), np.int64), 0
        for word in range(len(marks)):
            rest = marks[word]
            while rest:
                used[count] = 8 * word + np.int64(trailing_zeros(rest)) // 8
                rest, count = rest & (rest - np.uint64(1)), count + 1
        return used[:count]

    return (lambda store, x, inputs: None) if isinstance(store, types.Array) else listed


@chooses(loop.narrow)
def _narrow(span: Any, touched: Any, job: Any) -> Any:
    def runs(span: tuple[int, int], touched: Array, job: Any) -> Array:
        width, count = job.layout[0, 3], 0
        out = np.empty((len(touched) + 1, 2), np.int64)
        if span[0] >= job.lazy_size:
            out[0, 0], out[0, 1] = span
            return out[:1]
        for row in touched:
            if span[0] <= row * width < span[1]:
                if not count or out[count - 1, 1] != row * width:  # Neighbours make one run.
                    out[count, 0], count = row * width, count + 1
                out[count - 1, 1] = (row + 1) * width
        return out[:count]

    return (lambda span, touched, job: span) if isinstance(touched, types.NoneType) else runs


@chooses(loop.clear_rows)
def _clear_rows(matrix: Any, rows: Any) -> Any:
    def clear(matrix: Array, rows: Array) -> None:
        for row in rows:
            for j in range(matrix.shape[1]):
                matrix[np.uintp(row), j] = 0

    return (lambda matrix, rows: None) if isinstance(rows, types.NoneType) else clear
