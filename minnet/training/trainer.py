"""Plans stretches of steps for an engine, and keeps the books on what comes back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from minnet.errors import DivergenceError
from minnet.nn.arrays import Array, aligned_zeros
from minnet.nn.layers import Dropout
from minnet.nn.network import Network
from minnet.nn.optimizers import Optimizer
from minnet.nn.schedules import Schedule
from minnet.nn.targets import smooth
from minnet.training.engines import Engine
from minnet.training.examples import Examples
from minnet.training.history import History
from minnet.training.state import TrainingState
from minnet.training.steps import Job, Stretch

# A stretch is long enough to hide Python's overhead, and short enough to stay in the cache.
STRETCH_OUTPUTS = 1 << 16
STRETCH_MULTIPLICATIONS = 1 << 32
STRETCH_SNAPSHOTS = 1 << 21
DIVERGED = 1000  # times the first loss


@dataclass(frozen=True)
class Settings:
    optimizer: Optimizer
    schedule: Schedule
    epochs: int
    batch_size: int
    seed: int
    shuffle: bool
    label_smoothing: float
    l2: float
    clip: float | None
    patience: int | None
    monitor: str
    shards: int


class Trainer:
    def __init__(
        self,
        network: Network,
        examples: Examples,
        validation: Examples | None,
        settings: Settings,
        state: TrainingState,
    ) -> None:
        self.network, self.validation, self.settings, self.state = (
            network,
            validation,
            settings,
            state,
        )
        self.examples = replace(
            examples, targets=smooth(examples.targets, settings.label_smoothing)
        )
        self.rng = np.random.default_rng([settings.seed, 1])
        self.rng.bit_generator.state = state.shuffler or self.rng.bit_generator.state
        self.job = self._describe_job()

        rows, batch, size = len(examples.x), settings.batch_size, network.flat.size
        self.steps_per_epoch = -(-rows // batch)
        self.edges = np.append(np.arange(0, rows, batch), rows)
        lengths = np.diff(self.edges)
        self.shares = np.repeat(1 / lengths, lengths).astype(network.dtype)
        outputs = STRETCH_OUTPUTS * (1 if settings.shards == 1 else 4)
        room = min(outputs // network.outputs, STRETCH_MULTIPLICATIONS // size)
        self.steps_at_once = max(min(room // batch, 1 << 10), 1)
        self.epochs_at_once = min(
            self.steps_at_once // self.steps_per_epoch, room // (rows + len(self.job.validation_x))
        )
        if settings.patience is not None:
            self.epochs_at_once = min(
                self.epochs_at_once, STRETCH_SNAPSHOTS // size, settings.patience
            )
        # About 32 stretches go by between chances to write a checkpoint.
        self.epochs_per_advance = 32 * self.epochs_at_once or (
            1 + 32 * self.steps_at_once // self.steps_per_epoch
        )

    def _describe_job(self) -> Job:
        network, settings, state = self.network, self.settings, self.state
        size, optimizer = network.flat.size, settings.optimizer
        memory = tuple(aligned_zeros(size, network.dtype) for _ in range(optimizer.slots))
        for slot, saved in zip(memory, state.memory, strict=False):
            slot[:] = saved
        state.memory = memory

        # Biases take no penalty. Neighbours that are updated alike merge, which spares NumPy calls.
        decay = optimizer.weight_decay
        runs = [
            (place[1], (layer.pace, layer.l1, settings.l2, decay))
            for layer, place in zip(network.layers, network.layout, strict=True)
            if place[1] > place[0]
        ] + [(size, (1.0, 0.0, 0.0, 0.0))]
        runs = [
            run
            for run, after in zip(runs, [*runs[1:], (0, None)], strict=True)
            if run[1] != after[1]
        ]
        stops = [stop for stop, _ in runs]

        width = -(-size // 16) * 16
        return Job(
            network.layers,
            network.loss,
            optimizer,
            network.layout,
            network.flat,
            memory,
            gradients=aligned_zeros(settings.shards * width, network.dtype).reshape(-1, width),
            spans=np.array(list(zip([0, *stops], stops, strict=False))),
            pulls=np.array([pull for _, pull in runs], network.dtype),
            clip=float(settings.clip or 0),
            seed=int(np.random.default_rng([settings.seed, 2]).integers(1, 1 << 30)),
            x=self.examples.x,
            targets=self.examples.targets,
            validation_x=self.examples.x[:0] if self.validation is None else self.validation.x,
        )

    def plan(self, order: Array, epochs: int, first: int, last: int) -> Stretch:
        """Steps `first` to `last` of each of several epochs, whose rows come in this order."""
        network, settings, examples = self.network, self.settings, self.examples
        start, stop = self.edges[first], self.edges[last]
        rows = order[:epochs, start:stop].ravel()
        shares = np.tile(self.shares[start:stop], epochs)
        if examples.weights is not None:
            shares *= examples.weights[rows]
        edges = self.edges[first:last] - start + (stop - start) * np.arange(epochs)[:, None]
        steps = self.state.steps + np.arange(edges.size)
        factors = settings.schedule.factor(steps, self.steps_per_epoch, settings.epochs)
        ends = np.full(edges.shape, -1)
        ending = epochs if last == self.steps_per_epoch else 0
        ends[:ending, -1] = np.arange(ending)
        snapshots = 0 if settings.patience is None else ending
        return Stretch(
            self.state.steps,
            rows,
            examples.labels[rows],
            shares[:, None],
            np.append(edges, len(rows)),
            (settings.optimizer.learning_rate * factors).astype(network.dtype),
            ends.ravel(),
            gate=np.zeros(2, np.int64),
            z=np.empty((len(rows), network.outputs), network.dtype),
            sizes=np.zeros((ending, len(network.layers))),
            validation_z=np.empty(
                (ending, len(self.job.validation_x), network.outputs), network.dtype
            ),
            snapshots=np.empty((snapshots, network.flat.size), network.dtype),
        )

    def sample(self) -> Stretch:
        """An empty stretch, from which the compiler learns the types."""
        return self.plan(np.empty((0, 0), np.intp), 0, 0, 1)

    def _stretches(self, epochs: int) -> Iterator[Stretch]:
        rows, at_once = len(self.examples.x), max(self.epochs_at_once, 1)
        for done in range(0, epochs, at_once):
            order = np.tile(np.arange(rows), (min(at_once, epochs - done), 1))
            if self.settings.shuffle and self.steps_per_epoch > 1:
                self.rng.permuted(order, axis=1, out=order)
            for first in range(0, self.steps_per_epoch, self.steps_at_once):
                last = min(first + self.steps_at_once, self.steps_per_epoch)
                stretch = self.plan(order, len(order), first, last)
                self.state.steps += len(stretch.rates)
                yield stretch

    def advance(self, engine: Engine, epochs: int, progress: Callable[[History], None]) -> None:
        """Train for this many epochs, or until patience runs out."""
        state, examples, totals = self.state, self.examples, np.zeros((2, 1))
        several = epochs > self.epochs_at_once
        for stretch in engine.run(self._stretches(epochs), overlap=several):
            scores = self._score(engine, stretch)
            if state.first_loss is None:
                # Large targets give large losses, which the first batch may happen not to show.
                largest = float(np.abs(examples.targets).max())
                state.first_loss = max(
                    abs(float(scores[0][: stretch.edges[1]].mean())), largest**2, 1
                )
            weights = None if examples.weights is None else examples.weights[stretch.rows]
            ended = len(stretch.sizes)
            totals = totals + _sum(scores, weights, max(ended, 1)) / len(examples.x)
            sane = np.abs(totals[0]) < DIVERGED * state.first_loss
            if not sane.all():
                at = int(sane.argmin())
                raise self._diverged(at + 1, f"the loss reached {totals[0, at]:.3g}")
            if ended:
                self._record(stretch, *totals.tolist())
                totals = np.zeros((2, 1))
            progress(state.history)
        if not np.isfinite(self.network.flat).all():
            raise self._diverged(0, "the weights overflowed")
        state.shuffler = self.rng.bit_generator.state

    def _score(self, engine: Engine, stretch: Stretch) -> list[Array]:
        block = max(STRETCH_OUTPUTS // self.network.outputs, 1)

        @np.errstate(all="ignore")
        def score(first: int) -> list[Array]:
            rows = slice(first, first + block)
            return self.examples.score(self.network, stretch.z[rows], stretch.labels[rows])

        blocks = engine.share(score, range(0, len(stretch.z), block))
        return [np.concatenate(pieces) for pieces in zip(*blocks, strict=True)]

    def _diverged(self, epochs_ahead: int, sign: str) -> DivergenceError:
        largest, rate = np.abs(self.examples.x).max(), self.settings.optimizer.learning_rate
        cause = f"the learning rate ({rate:g}) is likely too high: lower it, or clip the gradients"
        if largest > 100:
            cause = f"inputs as large as {largest:.3g} likely need scaling; or else {cause}"
        epoch = self.state.history.epochs + epochs_ahead
        return DivergenceError(f"training diverged in epoch {epoch} ({sign}); {cause}")

    def _record(self, stretch: Stretch, losses: list[float], accuracies: list[float]) -> None:
        history, validation, epochs = self.state.history, self.validation, len(losses)
        if validation is not None:
            z, labels = (
                stretch.validation_z.reshape(-1, self.network.outputs),
                np.tile(validation.labels, epochs),
            )
            scores = validation.score(self.network, z, labels, self.settings.monitor == "brier")
            weights = None if validation.weights is None else np.tile(validation.weights, epochs)
            means = (_sum(scores, weights, epochs) / len(validation.x)).tolist()
            if self.settings.patience is not None:
                self._watch(means, stretch.snapshots)
            history.validation_loss += means[0]
            history.validation_accuracy += means[1]
        history.loss += losses
        history.accuracy += accuracies
        has_weights = self.network.layout[:, 1] > self.network.layout[:, 0]
        history.gradient_sizes += stretch.sizes[:, has_weights].tolist()
        history.stopped = self.out_of_patience()

    def _watch(self, means: list[list[float]], snapshots: Array) -> None:
        """Keep the best weights."""
        state, history, monitor = self.state, self.state.history, self.settings.monitor
        # Accuracy moves in jumps and often ties, so the loss breaks its ties.
        errors = [1 - accuracy + 1e-9 * loss for loss, accuracy in zip(*means[:2], strict=True)]
        for i, score in enumerate(
            errors if monitor == "accuracy" else means[2 * (monitor == "brier")]
        ):
            epoch = history.epochs + i + 1
            if score < state.best_score or history.best_epoch is None:
                state.best_score, state.best, history.best_epoch = score, snapshots[i], epoch

    def epochs_left(self) -> int:
        """Until the earliest possible stop, so that training never runs past one."""
        history, settings = self.state.history, self.settings
        last = settings.epochs
        if settings.patience is not None:
            last = min(last, (history.best_epoch or history.epochs + 1) + settings.patience)
        return last - history.epochs

    def out_of_patience(self) -> str:
        """Why to stop early, if it is time to."""
        history, patience = self.state.history, self.settings.patience
        if patience and history.best_epoch and history.epochs - history.best_epoch >= patience:
            return f"validation {self.settings.monitor} had not improved for {patience} epochs"
        return ""

    def handicaps(self) -> str:
        layers = self.network.layers
        found = {
            "dropout": any(isinstance(layer, Dropout) and layer.rate for layer in layers),
            "label smoothing": self.settings.label_smoothing > 0,
        }
        return " and ".join(name for name, is_used in found.items() if is_used)


def _sum(scores: list[Array], weights: Array | None, epochs: int) -> Array:
    """Each score's weighted sum over the rows of each epoch."""
    weighted = scores if weights is None else [score * weights for score in scores]
    return np.array([score.reshape(epochs, -1).sum(1, np.float64) for score in weighted])
