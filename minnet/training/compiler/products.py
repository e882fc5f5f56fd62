"""Matrix products. BLAS would first repack both matrices, which costs more than a small product.

The result is cut into panels a few vectors wide, and each panel into tiles a few rows high. A tile
stays in registers while it sums over the depth. A last vector that would stick out is moved left,
over its neighbour, and so computes some numbers twice.
"""

from typing import Any

import numpy as np
from numba.core import cgutils
from numba.extending import register_jitable

from minnet.nn.arrays import Array
from minnet.training.compiler.pipeline import INNER_OPTIONS
from minnet.training.compiler.vectors import I64, VECTOR_BYTES, Vectors, kernel

TILE_ROWS = 6
TILE_VECTORS = 4 if VECTOR_BYTES == 64 else 2  # AVX-512 has twice the registers.
BLOCK_BYTES = 400_000  # of the left factor, which then stays in the second-level cache
NEAR_BYTES = 24_000  # A right factor this small stays in the first-level cache as it is.


@register_jitable(**INNER_OPTIONS)
def multiply(
    out: Array, a: tuple[int, int, int], b: tuple[int, int, int], depth: int, bias: int
) -> None:
    """out = a b + bias. A factor is its address, and the steps between its rows and its columns.

    `bias` is the address of a row, or 0.
    """
    (height, width), size = out.shape, out.itemsize
    lanes = VECTOR_BYTES // size
    b_start, b_down, b_across = b
    is_far = depth * width * size > NEAR_BYTES and height > 3 * TILE_ROWS
    is_packed = b_across != 1 or width < lanes or is_far
    packed = np.int64(np.empty((depth + 4) * TILE_VECTORS * lanes * is_packed, out.dtype).ctypes.data)
    block = max(BLOCK_BYTES // (depth * size + 1), 16 * TILE_ROWS)

    for top in range(0, height, block):
        rows = min(block, height - top)
        for left in range(0, width, TILE_VECTORS * lanes):
            columns = min(TILE_VECTORS * lanes, width - left)
            vectors = (columns + lanes - 1) // lanes
            last = columns - lanes if width >= lanes else 0  # where the last vector starts
            panel = b_start + left * b_across * size, b_down, last
            if is_packed:
                for vector in range(vectors):
                    start = last if vector == vectors - 1 else vector * lanes
                    source = panel[0] + start * b_across * size
                    target = packed + vector * VECTOR_BYTES
                    if b_across == 1:
                        _pack(out, (source, b_down, target, vectors * lanes, depth, width))
                    else:
                        _pack_flipped(out, (source, b_across, target, vectors * lanes, depth, width))
                panel = packed, vectors * lanes, (vectors - 1) * lanes
            factors = (a[0] + top * a[1] * size, a[1], a[2], panel[0], panel[1], panel[2], depth)
            corner = np.int64(out.ctypes.data) + (top * width + left) * size
            extra = (bias + left * size, width if bias else 0)
            _panel(out, factors + extra + (corner, rows, width, vectors, last))


@kernel
def _pack(v: Vectors, source: Any, down: Any, target: Any, step: Any, depth: Any, width: Any) -> None:
    """Copy a column one vector wide, so that it lies together and on cache lines."""
    mask = v.first(width)
    with v.loop(depth) as k:
        vector = v.load(v.at(source, v.builder.mul(k, down)), mask)
        v.store(vector, v.at(target, v.builder.mul(k, step)))


@kernel
def _pack_flipped(
    v: Vectors, source: Any, across: Any, target: Any, step: Any, depth: Any, width: Any
) -> None:
    """The same from a transposed matrix, by squares that the processor turns in four shuffles."""
    build, side = v.builder, 128 // v.bits
    last = build.sub(width, I64(1))
    lanes = (build.select(build.icmp_signed("<", I64(j), last), I64(j), last) for j in range(v.lanes))
    columns = [v.at(source, build.mul(j, across)) for j in lanes]

    def zipped(first: Any, second: Any, half: int) -> Any:
        starts = range(half * side // 2, v.lanes, side)
        places = [s + i + own for s in starts for i in range(side // 2) for own in (0, v.lanes)]
        return v.shuffle(first, second, places)

    def turn(k: Any, mask: Any) -> None:
        rows = []
        for first in range(side):
            pieces = [v.load(v.at(column, k), mask, side) for column in columns[first::side]]
            while len(pieces) > 1:
                pairs = zip(pieces[::2], pieces[1::2], strict=True)
                pieces = [v.shuffle(x, y, range(2 * x.type.count)) for x, y in pairs]
            rows += pieces
        for _ in range(side // 2):
            halves = list(zip(rows[: side // 2], rows[side // 2 :], strict=True))
            rows = [zipped(first, second, half) for first, second in halves for half in (0, 1)]
        for i, row in enumerate(rows):
            v.store(row, v.at(target, build.mul(build.add(k, I64(i)), step)))

    whole = build.and_(depth, I64(-side))
    with v.loop(whole, side) as k:
        turn(k, None)
    with build.if_then(build.icmp_signed("<", whole, depth)):
        turn(whole, v.first(build.sub(depth, whole), side))


@kernel
def _panel(v: Vectors, *arguments: Any) -> None:
    """Every tile of one panel. There is a loop for each height and width that a tile can have."""
    a, a_down, a_across, b, b_down, b_last, depth, bias, biases, out, rows, width, vectors, last = (
        arguments
    )
    build = v.builder
    kind = v.load(v.at(b), v.first(I64(0))).type

    def tile(top: Any, height: int, count: int) -> None:
        starts = [j * v.lanes for j in range(count - 1)]
        first = [v.load(v.at(bias, start), v.first(biases)) for start in [*starts, last]]
        sums = [[cgutils.alloca_once(build, kind) for _ in first] for _ in range(height)]
        for row in sums:
            for total, value in zip(row, first, strict=True):
                build.store(value, total)
        lefts = [v.at(a, build.mul(build.add(top, I64(i)), a_down)) for i in range(height)]
        with v.loop(depth) as k:
            rights = [v.load(v.at(b, build.mul(k, b_down), start)) for start in [*starts, b_last]]
            for left, row in zip(lefts, sums, strict=True):
                number = v.splat(build.load(v.at(left, build.mul(k, a_across))))
                for right, total in zip(rights, row, strict=True):
                    build.store(v.multiply_add(number, right, build.load(total)), total)
        for i, row in enumerate(sums):
            below = build.sub(rows, build.add(top, I64(i)))
            corner = v.at(out, build.mul(build.add(top, I64(i)), width))
            for start, total in zip([*starts, last], row, strict=True):
                put(build.load(total), v.at(corner, start), build.mul(below, width), count)

    def put(vector: Any, pointer: Any, room: Any, count: int) -> None:
        """Masked stores are slow, so a row narrower than a vector runs on into the next if it can."""
        if count > 1:
            return v.store(vector, pointer)
        with build.if_else(build.icmp_signed(">=", room, I64(v.lanes))) as (roomy, tight):
            with roomy:
                v.store(vector, pointer)
            with tight:
                v.store(vector, pointer, v.first(width))

    # Heights are as equal as can be, since a low tile leaves the processor waiting on its sums.
    tiles = build.udiv(build.add(rows, I64(TILE_ROWS - 1)), I64(TILE_ROWS))
    top = cgutils.alloca_once_value(build, I64(0))
    with v.loop(tiles) as done:
        start = build.load(top)
        rest = build.sub(rows, start)
        is_near_end = build.icmp_signed("<", rest, I64(2 * TILE_ROWS - 1))
        halved = build.select(build.icmp_signed(">", rest, I64(TILE_ROWS)), build.lshr(rest, I64(1)), rest)
        height = build.select(is_near_end, halved, I64(TILE_ROWS))
        end = build.append_basic_block()
        choice = build.switch(build.add(build.mul(height, I64(TILE_VECTORS)), vectors), end)
        for rows_here, count in np.ndindex(TILE_ROWS, TILE_VECTORS):
            choice.add_case(I64((rows_here + 1) * TILE_VECTORS + count + 1), case := build.append_basic_block())
            build.position_at_end(case)
            tile(start, rows_here + 1, count + 1)
            build.branch(end)
        build.position_at_end(end)
        build.store(build.add(start, height), top)
