"""How well probabilities match labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from minnet.data.table import Dataset, Table
from minnet.model import Model
from minnet.nn.arrays import Array

NEW_CLASS = "(new to the model)"
IMPORTANCE_ROWS = 10_000


def accuracy(labels: Array, probabilities: Array) -> float:
    return float(np.mean(probabilities.argmax(1) == labels))


def log_loss(labels: Array, probabilities: Array) -> float:
    right = np.where(labels < 0, 0, probabilities[np.arange(len(labels)), labels])
    return float(-np.log(right.clip(1e-15)).mean())


def roc_auc(labels: Array, scores: Array) -> float:
    """How often a row of class 1 outscores a row of class 0, a tie counting half."""
    zeros, ones = np.sort(scores[labels == 0]), scores[labels == 1]
    beaten = zeros.searchsorted(ones, "left") + zeros.searchsorted(ones, "right")
    return float(beaten.mean() / 2 / len(zeros))


def measure(labels: Array, probabilities: Array, classes: Array) -> dict[str, Any]:
    """Every figure, as plain data. One that is undefined, such as 0 of 0, is None."""
    names = [str(label) for label in classes] + ([NEW_CLASS] if labels.min() < 0 else [])
    count = len(names)
    cells = np.bincount(labels % count * count + probabilities.argmax(1), minlength=count**2)
    confusion = cells.reshape(count, count)  # true classes down, predicted ones across
    right, actual, predicted = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    figures: dict[str, Any] = {
        "rows": len(labels),
        "accuracy": accuracy(labels, probabilities),
        "log_loss": log_loss(labels, probabilities),
    }
    if len(classes) == 2:
        figures["roc_auc"] = roc_auc(labels, probabilities[:, 1]) if actual[:2].all() else None
    figures["classes"] = {
        name: {
            "precision": float(right[k] / predicted[k]) if predicted[k] else None,
            "recall": float(right[k] / actual[k]) if actual[k] else None,
            "rows": int(actual[k]),
        }
        for k, name in enumerate(names)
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
    for name in data.table.by_column():
        losses = [loss(_shuffle(data.table, name, order)) for order in orders]
        rises[name] = float(np.mean(losses)) - before
    return dict(sorted(rises.items(), key=lambda item: -item[1]))


def _shuffle(table: Table, name: str, order: Array) -> Table:
    def shuffled(values: Array, names: list[str]) -> Array:
        if name in names:
            values = values.copy()
            values[:, names.index(name)] = values[order, names.index(name)]
        return values

    return replace(
        table,
        numbers=shuffled(table.numbers, table.names("number")),
        dates=shuffled(table.dates, table.names("date")),
        texts={key: text.take(order) if key == name else text for key, text in table.texts.items()},
    )
