"""The figures that predictions are scored by."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray


class Metric(NamedTuple):
    title: str
    is_loss: bool = False  # Lower is better.
    is_headline: bool = True
    has_units: bool = False  # the target's own, so it may be of any size
    needs: str = "another kind of target"  # if it is undefined


METRICS = {
    "accuracy": Metric("accuracy"),
    "balanced_accuracy": Metric("balanced accuracy", is_headline=False),
    "log_loss": Metric("log loss", is_loss=True),
    "roc_auc": Metric("ROC AUC", needs="two classes, with both in every fold"),
    "rmse": Metric("RMSE", is_loss=True, has_units=True),
    "mae": Metric("MAE", is_loss=True, has_units=True),
    "r2": Metric("R²", needs="amounts that vary in every fold"),
    "coverage": Metric("inside the 90% interval"),
    "f1": Metric("F1", needs="flags, with some raised in every fold"),
    "exact_match": Metric("exact match"),
}


# The keys under which scores list each class, amount or flag, and the word for one.
BREAKDOWNS = {"classes": "class", "amounts": "amount", "flags": "flag"}


def show(name: str, value: float | None, places: int = 3, sign: str = "") -> str:
    """A figure as text. One in the target's units gets a digit more, wherever its point is."""
    if value is None or isinstance(value, int):
        return "-" if value is None else f"{value:,}"
    if name in METRICS and METRICS[name].has_units:
        return (
            f"{value:{sign},.0f}"
            if 10**places <= abs(value) < 1e15
            else f"{value:{sign}.{places + 1}g}"
        )
    return f"{value:{sign}.{places}f}" if abs(value) < 1e6 else f"{value:{sign}.3g}"


def headlines(scores: Mapping[str, Any], places: int = 3) -> dict[str, str]:
    """The figures to quote, by their titles."""
    return {
        metric.title: show(name, scores[name], places)
        for name, metric in METRICS.items()
        if metric.is_headline and scores.get(name) is not None
    }


def breakdown(scores: Mapping[str, Any]) -> list[list[str]]:
    """A table of each class's, amount's or flag's figures. A lone amount needs none."""
    key = next(key for key in BREAKDOWNS if key in scores)
    if key == "amounts" and len(scores[key]) == 1:
        return []
    names = list(next(iter(scores[key].values())))
    header = [BREAKDOWNS[key], *(METRICS[n].title if n in METRICS else n for n in names)]
    rows = ([part, *(show(n, own[n]) for n in names)] for part, own in scores[key].items())
    return [header, *rows]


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
