"""Which columns matter to a model, and how its prediction moves along them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from minnet.cores import one_blas_thread
from minnet.data.dataset import Dataset
from minnet.data.table import Categories, Table
from minnet.data.targets import Target
from minnet.data.targets.metrics import METRICS, loss_among
from minnet.model.model import Model
from minnet.model.reasons import Reasons

MOST_ROWS, FEWEST_ROWS = 10_000, 100
LEADING, POINTS, VALUES, EFFECT_ROWS, MOST_LINES = 6, 12, 8, 100, 4


def measure(target: Target) -> tuple[str, str]:
    """The metric that ranks the columns, and its change in words."""
    if target.task == "regression" and target.names[1:]:  # Their units may be far apart.
        return "r2", "fall in R²"
    loss = loss_among(target.metrics)
    return loss, f"rise in {METRICS[loss].title}"


def importance(
    model: Model,
    data: Dataset,
    cells: int,
    progress: Callable[[float], None] = lambda done: None,
) -> dict[str, float]:
    """How much the loss rises when each column is shuffled, largest first.

    About `cells` cells are shuffled in all: more repeats of few rows, or a sample of many.
    """
    rng, target, reasons = np.random.default_rng(0), model.target, Reasons(model)
    budget = np.clip(cells // len(reasons.names), FEWEST_ROWS, 5 * MOST_ROWS)
    data = data.take(rng.permutation(len(data))[: min(budget, MOST_ROWS)])
    orders = [rng.permutation(len(data)) for _ in range(np.clip(budget // len(data), 1, 5))]
    loss, shuffled = measure(target)[0], reasons.shuffler(data.table)

    def loss_with(column: int, order: np.ndarray) -> float:
        score = target.score(shuffled(column, order), data.y)[loss] or 0.0
        return score if METRICS[loss].is_loss else -score

    with one_blas_thread():
        before, rises = loss_with(0, np.arange(len(data))), {}
        for column, name in enumerate(reasons.names):
            rises[name] = float(np.mean([loss_with(column, order) for order in orders])) - before
            progress((column + 1) / len(reasons.names))
    return dict(sorted(rises.items(), key=lambda item: -item[1]))


def effects(model: Model, table: Table, rises: dict[str, float]) -> dict[str, dict[str, Any]]:
    """For each leading column: the mean predictions if every row had each of some values."""
    sample = table.take(np.random.default_rng(0).permutation(len(table))[:EFFECT_ROWS])
    kinds, found = {column.name: column for column in model.encoder.columns}, {}
    plain = [
        n
        for n, rise in rises.items()
        if rise > 0 and kinds[n].kind != "text" and not kinds[n].width
    ]
    for name in plain[:LEADING]:
        values = _values(table, name, kinds[name].kind)
        if len(values) > 1:
            rows = sample.take(np.tile(np.arange(len(sample)), len(values)))
            predictions = model.predictions(
                _set(rows, name, kinds[name].kind, values.repeat(len(sample)))
            )
            means = predictions.reshape(len(values), len(sample), -1).mean(1)
            if kinds[name].kind == "category":
                values = np.append(table.texts[name].levels, "(blank)")[values]
            lines = {title: means[:, k] for title, k in model.target.outputs().items()}
            moving = sorted(lines, key=lambda title: -np.ptp(lines[title]))[:MOST_LINES]
            lines = {title: lines[title] for title in lines if title in moving}
            found[name] = {"kind": kinds[name].kind, "values": values, "lines": lines}
    return found


def _values(table: Table, name: str, kind: Any) -> np.ndarray:
    """Quantiles, or the codes of the commonest values."""
    values = table.by_column()[name]
    if kind == "category":
        codes, rows = np.unique(values, return_counts=True)
        return codes[np.argsort(-rows, kind="stable")[:VALUES]]
    values = values[~np.isnan(values)]
    shares = np.linspace(0.02, 0.98, POINTS)
    return np.unique(np.quantile(values, shares, method="nearest")) if len(values) else values


def _set(table: Table, name: str, kind: Any, values: np.ndarray) -> Table:
    texts = dict(table.texts)
    if name in texts:  # A number that is set is no word.
        codes = values if kind == "category" else np.full(len(values), -1)
        texts[name] = Categories(codes, texts[name].levels)
    if kind == "category":
        return replace(table, texts=texts)
    field = "numbers" if kind == "number" else "dates"
    block = getattr(table, field).astype(float)
    block[:, table.names(kind).index(name)] = values
    return replace(table, texts=texts, **{field: block})
