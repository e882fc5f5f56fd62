"""Loop versions of the array chores, and of the NumPy functions that Numba runs slowly."""

import inspect
import math
import operator
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, overload_attribute, overload_method, register_jitable

from minnet.nn import arrays
from minnet.nn.arrays import Array
from minnet.nn.optimizers import Step
from minnet.training import loop
from minnet.training.compiler.machine import atomic_add, atomic_read, free_spills, nanoseconds, workspace_word, yield_core
from minnet.training.compiler import memory
from minnet.training.compiler.products import multiply
from minnet.training.compiler.rewrites import FUSIONS, OPERATORS, is_matrix
from minnet.training.compiler.vectors import copy_row, fill_row
from minnet.training.compiler.pipeline import INLINE_OPTIONS, INNER_OPTIONS

_stand_ins: dict[int, Any] = {}
f32 = np.float32
SPINS = 200_000  # about a twentieth of a millisecond
GRACE = 1_000_000  # nanoseconds that workers may lose in waiting, beyond a third of their time


def stand_in(value: Any) -> Any:
    """What compiled code uses in place of this value."""
    return _stand_ins.get(id(value), value)


def _chooses(original: Any, **options: Any) -> Callable[[Any], Any]:
    """Stand in for `original` with whatever the decorated function picks for the types given."""

    def register(choose: Any) -> Any:
        _stand_ins[id(original)] = choose
        overload(choose, jit_options={**INLINE_OPTIONS, **options}, strict=False)(choose)
        return choose

    return register


def _replaces(original: Any, **options: Any) -> Callable[[Any], Any]:
    return lambda loop: _chooses(original, **options)(lambda *arguments: loop)


def define(source: str, **scope: Any) -> FunctionType:
    """Numba cannot loop over a function's arguments, so such a loop is written out as text."""
    scope.update(np=np, __name__=__name__)
    exec(source, scope)
    return scope["function"]


def over_elements(formula: Any, is_array: list[bool]) -> FunctionType:
    """A loop that applies a formula for single numbers to arrays of one shape."""
    names = [f"a{i}" for i in range(len(is_array))]
    picks = [f"{a}.flat[i]" if array else a for a, array in zip(names, is_array, strict=True)]
    sizes = [f"{a}.size" for a, array in zip(names, is_array, strict=True) if array]
    return define(
        f"def function({', '.join(names)}):\n"
        f"    out = np.empty({names[-1]}.shape, {names[-1]}.dtype)\n"
        f"    for i in range(min(out.size, {', '.join(sizes)})):\n"
        f"        out.flat[i] = formula({', '.join(picks)})\n"
        "    return out",
        formula=formula,
    )


@_chooses(loop.update)
def _update(optimizer: Any, w: Any, g: Any, memory: Any, step: Any, span: Any) -> Any:
    slots = "".join(f"memory[{k}][i], " for k in range(len(memory)))
    return define(
        "def function(optimizer, w, g, memory, step, span):\n"
        f"    step = Step({', '.join(f'cast(step.{field})' for field in Step._fields)})\n"
        "    for i in range(np.uintp(span[0]), np.uintp(span[1])):\n"
        f"        w[i], ({slots}) = optimizer.update(w[i], g[i], ({slots}), step)",
        Step=Step,
        cast=w.dtype,
    )


@_chooses(np.matmul)
@_chooses(np.dot)
def _dot(a: Any, b: Any, out: Any = None) -> Any:
    if not (is_matrix(a, "CF") and is_matrix(b, "CF") and a.dtype == b.dtype):
        return (lambda a, b: np.dot(a, b)) if out is None else lambda a, b, out: np.dot(a, b, out)
    if out is None:
        return lambda a, b: _product(a, b, np.empty((len(a), b.shape[1]), a.dtype), 0)
    return (lambda a, b, out: _product(a, b, out, 0)) if is_matrix(out) and out.dtype == a.dtype else None


@register_jitable(**INLINE_OPTIONS)
def _product(a: Array, b: Array, out: Array, bias: int) -> Array:
    if a.shape[1] != len(b) or out.shape != (len(a), b.shape[1]):
        raise ValueError("the matrices' shapes do not match")
    left = np.int64(a.ctypes.data), a.strides[0] // a.itemsize, a.strides[1] // a.itemsize
    right = np.int64(b.ctypes.data), b.strides[0] // b.itemsize, b.strides[1] // b.itemsize
    multiply(out, left, right, len(b), np.int64(bias))
    return out


@register_jitable(**INLINE_OPTIONS)
def _product_and_row(a: Array, b: Array, row: Array) -> Array:
    return _product(a, b, np.empty((len(a), len(row)), a.dtype), np.int64(row.ctypes.data))


@register_jitable(**INNER_OPTIONS)
def _broadcast(matrix: Array, rows: int, columns: int) -> Array:
    if len(matrix) not in (1, rows) or matrix.shape[1] not in (1, columns):
        raise ValueError("the matrices' shapes do not match")
    out = np.empty((rows, columns), matrix.dtype)
    step = matrix.shape[1] * matrix.itemsize if len(matrix) > 1 else 0
    for i in range(rows):
        places = matrix.ctypes.data + np.uint64(i * step), out.ctypes.data + np.uint64(i * columns * out.itemsize), columns
        if matrix.shape[1] == 1:
            fill_row(out, places)
        else:
            copy_row(out, places)
    return out


def _on_matrices(operation: Any) -> Any:
    def combine(a: Array, b: Array) -> Array:
        shape = len(b) if len(a) == 1 else len(a), b.shape[1] if a.shape[1] == 1 else a.shape[1]
        left = a if a.shape == shape else _broadcast(a, shape[0], shape[1])
        right = b if b.shape == shape else _broadcast(b, shape[0], shape[1])
        out = np.empty(shape, a.dtype)
        for i in range(out.size):
            out.flat[i] = operation(left.flat[i], right.flat[i])
        return out

    return register_jitable(**INLINE_OPTIONS)(combine)


for _operation in (operator.add, operator.sub, operator.mul, operator.truediv):
    OPERATORS[_operation] = _on_matrices(_operation)


@_replaces(arrays.take_rows)
def _take_rows(matrix: Array, rows: Array, columns: int) -> Array:
    out = np.empty((len(rows), columns), matrix.dtype)
    source, target = np.int64(matrix.ctypes.data), np.int64(out.ctypes.data)
    for i in range(len(rows)):
        copy_row(out, (source + rows[i] * matrix.strides[0], target + i * out.strides[0], columns))
    return out


@_replaces(loop.put_rows)
def _put_rows(matrix: Array, first: int, rows: Array) -> None:
    start = np.uintp(first * matrix.shape[1])
    for i in range(np.uintp(rows.size)):
        matrix.flat[start + i] = rows.flat[i]


@_replaces(arrays.add_to_rows)
def _add_to_rows(matrix: Array, row: Array) -> Array:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] += row[j]
    return matrix


@_replaces(arrays.times_row)
def _times_row(matrix: Array, row: Array) -> Array:
    out = np.empty(matrix.shape, matrix.dtype)
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            out[i, j] = matrix[i, j] * row[j]
    return out


FUSIONS[_add_to_rows, _dot] = _product_and_row


@_replaces(arrays.sum_rows)
def _sum_rows(matrix: Array, out: Array) -> None:
    one = np.ones(1, matrix.dtype)  # A row of ones times the matrix keeps the sums in registers.
    right = np.int64(matrix.ctypes.data), matrix.shape[1], 1
    multiply(out.reshape((1, len(out))), (np.int64(one.ctypes.data), 0, 0), right, len(matrix), 0)


@_replaces(arrays.row_sum)
def _row_sum(matrix: Array) -> Array:
    out = np.empty((len(matrix), 1), matrix.dtype)
    for i in range(len(matrix)):
        total = matrix[i, 0]
        for j in range(1, matrix.shape[1]):
            total += matrix[i, j]
        out[i, 0] = total
    return out


@_replaces(arrays.row_max)
def _row_max(matrix: Array) -> Array:
    out = np.empty((len(matrix), 1), matrix.dtype)
    for i in range(len(matrix)):
        top = matrix[i, 0]
        for j in range(1, matrix.shape[1]):
            top = matrix[i, j] if matrix[i, j] > top else top
        out[i, 0] = top
    return out


@_replaces(arrays.count_from)
def _count_from(start: int, like: Array) -> Array:
    out = np.empty(like.shape, np.uint32)
    for i in range(out.size):
        out.flat[i] = start + i
    return out


@_replaces(loop.accumulate)
def _accumulate(total: Array, more: Array, span: tuple[int, int]) -> None:
    for i in range(np.uintp(span[0]), np.uintp(span[1])):
        total[i] += more[i]


@_replaces(loop.rescale)
def _rescale(vector: Array, factor: float, span: tuple[int, int]) -> None:
    for i in range(np.uintp(span[0]), np.uintp(span[1])):
        vector[i] *= factor


@_replaces(loop.norm, fastmath={"reassoc", "contract"})
def _norm(vector: Array) -> float:
    total = np.float64(0)
    for i in range(len(vector)):
        total += np.float64(vector[i]) * vector[i]
    return math.sqrt(total)


@_replaces(loop.keep_memory)
def _keep_memory() -> None:
    workspace_word(memory.KEPT_TOP)[0] = workspace_word(memory.TOP)[0]
    workspace_word(memory.KEPT_SPILL)[0] = workspace_word(memory.SPILL)[0]


@_replaces(loop.reuse_memory)
def _reuse_memory() -> None:
    workspace_word(memory.TOP)[0] = workspace_word(memory.KEPT_TOP)[0]
    free_spills()


@_chooses(loop.wait)
def _wait(barrier: Any, workers: Any) -> Any:
    return lambda barrier, workers: workers > 1 and _meet(barrier, workers)


@register_jitable(**INNER_OPTIONS)
def _meet(barrier: Array, workers: int) -> bool:
    """Waking a sleeping thread takes longer than many steps do, so workers spin."""
    count = atomic_add(barrier, loop.ARRIVED, 1) + 1
    released = 2 * ((count + workers - 1) // workers)  # Its lowest bit will carry the answer.
    if count % workers == 0:
        answer = released + (1 if barrier[loop.CROWDED] else 0)
        atomic_add(barrier, loop.RELEASED, answer - barrier[loop.RELEASED])
    spins, since = 0, 0
    while atomic_read(barrier, loop.RELEASED) < released:
        spins += 1
        if spins > SPINS:
            if atomic_read(barrier, loop.CANCELLED):
                return True
            since = since or nanoseconds()
            yield_core()
    if since:
        now = nanoseconds()
        lost = atomic_add(barrier, loop.LOST, now - since) + now - since
        if lost > GRACE + (now - barrier[loop.STARTED]) * (workers - 1) // 3:
            barrier[loop.CROWDED] = 1
    return atomic_read(barrier, loop.RELEASED) % 2 == 1


# The C library's exp and tanh take one number at a time. These are plain arithmetic, so a loop
# over them runs on whole vectors. They are accurate to float32's last two bits.


@register_jitable(**INLINE_OPTIONS)
def _exp_parts(x: Any) -> tuple[Any, Any]:
    """(2ⁿ, e^r - 1), where x = n log 2 + r."""
    x = f32(-88) if x < f32(-88) else f32(88.8) if x > f32(88.8) else x
    n = np.rint(x * f32(1.4426950408889634))
    r = x - n * f32(0.693359375) + n * f32(2.12194440e-4)  # log 2, in two parts for precision
    series = f32(1 / 120) + r * (f32(1 / 720) + r * f32(1 / 5040))
    series = f32(1 / 2) + r * (f32(1 / 6) + r * (f32(1 / 24) + r * series))
    # Adding 2²³ leaves n + 127 in the low bits, from where it moves to the exponent.
    power = np.int32(f32(n + f32(2**23 + 127)).view(np.int32) << 23).view(np.float32)
    return power, r + r * r * series


def _exp(x: Any) -> Any:
    power, rest = _exp_parts(x)
    return power * (rest + f32(1))


def _expm1(x: Any) -> Any:
    power, rest = _exp_parts(f32(88) if x > f32(88) else x)
    return power * rest + (power - f32(1))


def _tanh(x: Any) -> Any:
    power, rest = _exp_parts(f32(20) if x > f32(10) else x + x)
    grown = power * rest + (power - f32(1))
    return grown / (grown + f32(2))


def _vectorise(ufunc: Any, for_float32: Any) -> None:
    @_chooses(ufunc)
    def choose(x: Any) -> Any:
        if isinstance(x, types.Array):
            return over_elements(choose, [True]) if x.dtype == types.float32 else lambda x: ufunc(x)
        return for_float32 if x == types.float32 else lambda x: ufunc(x)


_vectorise(np.exp, _exp)
_vectorise(np.expm1, _expm1)
_vectorise(np.tanh, _tanh)


# A formula written for arrays is compiled for single numbers, which must behave as arrays do.


def _on_numbers(original: Any, formula: Any) -> None:
    @_chooses(original)
    def choose(*arguments: Any) -> Any:
        if any(isinstance(argument, types.Array) for argument in arguments):
            names = ", ".join(inspect.signature(formula).parameters)
            return define(f"def function({names}): return original({names})", original=original)
        return formula


_on_numbers(np.where, lambda condition, yes, no: yes if condition else no)
_on_numbers(np.clip, lambda x, low, high: low if x < low else high if x > high else x)
_on_numbers(np.ones_like, lambda x: type(x)(1))
_on_numbers(np.zeros_like, lambda x: type(x)(0))


@overload_attribute(types.Float, "dtype", strict=False)
def _dtype(number: Any) -> Any:
    kind = np.dtype(number.name)
    return lambda number: kind


@overload_method(types.Boolean, "astype", strict=False)
def _astype(flag: Any, dtype: Any) -> Any:
    kind = getattr(dtype, "dtype", None) or types.float64
    return lambda flag, dtype: kind(flag)
