"""The target: the encoder's mirror image, from a network's outputs back to the user's terms."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np

from minnet.data.table import Categories
from minnet.errors import InputError

Array = np.ndarray
Task = Literal["classification", "regression", "multilabel"]
Graph = Callable[..., str]  # adds an ONNX operator on some values, and gives its output's name


class Target(Protocol):
    """A frozen dataclass, whose fields are what the model file holds.

    `y` holds each row's true value in this target's own form. A network's `estimates` have a row
    of numbers for each row, such as its classes' probabilities, and can be averaged. `combine`
    turns their mean into the model's `predictions`.
    """

    task: ClassVar[Task]
    metrics: ClassVar[tuple[str, ...]]  # the keys of `metrics.METRICS`; the first ranks a sweep
    figures: ClassVar[tuple[str, ...]]  # those that a run draws
    more_figures: ClassVar[tuple[str, ...]] = ()  # `evaluate` draws these too

    @property
    def names(self) -> tuple[str, ...]:
        """One for each column that is predicted."""

    @property
    def width(self) -> int:
        """The length of a row of predictions."""

    def digits(self, place: int) -> int:
        """With how many significant ones this one of `columns` is written."""
        return 8

    @property
    def units(self) -> Array | None:
        """For amounts: how much of each a network's output of 1 stands for."""
        return None

    def check(self, y: Array) -> None:
        """Refuse training rows that there is no point in training on."""

    def match(self, other: Any, y: Array, source: str) -> tuple[Array, Array]:
        """Values that were read for another target, in this one's form, and which are usable."""
        return y, np.ones(len(y), bool)

    def strata(self, y: Array) -> Array:
        """A code for each row. Splits keep the codes' proportions."""

    def output_layer(self, units: int | None, activator: str | None) -> tuple[int, str]:
        """The units and the usual activator, given what the user asked for."""

    def fit(self, y: Array) -> Self:
        """With whatever `encode` must learn from the training rows."""
        return self

    def caption(self, value: Any) -> str:
        """One row's true value, to follow the words "row 3 of the data"."""

    def encode(self, y: Array) -> Array:
        """What the networks are trained to give: class indices, or rows of outputs."""
        return y

    def class_weight(self, given: Any) -> Any:
        """The config's setting in the form that training takes."""
        if given is not None:
            raise InputError(f"training.class_weight is for classes, and this is {self.task}")

    def from_outputs(self, a: Array, is_softmax: bool) -> Array:
        """One network's estimates."""
        return a

    def combine(self, estimates: Array) -> Array:
        """The model's predictions, from the mean of its members' estimates."""

    def to_onnx(self, op: Graph, outputs: list[tuple[str, int]]) -> str:
        """`from_outputs` and `combine`, given each network's output and its width."""

    def metadata(self) -> dict[str, Any]:
        """What the columns of the predictions are, for an ONNX file."""

    def error(self, estimates: Array, encoded: Array, weights: Array) -> float:
        """How wrong they are: 0 is perfect."""
        return float(np.average(((estimates - encoded) ** 2).mean(1), weights=weights))

    def calibrate(self, estimates: Array, encoded: Array, weights: Array) -> Self:
        """With whatever `combine` must learn from held-out rows."""
        return self

    def at_threshold(self, threshold: float) -> Self:
        """With another probability above which the answer is yes."""
        raise InputError(f"a threshold needs two classes or flags, not {self.summary()}")

    def guess(self, y: Array) -> tuple[Self, Array]:
        """The row of predictions that suits these rows best, and a target to score it by."""

    def outputs(self) -> dict[str, int]:
        """The columns of the predictions that are worth explaining, by their names in a CSV."""

    def focus(self, predictions: Array) -> Array:
        """For each row, the one of `outputs` to give reasons for."""
        return predictions.argmax(1)

    def seed(self, chosen: Array, units: int) -> Array:
        """For each row, how its chosen prediction moves with each of a network's outputs."""
        return np.arange(units) == chosen[:, None]

    def decide(self, predictions: Array) -> Array:
        """What `predict` returns."""

    def columns(self, predictions: Array, level: float) -> dict[str, Array | Categories]:
        """What `minnet predict` writes. `level` is the share of rows that intervals should hold."""

    def score(self, predictions: Array, y: Array) -> dict[str, Any]:
        """Every figure, as plain data. One that is undefined, such as 0 of 0, is None."""

    def score_pieces(self, pieces: Iterable[Array], y: Array) -> dict[str, Any]:
        """The same from the predictions of some rows at a time."""
        return self.score(np.concatenate(list(pieces)), y)

    def can_score(self, metric: str, y: Array) -> bool:
        """Whether one of `metrics` is defined on these rows, whatever is predicted."""

    def describe(self, y: Array) -> dict[str, Any]:
        """For `minnet inspect`."""

    def summary(self) -> str:
        """What is predicted, in a few words."""


def name_some(noun: str, names: tuple[str, ...], several: str = "") -> str:
    if len(names) == 1:
        return f"the {noun} {names[0]!r}"
    count = several.format(len(names)) if several else f"{len(names):,} {noun}s"
    return (
        f"{count} ({', '.join(_short(name) for name in names[:5])}{', ...' if names[5:] else ''})"
    )


def _short(name: str) -> str:
    return name if len(name) <= 40 else f"{name[:20]}…{name[-19:]}"
