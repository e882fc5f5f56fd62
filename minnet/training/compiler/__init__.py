"""Has Numba compile `loop.run` and everything that it calls, unchanged.

records     lets compiled code hold parts (layers, activators...) and call their methods
functions   prepares each Python function for the compiler, and fingerprints it
chores      gives the array chores their loop versions
machine     supplies what needs the processor's own instructions
pipeline    sets the compiler up
cache       keeps compiled code on disk
"""

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from minnet.errors import warn
from minnet.training import loop
from minnet.training.compiler import cache, functions, machine, pipeline, records

Kernel = Callable[[loop.Stretch, int, int], None]

_entries: dict[Any, Any] = {}
_lock = threading.Lock()


def compiled(job: loop.Job, stretch: loop.Stretch) -> Kernel | None:
    """`loop.run` for this job, as machine code; None if some part of it cannot compile."""
    dtype = job.flat.dtype
    freezer = records.Freezer(dtype)
    (job_form, frozen), (stretch_form, _) = freezer.freeze(job), freezer.freeze(stretch)
    key = (job_form, stretch_form, functions.fingerprint(_enter))
    with _lock:
        if key not in _entries:
            _entries[key] = _build(key, dtype)
    entry = _entries[key]
    if isinstance(entry, str):
        warn(f"training on NumPy, because this network does not compile: {entry}")
        return None
    return lambda stretch, worker, workers: entry(frozen, stretch, worker, workers)


def _enter(job: loop.Job, stretch: loop.Stretch, worker: int, workers: int) -> None:
    mode = flush_denormals()
    run(job, stretch, worker, workers)
    set_float_mode(mode)


run, flush_denormals, set_float_mode = loop.run, machine.flush_denormals, machine.set_float_mode


def _build(key: Any, dtype: Any) -> Any:
    """The entry point of the compiled code, or the reason why there is none."""
    compiler = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    name = hashlib.sha256(repr((key, compiler, cache.platform())).encode()).hexdigest()[:32]
    result = cache.load(name)
    if result is None:
        if os.isatty(2):
            print("Compiling this kind of network (once, for a few seconds)...", file=sys.stderr)
        translator = functions.Translator(dtype, name)
        signature = (*(records.numba_type(form, translator) for form in key[:2]), *[numba.intp] * 2)
        try:
            entry = translator.rebuild(_enter, scalars=False)
            result = numba.njit(signature, nogil=True, **pipeline.OPTIONS)(entry).overloads[
                signature
            ]
        except Exception as error:  # Numba refuses users' code with many kinds of exception.
            return _reason(error)
        cache.save(name, result)
    return result.entry_point


def _reason(error: Exception) -> str:
    """The innermost cause, from the pages of context that Numba wraps round it."""
    lines = [line.strip() for line in str(error).splitlines()]
    marks = ("Untyped global", "Unknown attribute", "Use of unsupported", "No implementation")
    causes = [line for mark in marks for line in reversed(lines) if mark in line]
    return (causes or lines or [type(error).__name__])[0][:200]
