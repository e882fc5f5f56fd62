"""Leaving out a small table's text, if it tells nothing of the target.

Thousands of inputs of noise would be learned by heart, and cost the other columns their recipe.
"""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from minnet.data.dataset import Dataset
from minnet.data.encoding.lists import Words
from minnet.data.spelling import fold
from minnet.data.table import Column

MOST_ROWS = 12_000
SHUFFLES, DEVIATIONS = 30, 3.5
REASON = "text that tells nothing of the target"


def without_idle_text(data: Dataset, insisted: Container[str]) -> Dataset:
    """`insisted` has the folded names of the columns whose kind the user set."""
    table = data.table
    has_others = any(column.kind not in ("text", "ignored") for column in table.columns)
    if len(data) >= MOST_ROWS or not has_others:
        return data
    idle = {
        name
        for name in table.names("text")
        if fold(name) not in insisted and not _tells(data, name)
    }
    if not idle:
        return data
    columns = tuple(
        replace(Column(each.name, "ignored", REASON), encoding=each.encoding)
        if each.name in idle
        else each
        for each in table.columns
    )
    texts = {name: text for name, text in table.texts.items() if name not in idle}
    return replace(data, table=replace(table, columns=columns, texts=texts))


def _tells(data: Dataset, name: str) -> bool:
    """Whether rows with like words have like targets, more than they do once those are shuffled."""
    block, x = Words.fit(name, data.table.texts[name], may_have_pieces=False)
    if not block.width:
        return False
    y = data.target.fit(data.y).encode(data.y)
    y = y[:, None] == np.argsort(-np.bincount(y))[:20] if y.ndim == 1 else y[:, :20]
    y, own = y - y.mean(0), np.asarray(x.multiply(x).sum(1)).ravel()

    def agreement(y: np.ndarray) -> float:
        """Σ (x_i · x_j) (y_i · y_j) over all pairs of different rows"""
        return float(((x.T @ y) ** 2).sum() - own @ (y**2).sum(1))

    rng = np.random.default_rng(0)
    by_chance = [agreement(rng.permutation(y)) for _ in range(SHUFFLES)]
    return bool(agreement(y) > np.mean(by_chance) + DEVIATIONS * np.std(by_chance))
