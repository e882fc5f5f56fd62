"""NumPy's functions for single numbers, to which element-wise formulas are compiled."""

import inspect
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload_attribute, overload_method, register_jitable

from minnet.training.compiler.pipeline import INLINE_OPTIONS
from minnet.training.compiler.stand_ins import chooses, define, over_elements

f32 = np.float32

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
    @chooses(ufunc)
    def choose(x: Any) -> Any:
        if isinstance(x, types.Array):
            return over_elements(choose, [True]) if x.dtype == types.float32 else lambda x: ufunc(x)
        return for_float32 if x == types.float32 else lambda x: ufunc(x)


_vectorise(np.exp, _exp)
_vectorise(np.expm1, _expm1)
_vectorise(np.tanh, _tanh)


# A formula written for arrays is compiled for single numbers, which must behave as arrays do.


def _on_numbers(original: Any, formula: Any) -> None:
    @chooses(original)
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
