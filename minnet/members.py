"""Trains the networks of one model, side by side."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from minnet import recipe
from minnet.config import Config
from minnet.cores import count_cores, result_of
from minnet.data.encoding.blocks import Components
from minnet.data.encoding.encoder import Encoder
from minnet.data.reading.labels import match_labels
from minnet.data.splits import Split
from minnet.data.table import Categories
from minnet.errors import InputError
from minnet.nn.arrays import Array
from minnet.nn.network import Network
from minnet.training.history import History
from minnet.training.train import train


@dataclass(frozen=True)
class Hooks:
    """How a fit runs, as opposed to what it computes."""

    progress: Callable[[float], None] = lambda done: None
    each_epoch: Callable[[Encoder, Network, History], None] | None = None  # for one network
    checkpoints: Path | None = None  # a folder to keep them in, and to resume from
    cores: int | None = None  # all if None
    shards: bool = True


class Part(NamedTuple):
    """Encoded rows, in the order in which `train` takes them."""

    x: Array
    y: Array
    weights: Array | None

    def take(self, rows: Array | slice, width: int) -> "Part":
        weights = None if self.weights is None else self.weights[rows]
        return Part(self.x[rows, :width], self.y[rows], weights)


class Encoded(NamedTuple):
    """All that training needs of the data. Configs with equal `encoding_key` can share one."""

    encoder: Encoder
    classes: Array
    train: Part
    validation: Part | None
    holdouts: tuple[Split, ...] = ()  # with no validation part, each pilot's split of `train`


class Task(NamedTuple):
    """One network to train."""

    config: Config
    data: Encoded
    number: int  # tells its seed and its checkpoint from the others'
    holdout: Split | None = None

    @property
    def seed(self) -> int:
        return self.config.seed + (self.number << 64)

    @property
    def is_plainer(self) -> bool:
        """Components help some tables and hurt others, so every second network goes without."""
        return self.number % 2 == 1 and bool(self.config.model.components)

    @property
    def width(self) -> int:
        return sum(
            block.width
            for block in self.data.encoder.blocks
            if not (self.is_plainer and isinstance(block, Components))
        )

    def build(self) -> Network:
        return recipe.build_network(self.config, self.width, self.seed, self.is_plainer)

    def parts(self) -> tuple[Part, Part | None]:
        """Its training rows and its validation rows."""
        rows = self.holdout[0] if self.holdout else slice(None)
        return self.data.train.take(rows, self.width), self.validation()

    def validation(self) -> Part | None:
        if self.holdout:
            return self.data.train.take(self.holdout[1], self.width)
        return self.data.validation and self.data.validation.take(slice(None), self.width)

    def class_weight(self) -> Any:
        """The config's class weights, by class index and not by label."""
        weights = self.config.training.class_weight
        if not isinstance(weights, dict):
            return weights
        labels = Categories(np.arange(len(weights)), np.array(list(weights), object))
        try:
            indices = match_labels(labels, self.data.classes).tolist()
        except InputError as error:
            raise InputError(f"training.class_weight: {error}") from None
        return dict(zip(indices, weights.values(), strict=True))

    def settings(self, parts: tuple[Part, Part | None] | None = None) -> dict[str, Any]:
        """The keyword arguments for `train`."""
        training, (rows, validation) = self.config.training, parts or self.parts()
        same = ("epochs", "batch_size", "label_smoothing", "l2", "clip", "monitor", "engine")
        return {key: getattr(training, key) for key in same} | {
            "optimizer": recipe.build_optimizer(training),
            "schedule": recipe.build_schedule(training),
            "seed": self.seed,
            "sample_weight": rows.weights,
            "class_weight": self.class_weight(),
            "validation": validation,
            "patience": (training.patience or None) if validation else None,
            "monitor": training.monitor if training.patience and validation else "loss",
        }


def train_together(
    tasks: Sequence[Task], engine: str, hooks: Hooks
) -> list[tuple[Network, History]]:
    """Train each network on a core of its own, or a lone one on all."""
    done, cancelled = [0] * len(tasks), threading.Event()
    total = sum(task.config.training.epochs or 0 for task in tasks)
    cores = hooks.cores or count_cores()

    def run(i: int) -> tuple[Network, History]:
        def progress(history: History) -> None:
            if cancelled.is_set():
                raise KeyboardInterrupt
            done[i] = history.epochs
            hooks.progress(sum(done) / total)

        task = tasks[i]
        network, parts = task.build(), task.parts()
        settings = task.settings(parts)
        settings.update(engine=engine, progress=progress)
        settings["parallel"] = cores > 1 and len(tasks) == 1
        settings["_shards"] = hooks.shards and len(tasks) == 1
        if hooks.checkpoints:
            settings["checkpoint"] = hooks.checkpoints / f"network-{task.number}.safetensors"
        if (watch := hooks.each_epoch) and i == len(tasks) - 1:
            settings["callback"] = lambda history: watch(task.data.encoder, network, history)
        return network, train(network, parts[0].x, parts[0].y, **settings)

    # On NumPy, threads would only queue for the interpreter.
    if len(tasks) == 1 or cores == 1 or engine == "numpy":
        return [run(i) for i in range(len(tasks))]
    with ThreadPoolExecutor(cores) as pool:
        try:
            futures = [pool.submit(run, i) for i in range(len(tasks))]
            return list(map(result_of, futures))
        finally:
            cancelled.set()
