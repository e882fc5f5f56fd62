"""Sharing work among this machine's cores, in ways that change no result."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def result_of(future: Future[Result]) -> Result:
    """Waits a little at a time. Ctrl-C cannot end one long wait on Windows, or beside polars."""
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()


def on_every_core(function: Callable[[int], None], starts: range) -> None:
    """Call a function for each block of rows. A few blocks are not worth a thread."""
    if len(starts) < 4:
        for start in starts:
            function(start)
        return
    with one_blas_thread(), ThreadPoolExecutor(count_cores()) as pool:
        list(pool.map(function, starts))


_lock = threading.Lock()
_undo, _users = ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's threads would fight ours for the cores, and their number can change a result."""
    global _users
    with _controlling_blas():
        _undo.enter_context(blas_libraries().limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        # The setting is global, so it is put back by whichever thread leaves last.
        with _controlling_blas():
            _users -= 1
            if not _users:
                _undo.close()


@contextmanager
def _controlling_blas() -> Iterator[None]:
    """threadpoolctl ignores every thread but the first that set a limit. We take turns instead."""
    from threadpoolctl import OpenBLASController

    with _lock:
        OpenBLASController.clear_controlling_thread(force=True)
        yield
        OpenBLASController.clear_controlling_thread()


@cache
def blas_libraries() -> Any:
    """The loaded BLAS libraries, which are slow to find."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
