"""Which engine runs a job, and on how many cores. The job alone decides what is computed."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from minnet.errors import InputError, suggest
from minnet.nn.network import Network
from minnet.training import steps

ENGINES = ("auto", "numpy", "compiled")
COMPILE_SECONDS = 6.0
LOAD_SECONDS = 0.4  # to import Numba and load code that is already compiled


def seconds_saved(network: Network, rows: int, batch_size: int, epochs: int) -> float:
    """Roughly how much sooner the compiled engine finishes, by a model fitted to benchmarks."""
    per_step = 12 + 7 * len(network.layers) + network.flat.size / 600
    per_row = sum(len(b) for _, b in network.parameters) / 800
    return epochs * (-(-rows // batch_size) * per_step + rows * per_row) * 1e-6


def choose_engine(engine: str, saved: float, cost: float = COMPILE_SECONDS) -> str:
    if engine not in ENGINES:
        raise InputError(f"unknown engine '{engine}'; {suggest(str(engine), ENGINES)}")
    return engine if engine != "auto" else "compiled" if saved > cost else "numpy"


def count_shards(network: Network, batch_size: int) -> int:
    """Into how many pieces a batch is cut, for cores to share. Small ones do best whole."""
    if batch_size < 32 or batch_size * network.flat.size < 600_000:
        return 1
    return min(max(batch_size // 512, 1), 4) * 2


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def start(
    engine: str, job: steps.Job, sample: steps.Stretch
) -> Iterator[tuple[str, Callable[[steps.Stretch], None]]]:
    """The engine's name, and a function that runs a stretch of this job on it."""
    kernel, shards = None, len(job.gradients)
    if engine == "compiled":
        from minnet.training import bridge

        kernel = bridge.compiled(job, sample)
    if kernel is None:
        with one_blas_thread(shards == 1):
            yield "numpy", partial(steps.run, job, worker=0, workers=1)
        return
    workers = min(shards, cores())

    def work(stretch: steps.Stretch, worker: int) -> None:
        try:
            kernel(stretch, worker, workers)
        except BaseException:
            stretch.gate[1] = 1  # The others must not wait for this one.
            raise

    def run(stretch: steps.Stretch) -> None:
        try:
            others = [pool.submit(work, stretch, worker) for worker in range(1, workers)]
            work(stretch, 0)
            for other in others:
                other.result()
        finally:
            stretch.gate[1] = 1

    with one_blas_thread(), ThreadPoolExecutor(workers) as pool:
        yield "compiled", run


_lock = threading.Lock()
_limits: list[Any] = []


@contextmanager
def one_blas_thread(wanted: bool = True) -> Iterator[None]:
    """BLAS's threads would fight ours for the cores, and their number can change a result."""
    if not wanted:
        yield
        return
    with _lock:
        _limits.append(_blas("scipy.linalg" in sys.modules).limit(limits=1))
    try:
        yield
    finally:
        # The setting is global, so whichever thread leaves last must undo the first change.
        with _lock:
            _limits.pop().restore_original_limits()


@cache
def _blas(scipy_is_loaded: bool) -> Any:
    """Finding the libraries is slow. SciPy brings a second one, which compiled code uses."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
