"""The few things that need the processor's own instructions."""

import platform
import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from minnet.cores import blas_libraries

_X86 = platform.machine().lower() in ("x86_64", "amd64")
_I32 = ir.IntType(32)


def has_small_kernels() -> bool:
    """Whether BLAS has OpenBLAS's AVX-512 kernels for small matrices."""
    names = {library.get("architecture") for library in blas_libraries(compiled=True).info()}
    return names <= {"SkylakeX", "Cooperlake", "SapphireRapids"}


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _load_float_mode(builder: Any, mode: Any) -> None:
    if _X86:
        _call(
            builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), cgutils.alloca_once_value(builder, mode)
        )


@intrinsic
def flush_denormals(typing: Any) -> Any:
    """Treat numbers below 1e-38 as zero, and return the mode as it was.

    The optimizer's memory of a dead unit fades into that range, where x86 is many times slower.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        slot = cgutils.alloca_once_value(builder, _I32(0))
        if _X86:
            _call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), slot)
        mode = builder.load(slot)
        _load_float_mode(builder, builder.or_(mode, _I32(0x8040)))
        return mode

    return types.int32(), generate


@intrinsic
def set_float_mode(typing: Any, mode: Any) -> Any:
    return types.void(mode), lambda _, builder, __, values: _load_float_mode(builder, values[0])


@intrinsic
def atomic_add(typing: Any, array: Any, index: Any, amount: Any) -> Any:
    """Add to one int64 of an array that threads share, and return what it held before."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        place = builder.gep(data, [arguments[1]])
        return builder.atomic_rmw("add", place, arguments[2], "seq_cst")

    return types.int64(array, types.intp, types.int64), generate


@intrinsic
def yield_core(typing: Any) -> Any:
    """Let another thread have this core, if one is waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        if sys.platform != "win32":
            _call(builder, "sched_yield", _I32)

    return types.void(), generate


@intrinsic
def gemm(typing: Any, a: Any, b: Any, out: Any, corner: Any, size: Any) -> Any:
    """BLAS's matrix product, for one tile of out = a b. Either factor may be a `.T`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte, zero, one = ir.IntType(8), *(context.get_constant(types.intp, n) for n in (0, 1))
        (row, column), (rows, columns) = (cgutils.unpack_tuple(builder, t) for t in arguments[3:])

        def matrix(i: int, *place: Any) -> tuple[Any, Any, Any, Any]:
            """Whether it is transposed, the address of a place in it, its stride and its width."""
            array = context.make_array(signature.args[i])(context, builder, arguments[i])
            shape = cgutils.unpack_tuple(builder, array.shape)
            flipped = signature.args[i].layout == "F"
            stride = shape[not flipped]
            offset = builder.add(builder.mul(place[flipped], stride), place[not flipped])
            stride = builder.select(builder.icmp_signed("<", stride, one), one, stride)
            return byte(ord("nt"[flipped])), builder.gep(array.data, [offset]), stride, shape[1]

        def number(value: float) -> Any:
            return cgutils.alloca_once_value(builder, context.get_constant(out.dtype, value))

        flip_a, *left, depth = matrix(0, row, zero)
        flip_b, *right, _ = matrix(1, zero, column)
        _, *result, _ = matrix(2, row, column)
        # BLAS stores columns where NumPy stores rows, so it is asked for outᵀ = bᵀ aᵀ.
        head = byte(ord("s" if out.dtype.bitwidth == 32 else "d")), flip_b, flip_a
        rest = columns, rows, depth, number(1), *right, *left, number(0), *result
        values = [builder.bitcast(v, cgutils.voidptr_t) if v.type.is_pointer else v for v in rest]
        _call(builder, "numba_xxgemm", _I32, *head, *values)

    pair = types.UniTuple(types.intp, 2)
    return types.void(a, b, out, pair, pair), generate
