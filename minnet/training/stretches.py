"""Cuts training into stretches of steps. Shuffling and schedules stay here, for both engines."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from minnet.nn.arrays import Array, aligned_zeros
from minnet.nn.layers import Embedding
from minnet.nn.network import Network
from minnet.training.answers import Answers
from minnet.training.loop import Job, Stretch
from minnet.training.rows import Rows
from minnet.training.settings import Settings
from minnet.training.state import TrainingState

# A stretch is long enough to hide Python's overhead, and short enough to stay in the cache.
STRETCH_OUTPUTS = 1 << 16
STRETCH_MULTIPLICATIONS = 1 << 32
STRETCH_SNAPSHOTS = 1 << 21
STRETCH_STEPS = 1 << 10
STRETCHES_PER_REST = 32  # Training comes to rest this often, so that it can be saved.


def describe_job(
    network: Network, settings: Settings, state: TrainingState, shards: int, validation: Rows
) -> Job:
    size, optimizer = network.flat.size, settings.optimizer
    memory = tuple(aligned_zeros(size, network.dtype) for _ in range(optimizer.slots))
    for slot, saved in zip(memory, state.memory, strict=False):
        slot[:] = saved
    state.memory = memory
    spans, penalties = _penalties(network, settings)
    width = -(-size // 16) * 16  # so that each shard's gradient starts on a cache line
    first, *others = network.layers
    if not isinstance(validation.matrix, np.ndarray) and not network.takes_pairs:
        first = Embedding(first.units, first.activator)  # type: ignore[attr-defined]
    return Job(
        (first, *others),
        network.loss,
        optimizer,
        network.layout,
        network.flat,
        memory,
        gradients=aligned_zeros(shards * width, network.dtype).reshape(shards, width),
        spans=np.array(spans),
        penalties=np.array(penalties, network.dtype),
        clip=float(settings.clip or 0),
        dropout_seed=int(np.random.default_rng([settings.seed, 2]).integers(1, 1 << 30)),
        inputs=network.inputs,
        lazy_size=int(network.layout[0, 1]) if network.takes_pairs else 0,
        validation_x=validation.matrix,
        validation_places=validation.places,
    )


def _penalties(network: Network, settings: Settings) -> tuple[list[list[int]], list[tuple]]:
    """Runs of parameters that are updated alike, and each one's (pace, l1, l2, decay)."""
    decay = settings.optimizer.weight_decay
    runs: list[Any] = [
        (start, stop, (layer.pace, layer.l1, settings.l2, decay))
        for layer, (start, stop, *_) in zip(network.layers, network.layout, strict=True)
        if stop > start
    ]
    if isinstance(first := network.layers[0], Embedding):
        paces, (pace, *rest) = first.paces(network.inputs), runs[0][2]
        edges = [0, *(np.flatnonzero(np.diff(paces)) + 1), network.inputs]
        runs[:1] = [
            (start * first.units, stop * first.units, (pace * paces[start], *rest))
            for start, stop in pairwise(edges)
        ]
    lazy_size = network.layout[0, 1] if network.takes_pairs else 0
    first_bias = network.layout[-1, 1]
    runs.append((first_bias, network.flat.size, (1.0, 0.0, 0.0, 0.0)))
    spans: list[list[int]] = []
    penalties: list[tuple] = []
    for start, stop, penalty in runs:
        # Merging neighbours spares NumPy calls.
        if penalties and penalty == penalties[-1] and start != lazy_size:
            spans[-1][1] = stop
        else:
            spans.append([start, stop])
            penalties.append(penalty)
    return spans, penalties


class Planner:
    def __init__(
        self, job: Job, rows: Rows, answers: Answers, settings: Settings, state: TrainingState
    ) -> None:
        self.job, self.rows, self.answers = job, rows, answers
        self.settings, self.state = settings, state
        self.rng = np.random.default_rng([settings.seed, 1])
        self.rng.bit_generator.state = state.shuffler or self.rng.bit_generator.state

        batch, size = settings.batch_size or len(rows), job.flat.size
        self.edges = np.append(np.arange(0, len(rows), batch), len(rows))
        lengths = np.diff(self.edges)
        self.steps_per_epoch = len(lengths)
        self.row_weights = np.repeat(1 / lengths, lengths).astype(job.flat.dtype)

        # Multiplications for a row. One for a pair takes some ten times as long as the others.
        work = size - job.lazy_size + 10 * rows.pairs * job.layout[0, 3]
        outputs = STRETCH_OUTPUTS if len(job.gradients) == 1 else 4 * STRETCH_OUTPUTS
        most_rows = min(outputs // answers.network.outputs, STRETCH_MULTIPLICATIONS // work)
        self.steps_at_once = max(min(most_rows // batch, STRETCH_STEPS), 1)
        most_epochs = [
            self.steps_at_once // self.steps_per_epoch,
            most_rows // (len(rows) + len(job.validation_places)),
        ]
        if settings.patience:
            most_epochs += [STRETCH_SNAPSHOTS // size, settings.patience]
        self.epochs_at_once = min(most_epochs)  # 0 if an epoch takes several stretches
        self.epochs_per_rest = STRETCHES_PER_REST * self.epochs_at_once or (
            1 + STRETCHES_PER_REST * self.steps_at_once // self.steps_per_epoch
        )

    def stretches(self, epochs: int) -> Iterator[Stretch]:
        at_once = max(self.epochs_at_once, 1)
        for done in range(0, epochs, at_once):
            orders = np.tile(np.arange(len(self.rows)), (min(at_once, epochs - done), 1))
            if self.settings.shuffle and self.steps_per_epoch > 1:
                self.rng.permuted(orders, axis=1, out=orders)
            for first in range(0, self.steps_per_epoch, self.steps_at_once):
                last = min(first + self.steps_at_once, self.steps_per_epoch)
                stretch = self._plan(orders, first, last)
                self.state.steps += len(stretch.rates)
                yield stretch
        self.state.shuffler = self.rng.bit_generator.state

    def sample(self) -> Stretch:
        """An empty stretch, from which the compiler learns the types."""
        return self._plan(np.empty((0, 0), np.intp), 0, 1)

    def _plan(self, orders: Array, first: int, last: int) -> Stretch:
        """Steps `first` to `last` of several epochs, each with its own order of the rows."""
        job, settings, answers = self.job, self.settings, self.answers
        epochs, dtype, outputs = len(orders), job.flat.dtype, answers.network.outputs
        start, stop = self.edges[first], self.edges[last]
        rows = orders[:, start:stop].ravel()
        row_weights = np.tile(self.row_weights[start:stop], epochs)
        if answers.weights is not None:
            row_weights *= answers.weights[rows]
        edges = self.edges[first:last] - start + (stop - start) * np.arange(epochs)[:, None]
        steps = self.state.steps + np.arange(edges.size)
        factors = settings.schedule.factor(steps, self.steps_per_epoch, settings.epochs)
        ended = epochs if last == self.steps_per_epoch else 0
        ends = np.full(edges.shape, -1)
        ends[:ended, -1] = np.arange(ended)
        return Stretch(
            self.state.steps,
            rows,
            self.rows.matrix,
            self.rows.places[rows],
            answers.targets,
            answers.labels[rows],
            row_weights[:, None],
            edges=np.append(edges, len(rows)),
            rates=(settings.optimizer.learning_rate * factors).astype(dtype),
            ends=ends.ravel(),
            barrier=aligned_zeros(8, np.int64),
            z=np.empty((len(rows), outputs), dtype),
            sizes=np.zeros((ended, len(job.layers))),
            validation_z=np.empty((ended, len(job.validation_places), outputs), dtype),
            snapshots=np.empty((ended if settings.patience else 0, job.flat.size), dtype),
        )
