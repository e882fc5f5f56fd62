"""Swaps some array expressions for calls to chores, once Numba knows their types."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import compiler_machinery, ir, rewrites

# The chores fill these in.
OPERATORS: dict[Callable[..., Any], Any] = {}  # for an operator on two matrices
FUSIONS: dict[tuple[Any, Any], Any] = {}  # outer(inner(a, b), c) becomes fused(a, b, c)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class UseChores(compiler_machinery.FunctionPass):
    """Numba's own loops broadcast element by element, and take long to compile."""

    _name = "minnet_use_chores"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            made: dict[str, Any] = {}
            for line in [
                line for line in block.find_insts(ir.Assign) if type(line.value) is ir.Expr
            ]:
                expression = made[line.target.name] = line.value
                if expression.op == "binop" and expression.fn in OPERATORS:
                    sides = [expression.lhs, expression.rhs]
                    if all(is_matrix(state.typemap[side.name]) for side in sides):
                        _call_instead(state, block, line, OPERATORS[expression.fn], sides)
                elif expression.op == "call" and expression.args:
                    _fuse(state, block, line, made.get(expression.args[0].name))
        return True


def is_matrix(kind: Any, layouts: str = "C") -> bool:
    is_array = isinstance(kind, types.Array) and isinstance(kind.dtype, types.Float)
    return is_array and kind.ndim == 2 and kind.layout in layouts


def _fuse(state: Any, block: Any, line: Any, inner: Any) -> None:
    outer = line.value
    if inner is None or inner.op != "call" or not outer.args[0].is_temp:
        return
    functions = (
        getattr(state.typemap[each.func.name], "typing_key", None) for each in (outer, inner)
    )
    fused = FUSIONS.get(tuple(functions))  # type: ignore[arg-type]
    if fused and _call_instead(state, block, line, fused, [*inner.args, *outer.args[1:]]):
        block.body = [each for each in block.body if getattr(each, "value", None) is not inner]


def _call_instead(state: Any, block: Any, line: Any, chore: Any, arguments: list[Any]) -> bool:
    kinds = tuple(state.typemap[argument.name] for argument in arguments)
    if len({kind.dtype for kind in kinds}) > 1:
        return False
    function = block.scope.redefine("$chore", line.loc)
    state.typemap[function.name] = state.typingctx.resolve_value_type(chore)
    place = next(i for i, each in enumerate(block.body) if each is line)
    block.body.insert(place, ir.Assign(ir.Global("chore", chore, line.loc), function, line.loc))
    line.value = ir.Expr.call(function, arguments, (), line.loc)
    signature = state.typingctx.resolve_function_type(state.typemap[function.name], kinds, {})
    state.calltypes[line.value] = signature
    return True


@rewrites.register_rewrite("before-inference")
class _TypedConstants(rewrites.Rewrite):
    """Numba fails on the typed constants of `Translator` in an array expression, unless named."""

    def match(self, function: Any, block: Any, *_: Any) -> bool:
        constants = (line for line in block.find_insts(ir.Assign) if type(line.value) is ir.Const)
        self.block = block
        self.lines = [line for line in constants if isinstance(line.value.value, np.floating)]
        return bool(self.lines)

    def apply(self) -> Any:
        for line in self.lines:
            line.value = ir.Global("constant", line.value.value, line.loc)
        return self.block
