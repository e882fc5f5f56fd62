"""What compiled code calls in place of a function that Numba would run slowly."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np
from numba.extending import overload

from minnet.training.compiler.pipeline import INLINE_OPTIONS

_stand_ins: dict[int, Any] = {}


def stand_in(value: Any) -> Any:
    """What compiled code uses in place of this value."""
    return _stand_ins.get(id(value), value)


def chooses(original: Any, **options: Any) -> Callable[[Any], Any]:
    """Stand in for `original` with whatever the decorated function picks for the types given."""

    def register(choose: Any) -> Any:
        _stand_ins[id(original)] = choose
        overload(choose, jit_options={**INLINE_OPTIONS, **options}, strict=False)(choose)
        return choose

    return register


def replaces(original: Any, **options: Any) -> Callable[[Any], Any]:
    return lambda loop: chooses(original, **options)(lambda *arguments: loop)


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
