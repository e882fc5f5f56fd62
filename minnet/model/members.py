"""Trains the networks of one model, side by side."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from minnet.cores import count_cores, one_blas_thread, result_of
from minnet.data.encoding.encoder import Encoder
from minnet.data.splits import Split
from minnet.data.targets import Target
from minnet.model.model import Member
from minnet.model.recipe import Recipe
from minnet.model.typical import Typical
from minnet.nn.activators import Softmax
from minnet.nn.arrays import Array
from minnet.nn.losses import CrossEntropy
from minnet.nn.network import Network
from minnet.training.checkpoint import Checkpoint
from minnet.training.history import History
from minnet.training.rows import Rows
from minnet.training.state import TrainingState
from minnet.training.trainer import Snapshot, Trainer


@dataclass(frozen=True)
class Conditions:
    """How a fit runs, as opposed to what it computes."""

    progress: Callable[[float], None] = lambda done: None
    watch: Callable[[Snapshot], None] | None = None  # sees the last network after each epoch
    checkpoints: tuple[Path, str] | None = None  # their folder, and the job's hash
    cores: int | None = None  # all, if None
    is_alone: bool = True  # False for one of many fits that run side by side
    stop: threading.Event = field(default_factory=threading.Event)

    def for_stage(self, start: float, end: float) -> "Conditions":
        return replace(self, progress=lambda done: self.progress(start + done * (end - start)))


class Prepared(NamedTuple):
    """All that training needs of the data."""

    encoder: Encoder
    target: Target
    rows: Rows
    validation: Rows | None
    typicals: Typical
    holdouts: tuple[Split, ...] = ()  # with no validation rows, each pilot's split of `rows`


class Trainee(NamedTuple):
    """One network to train."""

    recipe: Recipe
    data: Prepared
    number: int  # tells its seed and its checkpoint from the others'
    holdout: Split | None = None

    @property
    def seed(self) -> int:
        return self.recipe.settings.seed + (self.number << 64)

    @property
    def validation(self) -> Rows | None:
        return self.data.rows.take(self.holdout[1]) if self.holdout else self.data.validation

    def build(self) -> Member:
        network = self.recipe.design.build(self.data.encoder, self.seed)
        if (
            self.recipe.is_tuned
            and isinstance(network.loss, CrossEntropy)
            and not network.biases[-1].any()
        ):
            network.biases[-1] = _base_logits(network, self.data.rows.y)
        return Member(network)

    def trainer(
        self, network: Network, state: TrainingState | None = None, is_alone: bool = True
    ) -> Trainer:
        rows = self.data.rows.take(self.holdout[0]) if self.holdout else self.data.rows
        settings = replace(self.recipe.settings, seed=self.seed)
        if not self.validation:
            settings = replace(settings, patience=None)
        return Trainer(
            network, rows, self.validation, settings, state, is_alone, self.recipe.design.kin
        )


class Trained(NamedTuple):
    member: Member
    history: History


def train_together(trainees: Sequence[Trainee], conditions: Conditions) -> list[Trained]:
    """Train each network on a core of its own, or a lone one on all."""
    epochs_done = [0.0] * len(trainees)
    epochs = sum(trainee.recipe.settings.epochs for trainee in trainees)
    is_alone = conditions.is_alone and len(trainees) == 1

    def train(place: int) -> Trained:
        trainee = trainees[place]
        member = trainee.build()
        trainer = trainee.trainer(member.network, is_alone=is_alone)
        watch = conditions.watch if trainee is trainees[-1] else None
        checkpoint = None
        if conditions.checkpoints:
            folder, job = conditions.checkpoints
            checkpoint = Checkpoint(folder / f"network-{trainee.number}.safetensors", trainer, job)
        for snapshot in trainer.snapshots(conditions.cores if is_alone else 1, watch is not None):
            if conditions.stop.is_set():
                return Trained(member, trainer.finish("it was cancelled"))
            epochs_done[place] = snapshot.epochs
            conditions.progress(sum(epochs_done) / epochs)
            if watch and snapshot.is_at_rest:
                watch(snapshot)
            if checkpoint:
                checkpoint.save_if_due(snapshot)
        if checkpoint:
            checkpoint.save()
        return Trained(member, trainer.finish())

    # On NumPy, threads would only queue for the interpreter.
    are_compiled = any(trainee.recipe.settings.engine == "compiled" for trainee in trainees)
    if len(trainees) == 1 or conditions.cores == 1 or not are_compiled:
        return [train(place) for place in range(len(trainees))]
    pool = ThreadPoolExecutor(conditions.cores or count_cores())
    try:
        return list(map(result_of, [pool.submit(train, place) for place in range(len(trainees))]))
    except BaseException:
        conditions.stop.set()
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # One that is compiling may be long.


def estimate(members: Sequence[Member], rows: Rows, target: Target) -> Array:
    """The mean of their estimates, for rows that are encoded already."""
    width = max(member.network.inputs for member in members)
    with one_blas_thread():
        pieces = [[member.estimate(x, target) for member in members] for x in rows.pieces(width)]
    return np.concatenate([np.mean(piece, 0) for piece in pieces])


def _base_logits(network: Network, y: Array) -> Array:
    """Output biases that give each class or flag its share of the rows before any training."""
    table, index = network.as_targets(y, len(y))
    shares = (np.bincount(index, minlength=len(table)) @ table + 0.5) / (len(y) + 1)
    return np.log(shares if isinstance(network.output, Softmax) else shares / (1 - shares))
