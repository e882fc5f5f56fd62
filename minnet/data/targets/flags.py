"""Several yes-or-no answers for each row. `y` has a column of 0 and 1 for each."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from minnet import limits
from minnet.data.table import Categories
from minnet.data.targets.calibration import calibrated, fit_calibration
from minnet.data.targets.metrics import roc_auc
from minnet.data.targets.target import Array, Graph, Target, name_some
from minnet.errors import InputError, warn

SUREST = 1e-15


@dataclass(frozen=True)
class Flags(Target):
    flags: tuple[str, ...]
    labels: Array  # a row for each flag, with its own words for no and yes
    temperature: float = 1.0  # above 1 softens the probabilities, and below 1 sharpens them
    odds: Array = field(default_factory=lambda: np.ones((1, 2)))  # factors on each no and yes
    threshold: float = 0.5  # A flag is predicted where its probability is above this.

    task = "multilabel"
    metrics = ("log_loss", "f1", "exact_match")
    figures = ("flags",)

    @property
    def names(self) -> tuple[str, ...]:
        return self.flags

    @property
    def width(self) -> int:
        return len(self.flags)

    def check(self, y: Array) -> None:
        limits.check(self.width, limits.CLASSES, "flags")
        constant = np.flatnonzero(y.min(0) == y.max(0))
        if len(constant):
            found = f"the flag {self.flags[constant[0]]!r} is the same in every row"
            if len(constant) == self.width:
                raise InputError(f"{found}, as all are, so there is nothing to learn")
            warn(found + (f", as are {len(constant) - 1} more" if len(constant) > 1 else ""))

    def strata(self, y: Array) -> Array:
        """Each row's rarest flag, from 1; or 0 if it has none."""
        rarest_first = np.argsort(y.sum(0), kind="stable")
        return np.where(y.any(1), rarest_first[y[:, rarest_first].argmax(1)] + 1, 0)

    def output_layer(self, units: int | None, activator: str | None) -> tuple[int, str]:
        if activator == "softmax":
            raise InputError("model.output.activator: softmax allows one flag a row; use sigmoid")
        return self.width, "sigmoid"

    def caption(self, value: Any) -> str:
        raised = [f"'{name}'" for name, is_on in zip(self.flags, value, strict=True) if is_on]
        return f", flagged {' and '.join(raised)}" if raised else ", with no flag"

    def from_outputs(self, a: Array, is_softmax: bool) -> Array:
        return a.clip(0, 1)

    def combine(self, estimates: Array) -> Array:
        return calibrated(_no_and_yes(estimates), self.temperature, self.odds)[..., 1]

    def to_onnx(self, op: Graph, outputs: list[tuple[str, int]]) -> str:
        total = op("Sum", *(op("Clip", name, 0.0, 1.0) for name, _ in outputs))
        yes = op("Mul", op("Pow", total, 1 / self.temperature), self.odds[:, 1] / self.odds[:, 0])
        no = op("Pow", op("Sub", float(len(outputs)), total), 1 / self.temperature)
        return op("Div", yes, op("Add", yes, no))

    def metadata(self) -> dict[str, Any]:
        return {"flags": self.flags}

    def calibrate(self, estimates: Array, encoded: Array, weights: Array) -> Self:
        temperature, odds = fit_calibration(_no_and_yes(estimates), encoded, weights)
        return replace(self, temperature=temperature, odds=odds)

    def at_threshold(self, threshold: float) -> Self:
        return replace(self, threshold=threshold)

    def guess(self, y: Array) -> tuple[Self, Array]:
        return self.at_threshold(0.5), (y.sum(0) + 0.5) / (len(y) + 1)

    def outputs(self) -> dict[str, int]:
        return {f"p_{name}": place for place, name in enumerate(self.flags)}

    def decide(self, predictions: Array) -> Array:
        return self.labels[np.arange(self.width), (predictions > self.threshold).astype(int)]

    def columns(self, predictions: Array, level: float) -> dict[str, Array | Categories]:
        found: dict[str, Array | Categories] = {}
        for name, words, p in zip(self.flags, self.labels, predictions.T, strict=True):
            found |= {
                f"prediction_{name}": Categories((p > self.threshold).astype(int), words),
                f"p_{name}": p,
            }
        return found

    def score(self, predictions: Array, y: Array) -> dict[str, Any]:
        """The log loss is a mean over the flags, and F1 counts every flag of every row alike."""
        guesses, losses = predictions > self.threshold, _log_losses(predictions, y).mean(0)
        right, actual, predicted = (guesses & (y == 1)).sum(0), y.sum(0), guesses.sum(0)
        return {
            "rows": len(y),
            "log_loss": float(losses.mean()),
            "f1": _share(2 * right.sum(), actual.sum() + predicted.sum()),
            "exact_match": float((guesses == y).all(1).mean()),
            "flags": {
                name: {
                    "precision": _share(right[k], predicted[k]),
                    "recall": _share(right[k], actual[k]),
                    "f1": _share(2 * right[k], actual[k] + predicted[k]),
                    "roc_auc": roc_auc(predictions[:, k], y[:, k]),
                    "log_loss": float(losses[k]),
                    "rows": int(actual[k]),
                }
                for k, name in enumerate(self.flags)
            },
        }

    def can_score(self, metric: str, y: Array) -> bool:
        return metric != "f1" or bool(y.any())

    def describe(self, y: Array) -> dict[str, Any]:
        return {"flags": dict(zip(self.flags, y.sum(0).tolist(), strict=True))}

    def summary(self) -> str:
        return name_some("flag", self.flags)


def _no_and_yes(p: Array) -> Array:
    return np.stack([(1 - p).clip(0), p], -1)


def _log_losses(probabilities: Array, y: Array) -> Array:
    return -np.log(np.where(y == 1, probabilities, 1 - probabilities).clip(SUREST))


def _share(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole else None
