"""Runs an experiment's folds on this machine's cores or on a Dask cluster, in any order."""

import logging
import signal
import threading
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from minnet.errors import InputError, warn
from minnet.experiments.folds import Batch, Outcome, encode_fold, run_fold
from minnet.nn.activators import ACTIVATORS
from minnet.nn.optimizers import OPTIMIZERS
from minnet.sources import Rows

CONNECT_SECONDS = 5


def run_locally(
    batches: Iterable[Batch], jobs: int, threads: bool
) -> Generator[Outcome, None, None]:
    """Threads suit compiled code, which releases the interpreter. NumPy needs processes."""
    from joblib import Parallel, delayed

    stopped = threading.Event()

    def stop_if_asked(done: float) -> None:
        if stopped.is_set():
            raise KeyboardInterrupt

    def calls() -> Iterator[Any]:
        run = partial(run_fold, progress=stop_if_asked) if threads else _portable()
        for rows, split, configs in batches:  # lazily, so that few folds are in memory at once
            fold = encode_fold(next(iter(configs.values())), split, rows)
            yield from (delayed(run)(place, config, fold) for place, config in configs.items())

    # Ctrl-C reaches every process, and only this one should answer it.
    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    options: Any = {"backend": "threading"} if threads else {"idle_worker_timeout": 10, **deaf}
    pool = Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None, **options)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="joblib")  # It remarks on being interrupted.
        try:
            yield from pool(calls())
        finally:
            stopped.set()


def run_on_cluster(batches: Iterable[Batch], address: str) -> Generator[Outcome, None, None]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise ImportError(
            "--scheduler needs Dask: run pip install '.[cluster]' in a clone of minnet"
        ) from None

    with ExitStack() as stack:
        log = logging.getLogger("distributed")  # It would print tracebacks beside our one line.
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL + 1)
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError):
            raise InputError(
                f"no Dask scheduler answers at {address}; check that it is running, and that "
                "the address is like tcp://HOST:8786"
            ) from None
        stack.callback(client.close)
        try:
            if not client.nthreads():
                warn(f"the scheduler at {address} has no workers yet; waiting for one")
            for future in as_completed(_submit(client, batches), loop=client.loop):
                yield future.result()
        except (InputError, MemoryError):
            raise
        except Exception as error:  # Dask has many kinds, and passes on the workers' own.
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
            advice = "every machine needs this version of minnet, and --resume runs the rest"
            raise ConnectionError(0, f"the cluster failed ({cause}); {advice}", address) from error


def _submit(client: Any, batches: Iterable[Batch]) -> list[Any]:
    """The rows are a task's result: a worker fetches them once, and they outlive any worker."""
    submit, run, sent, futures = partial(client.submit, pure=False), _portable(), {}, []
    # Arguments travel inside a `partial`, where Dask does not take them apart.
    for rows, split, configs in batches:
        if id(rows) not in sent:
            sent[id(rows)] = submit(partial(Rows, rows.train, rows.validation, None))
        fold = submit(partial(encode_fold, next(iter(configs.values())), split), sent[id(rows)])
        futures += [submit(partial(run, *fit), fold) for fit in configs.items()]
    return futures


def _portable() -> partial[Outcome]:
    """`run_fold` for another process, which lacks any activator or optimizer that a user added."""
    return partial(_run_with_parts, dict(ACTIVATORS), dict(OPTIMIZERS))


def _run_with_parts(activators: Any, optimizers: Any, *arguments: Any) -> Outcome:
    ACTIVATORS.update(activators)
    OPTIMIZERS.update(optimizers)
    return run_fold(*arguments)
