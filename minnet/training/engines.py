"""Which engine runs a job, and on how many cores. The job alone decides what is computed."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

from minnet.errors import InputError, suggest
from minnet.nn.layers import Dropout
from minnet.nn.network import Network
from minnet.training import steps

ENGINES = ("auto", "numpy", "compiled")
COMPILE_SECONDS = 6.0
LOAD_SECONDS = 1.2  # to import Numba and load code that is already compiled, with a margin


def seconds_saved(network: Network, rows: int, batch_size: int, epochs: int) -> float:
    """Roughly how much sooner the compiled engine finishes, by a model fitted to benchmarks."""
    per_step = 12 + 7 * len(network.layers) + network.flat.size / 600
    dropping = any(isinstance(layer, Dropout) and layer.rate for layer in network.layers)
    per_row = sum(len(b) for _, b in network.parameters) / (100 if dropping else 800)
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


def on_every_core(function: Callable[[int], None], starts: range) -> None:
    """Call a function for each block of rows. A few blocks are not worth a thread."""
    if len(starts) < 4:
        for start in starts:
            function(start)
        return
    with one_blas_thread(), ThreadPoolExecutor(cores()) as pool:
        list(pool.map(function, starts))


class Engine:
    """Runs the stretches of one job, in order."""

    def __init__(self, name: str, job: steps.Job, sample: steps.Stretch, parallel: bool) -> None:
        kernel, self.shards = None, len(job.gradients)
        if name == "compiled":
            from minnet.training import bridge

            kernel = bridge.compiled(job, sample)
        self.name = "compiled" if kernel else "numpy"
        self.kernel = kernel or partial(steps.run, job)
        self.workers = min(self.shards, cores()) if kernel else 1
        # With a core to spare, one stretch can run while the last is scored and the next planned.
        self.overlaps = bool(kernel) and parallel and self.workers < cores()

    def __enter__(self) -> "Engine":
        self._exit = ExitStack()
        if self.name == "compiled" or self.shards == 1:
            self._exit.enter_context(one_blas_thread(self.name == "compiled"))
        self._helpers = self._exit.enter_context(ThreadPoolExecutor(self.workers))
        self._ahead = self._exit.enter_context(ThreadPoolExecutor(1))
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def run(self, stretches: Iterable[steps.Stretch], overlap: bool) -> Iterator[steps.Stretch]:
        """Yield each stretch once it has run."""
        if not (overlap and self.overlaps):
            yield from map(self._run, stretches)
            return
        running = []
        for stretch in stretches:
            running.append(self._ahead.submit(self._run, stretch))
            if len(running) > 1:
                yield running.pop(0).result()
        yield running.pop().result()

    def share(self, function: Callable[[Any], Any], pieces: Sequence[Any]) -> list[Any]:
        """Map over the pieces, on the workers' cores, which are idle between stretches."""
        alone = self.workers == 1 or self.overlaps or len(pieces) == 1
        return list(map(function, pieces) if alone else self._helpers.map(function, pieces))

    def _run(self, stretch: steps.Stretch) -> steps.Stretch:
        def work(worker: int) -> None:
            try:
                self.kernel(stretch, worker, self.workers)
            except BaseException:
                stretch.gate[1] = 1  # The others must not wait for this one.
                raise

        try:
            others = [self._helpers.submit(work, worker) for worker in range(1, self.workers)]
            work(0)
            for other in others:
                other.result()
        finally:
            stretch.gate[1] = 1
        return stretch


_lock = threading.Lock()
_undo, _users = ExitStack(), 0


@contextmanager
def one_blas_thread(compiled: bool = False) -> Iterator[None]:
    """BLAS's threads would fight ours for the cores, and their number can change a result."""
    global _users
    with _controlling_blas():
        _undo.enter_context(blas_libraries(compiled).limit(limits=1))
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
def blas_libraries(compiled: bool) -> Any:
    """The loaded BLAS libraries, which are slow to find. Compiled code uses SciPy's."""
    from threadpoolctl import ThreadpoolController

    if compiled:
        import scipy.linalg.cython_blas  # noqa: F401
    return ThreadpoolController().select(user_api="blas")
