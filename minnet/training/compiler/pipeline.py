"""Numba's compiler, set up for many small functions that end as one thread's machine code."""

import re
from types import SimpleNamespace
from typing import Any

import numpy as np
from llvmlite import binding
from numba.core import codegen, compiler, ir, rewrites

# Numba counts references to arrays atomically, which takes half of a tiny network's step. Each
# of our threads has counts of its own, so plain additions will do. And arrays that start on a
# cache line multiply faster.
_MEMORY = """
declare void @NRT_MemInfo_call_dtor(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)

define void @NRT_incref(ptr %count) noinline {
  %untracked = icmp eq ptr %count, null
  br i1 %untracked, label %done, label %add
add:
  %old = load i64, ptr %count
  %new = add i64 %old, 1
  store i64 %new, ptr %count
  br label %done
done:
  ret void
}

define void @NRT_decref(ptr %count) noinline {
  %untracked = icmp eq ptr %count, null
  br i1 %untracked, label %done, label %subtract
subtract:
  %old = load i64, ptr %count
  %new = sub i64 %old, 1
  store i64 %new, ptr %count
  %unused = icmp eq i64 %new, 0
  br i1 %unused, label %free, label %done
free:
  call void @NRT_MemInfo_call_dtor(ptr %count)
  br label %done
done:
  ret void
}

define noalias ptr @minnet_allocate(i64 %size, i32 %alignment) {
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 %size, i32 64)
  ret ptr %array
}
"""


class _Whole(codegen.JITCodeLibrary):
    """The outermost function, with everything that it calls."""

    def _optimize_final_module(self) -> None:
        self._final_module.get_function("NRT_MemInfo_alloc_aligned").name = "minnet_allocate"
        self._final_module.link_in(binding.parse_assembly(_MEMORY))
        for name in re.findall(r"define .*@(\w+)", _MEMORY):
            self._final_module.get_function(name).linkage = "internal"  # ours alone
        # Numba would make two rounds of passes. One gives code that is as fast.
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Fragment(codegen.JITCodeLibrary):
    """A function that only other compiled code calls.

    Numba would optimise it and make machine code, and do both again inside each caller.
    Leaving that to the outermost function cuts the wait to a third.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None)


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


class _Compiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        kind = _Fragment if self.state.flags.no_cpython_wrapper else _Whole
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


OPTIONS = {
    "fastmath": {"contract", "arcp", "nsz"},  # With `nnan` or `ninf`, divergence would go unseen.
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": _Compiler,
}
INNER_OPTIONS = {**OPTIONS, "no_cpython_wrapper": True}
INLINE_OPTIONS = {**INNER_OPTIONS, "forceinline": True}  # for methods and chores, which are short
