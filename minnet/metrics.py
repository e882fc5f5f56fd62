"""How well probabilities match labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from minnet.data.table import Dataset, Table
from minnet.model import Model
from minnet.nn.arrays import Array

IMPORTANCE_ROWS = 10_000


def accuracy(labels: Array, probabilities: Array) -> float:
    return float(np.mean(probabilities.argmax(1) == labels))


def log_loss(labels: Array, probabilities: Array) -> float:
    return float(-np.log(probabilities[np.arange(len(labels)), labels].clip(1e-15)).mean())


def roc_auc(labels: Array, scores: Array) -> float:
    """How often a row of class 1 outscores a row of class 0, a tie counting half."""
    zeros, ones = np.sort(scores[labels == 0]), scores[labels == 1]
    beaten = zeros.searchsorted(ones, "left") + zeros.searchsorted(ones, "right")
    return float(beaten.mean() / 2 / len(zeros))


def measure(labels: Array, probabilities: Array, classes: Array) -> dict[str, Any]:
    """Every figure, as plain data. One that is undefined, such as 0 of 0, is None."""
    count = len(classes)
    cells = np.bincount(labels * count + probabilities.argmax(1), minlength=count**2)
    confusion = cells.reshape(count, count)  # true classes down, predicted ones across
    right, actual, predicted = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    figures: dict[str, Any] = {
        "rows": len(labels),
        "accuracy": accuracy(labels, probabilities),
        "log_loss": log_loss(labels, probabilities),
    }
    if count == 2:
        figures["roc_auc"] = roc_auc(labels, probabilities[:, 1]) if actual.all() else None
    figures["classes"] = {
        str(label): {
            "precision": float(right[k] / predicted[k]) if predicted[k] else None,
            "recall": float(right[k] / actual[k]) if actual[k] else None,
            "rows": int(actual[k]),
        }
        for k, label in enumerate(classes)
    }
    return figures | {"confusion": confusion.tolist()}


def permutation_importance(model: Model, data: Dataset, repeats: int = 5) -> dict[str, float]:
    """How much the log loss rises when each column is shuffled, largest first."""
    rng = np.random.default_rng(0)
    data = data.take(rng.permutation(len(data))[:IMPORTANCE_ROWS])

    def loss(table: Table) -> float:
        return log_loss(data.labels.codes, model.probabilities(table))

    before, rises = loss(data.table), {}
    orders = [rng.permutation(len(data)) for _ in range(repeats)]
    for kind in ("number", "date", "category"):
        for i, name in enumerate(data.table.names(kind)):
            losses = [loss(_shuffle(data.table, kind, i, order)) for order in orders]
            rises[name] = float(np.mean(losses)) - before
    return dict(sorted(rises.items(), key=lambda item: -item[1]))


def _shuffle(table: Table, kind: str, i: int, order: Array) -> Table:
    if kind == "category":
        columns = (c.take(order) if k == i else c for k, c in enumerate(table.categories))
        return replace(table, categories=tuple(columns))
    values = (table.numbers if kind == "number" else table.dates).copy()
    values[:, i] = values[order, i]
    return replace(table, numbers=values) if kind == "number" else replace(table, dates=values)
