"""The target: the encoder's mirror image, from a network's outputs back to the user's terms."""

from collections.abc import Callable
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from minnet.data.table import Categories

Array = np.ndarray


class Target(Protocol):
    """A frozen dataclass, whose fields are what the model file holds.

    Throughout, `y` holds each row's true value in this target's own form, and `predictions` has a
    row of numbers for each row, such as its classes' probabilities.
    """

    metrics: ClassVar[tuple[str, ...]]  # the keys of `metrics.METRICS` that `score` gives
    figures: ClassVar[tuple[str, ...]]  # those that `evaluate` draws; a run draws the first

    @property
    def width(self) -> int:
        """The length of a row of predictions."""

    def check(self, y: Array) -> None:
        """Refuse training rows that there is no point in training on."""

    def match(self, other: Any, y: Array, source: str) -> tuple[Array, Array]:
        """Values that were read for another target, in this one's form, and which are usable."""

    def strata(self, y: Array) -> Array:
        """A code for each row. Splits keep the codes' proportions."""

    def output_layer(self, units: int | None, activator: str | None) -> tuple[int, str]:
        """The units and the usual activator, given what the user asked for."""

    def fit(self, y: Array) -> Self:
        """With whatever `encode` must learn from the training rows."""
        return self

    def caption(self, value: Any) -> str:
        """One row's true value, to follow the words "row 3 of the data"."""
        return ""

    def encode(self, y: Array) -> Array:
        """What the networks are trained to give: class indices, or rows of outputs."""
        return y

    def class_weight(self, given: Any) -> Any:
        """The config's setting in the form that training takes."""

    def from_outputs(self, a: Array, is_softmax: bool) -> Array:
        """One network's predictions."""

    def combine(self, total: Array, members: int) -> Array:
        """The model's predictions, from the sum of its members'."""

    def to_onnx(self, op: Callable[..., str], outputs: list[tuple[str, int]]) -> str:
        """`from_outputs` and `combine`, given each network's output and its width."""

    def onnx_names(self) -> tuple[str, dict[str, Any]]:
        """The output's name, and metadata that says what its columns are."""

    def error(self, predictions: Array, y: Array, weights: Array) -> float:
        """How wrong they are, on a scale where 0 is perfect and 0.002 is very little."""

    def calibrate(self, predictions: Array, y: Array, weights: Array) -> Self:
        """With whatever `combine` must learn from held-out rows."""

    def decide(self, predictions: Array) -> Array:
        """What `predict` returns."""

    def columns(self, predictions: Array) -> dict[str, Array | Categories]:
        """What `minnet predict` writes."""

    def score(self, predictions: Array, y: Array) -> dict[str, Any]:
        """Every figure, as plain data. One that is undefined, such as 0 of 0, is None."""

    def describe(self, y: Array) -> dict[str, Any]:
        """For `minnet inspect`."""
