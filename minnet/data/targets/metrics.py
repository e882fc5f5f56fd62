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
    "pr_auc": Metric("PR AUC", needs="two classes, with both in every fold"),
    "rmse": Metric("RMSE", is_loss=True, has_units=True),
    "mae": Metric("MAE", is_loss=True, has_units=True),
    "r2": Metric("R²", needs="amounts that vary in every fold"),
    "coverage": Metric("inside the 90% interval"),
    "f1": Metric("F1", needs="flags, with some raised in every fold"),
    "exact_match": Metric("exact match"),
}


THRESHOLDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, *(n / 10 for n in range(2, 10)))
# The keys under which scores list each class, amount or flag, and the word for one.
BREAKDOWNS = {"classes": "class", "amounts": "amount", "flags": "flag"}


def show(name: str, value: float | None, places: int = 3, sign: str = "") -> str:
    """A figure as text. One in the target's units gets a digit more, wherever its point is."""
    if value is None or isinstance(value, int):
        return "-" if value is None else f"{value:,}"
    if name in METRICS and METRICS[name].has_units:
        return (
            f"{value:{sign}z,.0f}"
            if 10**places <= abs(value) < 1e15
            else f"{value:{sign}z.{places + 1}g}"
        )
    return f"{value:{sign}z.{places}f}" if abs(value) < 1e6 else f"{value:{sign}.3g}"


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


def pr_auc(scores: Array, is_positive: Array) -> float | None:
    """The mean, over the positive rows, of the precision with the cut-off at that row's score."""
    every, positives = np.sort(scores), np.sort(scores[is_positive])
    if not len(positives):
        return None
    right, flagged = (len(each) - each.searchsorted(positives) for each in (positives, every))
    return float(np.mean(right / flagged))


def cutoffs(chances: Array, is_positive: Array) -> list[dict[str, float | None]]:
    """What comes of flagging the rows whose chance is above each threshold."""
    every, positives = np.sort(chances), np.sort(chances[is_positive])
    flagged, right = (
        len(each) - each.searchsorted(THRESHOLDS, "right") for each in (every, positives)
    )
    return [
        {
            "threshold": threshold,
            "flagged": rows / len(every),
            "precision": hits / rows if rows else None,
            "recall": hits / len(positives) if len(positives) else None,
        }
        for threshold, rows, hits in zip(THRESHOLDS, flagged.tolist(), right.tolist(), strict=True)
    ]


def cutoff_table(scores: Mapping[str, Any]) -> list[list[str]]:
    """Without the cut-offs that flag nearly every row, or none."""
    useful = [each for each in scores.get("cutoffs", ()) if 0 < each["flagged"] < 0.9]
    rows = [
        [
            f"{each['threshold']:g}",
            f"{each['flagged']:.1%}",
            *(show(k, each[k]) for k in ("precision", "recall")),
        ]
        for each in useful
    ]
    return [["threshold", "flagged", "precision", "recall"], *rows] if rows else []
