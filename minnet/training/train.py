"""`train`: mini-batch gradient descent on one network."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from minnet import limits
from minnet.cores import count_cores
from minnet.data.copies import find_copies
from minnet.data.splits import hold_out
from minnet.errors import InputError, suggest, warn
from minnet.nn.network import Network
from minnet.nn.optimizers import SGD, Adam, Optimizer
from minnet.nn.schedules import Constant, Schedule
from minnet.training import engines
from minnet.training.examples import ClassWeight, Examples, weigh_classes
from minnet.training.history import History
from minnet.training.state import TrainingState
from minnet.training.trainer import Settings, Trainer

MONITORS = ("loss", "accuracy", "brier")
CHECKPOINT_SECONDS = 2.0


def train(
    network: Network,
    x: ArrayLike,
    y: ArrayLike,
    *,
    optimizer: Optimizer | None = None,
    epochs: int = 100,
    batch_size: int | None = 32,
    seed: int = 0,
    engine: str = "auto",
    schedule: Schedule | None = None,
    shuffle: bool = True,
    sample_weight: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    label_smoothing: float = 0.0,
    l2: float = 0.0,
    clip: float | None = None,
    validation: float | tuple[ArrayLike, ...] | None = None,
    patience: int | None = None,
    monitor: str = "loss",
    callback: Callable[[History], bool | None] | None = None,
    progress: Callable[[History], None] = lambda history: None,
    checkpoint: str | Path | None = None,
    state: TrainingState | None = None,
    parallel: bool = True,
    _shards: bool = True,
) -> History:
    """Train `network` in place. Nothing is scaled, split, decayed or scheduled unless asked for.

    optimizer: Adam() if left out.
    batch_size: None for all the rows at once.
    sample_weight, class_weight: scaled to average 1 over the training rows.
    l2: adds l2 · ΣW² / 2 to the mean loss.
    clip: a longer gradient is shortened to this length.
    validation: a share of the rows to hold out, by class; or (x, y), or (x, y, weights).
    patience: stop after this many epochs with no better `monitor`, and keep the best weights.
    callback: called after every epoch; returning True stops the run.
    progress: called every few milliseconds, which costs less than every epoch.
    checkpoint: a file that is written as training goes, and resumed from if it exists.
    state: pass the same one again to go on, up to a higher `epochs`, with the optimizer's memory.
    parallel: let cores share each large batch.
    """
    examples, held_out = _gather(network, x, y, sample_weight, class_weight, validation, seed)
    rows = len(examples.x)
    batch_size = rows if batch_size is None else batch_size
    _check(epochs, batch_size, patience, label_smoothing, l2, clip, monitor)
    if patience is not None and held_out is None:
        raise InputError("early stopping needs validation rows: pass validation=0.1, or (x, y)")
    if patience is None and monitor != "loss":
        warn("monitor has no effect without patience")
    if isinstance(optimizer, SGD) and optimizer.nesterov and not optimizer.momentum:
        warn("nesterov has no effect without momentum")
    batch_size = min(batch_size, rows)
    settings = Settings(
        optimizer or Adam(),
        schedule or Constant(),
        int(epochs),
        int(batch_size),
        seed,
        shuffle,
        float(label_smoothing),
        l2,
        clip,
        patience,
        monitor,
        shards=engines.count_shards(network, batch_size) if _shards else 1,
    )
    engine = engines.choose_engine(engine, engines.seconds_saved(network, rows, batch_size, epochs))

    state = state or TrainingState()
    if checkpoint is not None:
        checkpoint, identity = Path(checkpoint), _identify(network, examples, held_out, settings)
        if checkpoint.exists():
            state.load(checkpoint, network, identity)
    trainer, history = Trainer(network, examples, held_out, settings, state), state.history
    state.take_up(network, patience)
    history.stopped = trainer.out_of_patience()
    history.handicaps = trainer.handicaps()
    at_once, saved = 1 if callback else trainer.epochs_per_advance, time.monotonic()

    with engines.Engine(
        engine, trainer.job, trainer.sample(), count_cores() if parallel else 1
    ) as running:
        history.engine = running.name
        while history.epochs < epochs and not history.stopped:
            with np.errstate(all="ignore"):  # Overflow is reported once, as divergence.
                trainer.advance(running, min(at_once, trainer.epochs_left()), progress)
            if callback and callback(history) in (True, np.True_):
                history.stopped = "the callback asked it to stop"
            if checkpoint and not history.stopped and time.monotonic() - saved > CHECKPOINT_SECONDS:
                state.save(checkpoint, network, identity)
                saved = time.monotonic()

    history.stopped = history.stopped or f"it reached the limit of {epochs} epochs"
    if checkpoint:
        state.save(checkpoint, network, identity)
    state.hand_over(network)
    return history


def _gather(
    network: Network,
    x: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    class_weight: ClassWeight,
    validation: float | tuple[ArrayLike, ...] | None,
    seed: int,
) -> tuple[Examples, Examples | None]:
    """The training and the validation rows, each with weights that average 1, or with none."""
    examples, held_out = Examples.read(network, x, y, sample_weight), None
    if isinstance(validation, tuple | list):
        held_out = Examples.read(network, *validation)
    elif validation:
        classes = examples.classes[examples.labels]
        kept, held = hold_out(
            classes,
            find_copies(list(examples.x.T), [], classes),
            validation,
            np.random.default_rng([seed, 3]),
        )
        if not len(held):
            raise InputError("there are too few rows to hold any out for validation")
        examples, held_out = examples.take(kept), examples.take(held)

    def weigh(rows: Examples) -> Examples:
        weights = rows.weights
        if class_weight is not None:
            count = max(network.outputs, 2)
            by_class = weigh_classes(examples.classes[examples.labels], count, class_weight)
            weights = by_class[rows.classes[rows.labels]] * (1 if weights is None else weights)
        if weights is not None and not weights.any():
            raise InputError("every row's weight is zero")
        return rows if weights is None else replace(rows, weights=weights / weights.mean())

    return weigh(examples), held_out and weigh(held_out)


def _check(
    epochs: int,
    batch_size: int,
    patience: int | None,
    label_smoothing: float,
    l2: float,
    clip: float | None,
    monitor: str,
) -> None:
    counts = {
        "epochs": epochs,
        "batch_size": batch_size,
        "patience": 1 if patience is None else patience,
    }
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < 1:
            raise InputError(f"{name} must be a whole number, 1 or more, not {count!r}")
    limits.check(epochs, limits.EPOCHS, "epochs")
    if not 0 <= label_smoothing < 1:
        raise InputError(f"label_smoothing must be from 0 to below 1, not {label_smoothing}")
    if not l2 >= 0:
        raise InputError(f"l2 must be 0 or more, not {l2}")
    if clip is not None and not clip > 0:
        raise InputError(f"clip must be above 0, not {clip}")
    if monitor not in MONITORS:
        raise InputError(f"unknown monitor '{monitor}'; {suggest(monitor, MONITORS)}")


def _identify(
    network: Network, examples: Examples, validation: Examples | None, settings: Settings
) -> str:
    """A hash of the job. The number of epochs is left out, so that a run can be extended."""
    digest = hashlib.sha256(repr((network, replace(settings, epochs=0))).encode())
    for rows in filter(None, (examples, validation)):
        for array in (rows.x, rows.targets, rows.labels, rows.weights):
            digest.update(b"" if array is None else array.data)
    return digest.hexdigest()
