"""The one `fit`: the command line, the estimator and experiments all train through it."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from minnet import recipe
from minnet.config import Config
from minnet.data.encoding import Encoder
from minnet.data.labels import match_labels
from minnet.data.splits import split
from minnet.data.table import Categories, Dataset
from minnet.errors import InputError
from minnet.model import Model
from minnet.nn.arrays import Array
from minnet.nn.network import Network
from minnet.sources import target_rows
from minnet.training import engines
from minnet.training.history import History
from minnet.training.train import train


@dataclass(frozen=True)
class Hooks:
    """How a fit runs, as opposed to what it computes."""

    progress: Callable[[float], None] = lambda done: None
    each_epoch: Callable[[Encoder, Network, History], None] | None = None  # for the last network
    checkpoints: Path | None = None  # a folder to keep them in, and to resume from
    parallel: bool = True


class Part(NamedTuple):
    """Encoded rows, in the order in which `train` takes them."""

    x: Array
    y: Array
    weights: Array | None


class Encoded(NamedTuple):
    """All that training needs of the data. Configs with equal `encoding_key` can share one."""

    encoder: Encoder
    classes: Array
    train: Part
    validation: Part | None


class Fit(NamedTuple):
    model: Model
    histories: list[History]
    config: Config  # with every default filled in
    seconds: float


def fit(
    config: Config, data: Dataset, validation: Dataset | None = None, hooks: Hooks = Hooks()
) -> Fit:
    config = recipe.resolve(config, data)
    return fit_encoded(config, encode(config, data, validation), hooks)


def encoding_key(config: Config) -> tuple[Any, ...]:
    model = config.model
    return model.scaling, model.bins, model.dtype, config.data.validation, config.seed


def encode(config: Config, data: Dataset, validation: Dataset | None = None) -> Encoded:
    """Hold out the validation rows, and encode both sides by what the training rows show."""
    targets, share = target_rows(config.data), config.data.validation
    if validation is None and isinstance(share, float) and share:
        if targets is not None:
            raise InputError("inline target rows cannot be split: remove data.validation")
        kept, held = split(data, share, np.random.default_rng([config.seed, 5]))
        if len(held):
            data, validation = data.take(kept), data.take(held)
    encoder = Encoder.fit(data.table, config.model.scaling or "none", config.model.bins or 0)

    def part(rows: Dataset) -> Part:
        y = rows.labels.codes if targets is None else targets
        return Part(encoder.encode(rows.table, config.model.dtype), y, rows.weights)

    return Encoded(encoder, data.labels.levels, part(data), validation and part(validation))


def fit_encoded(config: Config, data: Encoded, hooks: Hooks = Hooks()) -> Fit:
    """Train what a resolved config describes."""
    start = time.perf_counter()
    trained = train_together(
        [Task(config, data, n) for n in range(config.model.members or 1)], hooks
    )
    networks, histories = zip(*trained, strict=True)
    model = Model(data.encoder, networks, data.classes, config.model_dump(exclude_none=True))
    return Fit(model, list(histories), config, time.perf_counter() - start)


class Task(NamedTuple):
    """One network to train."""

    config: Config
    data: Encoded
    number: int  # tells its seed and its checkpoint from the others'

    @property
    def seed(self) -> int:
        return self.config.seed + (self.number << 64)

    def build(self) -> Network:
        width, classes = self.data.encoder.width, len(self.data.classes)
        return recipe.build_network(self.config, width, classes, self.seed)

    def settings(self) -> dict[str, Any]:
        """The keyword arguments for `train`."""
        training, validation = self.config.training, self.data.validation
        same = ("epochs", "batch_size", "label_smoothing", "l2", "clip", "monitor", "engine")
        return {key: getattr(training, key) for key in same} | {
            "optimizer": recipe.build_optimizer(training),
            "schedule": recipe.build_schedule(training),
            "seed": self.seed,
            "sample_weight": self.data.train.weights,
            "class_weight": _by_index(training.class_weight, self.data.classes),
            "validation": validation,
            "patience": (training.patience or None) if validation else None,
        }


def train_together(tasks: Sequence[Task], hooks: Hooks) -> list[tuple[Network, History]]:
    """Train each network on a core of its own, or a lone one on all."""
    networks, done, cancelled = (
        [task.build() for task in tasks],
        [0.0] * len(tasks),
        threading.Event(),
    )
    training, rows = tasks[0].config.training, len(tasks[0].data.train.x)
    saved = len(tasks) * engines.seconds_saved(
        networks[0], rows, training.batch_size, training.epochs
    )
    engine = engines.choose_engine(training.engine, saved)

    def run(i: int) -> History:
        task, network = tasks[i], networks[i]
        settings = task.settings() | {
            "engine": engine,
            "parallel": hooks.parallel and len(tasks) == 1,
        }

        def progress(history: History) -> None:
            if cancelled.is_set():
                raise KeyboardInterrupt
            done[i] = history.epochs / settings["epochs"]
            hooks.progress(sum(done) / len(done))

        if hooks.checkpoints:
            settings["checkpoint"] = hooks.checkpoints / f"network-{task.number}.safetensors"
        if (watch := hooks.each_epoch) and task is tasks[-1]:
            settings["callback"] = lambda history: watch(task.data.encoder, network, history)
        return train(network, *task.data.train[:2], progress=progress, **settings)

    if len(tasks) == 1:
        return [(networks[0], run(0))]
    # On NumPy, threads would only queue for the interpreter.
    threads = engines.cores() if hooks.parallel and engine == "compiled" else 1
    with ThreadPoolExecutor(threads) as pool:
        try:
            return list(zip(networks, pool.map(run, range(len(tasks))), strict=True))
        finally:
            cancelled.set()


def _by_index(class_weight: Any, classes: Array) -> Any:
    """Class weights by label, as weights by class index."""
    if not isinstance(class_weight, dict):
        return class_weight
    labels = Categories(np.arange(len(class_weight)), np.array(list(class_weight), object))
    try:
        return dict(zip(match_labels(labels, classes).tolist(), class_weight.values(), strict=True))
    except InputError as error:
        raise InputError(f"training.class_weight: {error}") from None
