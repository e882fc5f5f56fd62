"""The figures that predictions are scored by."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray


class Metric(NamedTuple):
    title: str
    is_loss: bool = False  # Lower is better.
    is_headline: bool = True
    needs: str = "another kind of target"  # if it is undefined


METRICS = {
    "accuracy": Metric("accuracy"),
    "balanced_accuracy": Metric("balanced accuracy", is_headline=False),
    "log_loss": Metric("log loss", is_loss=True),
    "roc_auc": Metric("ROC AUC", needs="two classes, with both in every fold"),
}


def headlines(scores: Mapping[str, Any]) -> dict[str, float]:
    """The figures to quote, by their titles."""
    known = {name: scores[name] for name in METRICS if scores.get(name) is not None}
    return {
        METRICS[name].title: value for name, value in known.items() if METRICS[name].is_headline
    }


def loss_among(names: Any) -> str:
    """The first of these metrics that is a loss. It ranks columns, and breaks ties."""
    return next(name for name in names if METRICS[name].is_loss)


def log_losses(probabilities: Array, labels: Array) -> Array:
    """For each row. A label of -1 is one that the model cannot give."""
    right = np.where(labels < 0, 0, probabilities[np.arange(len(labels)), labels])
    return -np.log(right.clip(1e-15))


def roc_auc(scores: Array, labels: Array) -> float | None:
    """How often a row of class 1 outscores a row of class 0, a tie counting half."""
    zeros, ones = np.sort(scores[labels == 0]), scores[labels == 1]
    if not len(zeros) or not len(ones):
        return None
    beaten = zeros.searchsorted(ones, "left") + zeros.searchsorted(ones, "right")
    return float(beaten.mean() / 2 / len(zeros))
