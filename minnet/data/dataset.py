"""A table with the values to predict, and whatever else belongs to each row but is no feature."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from minnet.data.table import Table
from minnet.data.targets import Target


@dataclass(frozen=True)
class Dataset:
    table: Table
    target: Target
    y: np.ndarray  # in the target's own form; none is missing
    groups: np.ndarray | None = None  # rows with one code stay on one side of a split
    times: np.ndarray | None = None  # numbers that sort from earliest to latest
    weights: np.ndarray | None = None
    notes: tuple[str, ...] = ()  # how the file was read, and what was skipped

    def __len__(self) -> int:
        return len(self.table)

    @property
    def strata(self) -> np.ndarray:
        return self.target.strata(self.y)

    def take(self, rows: np.ndarray) -> "Dataset":
        extras = {name: getattr(self, name) for name in ("groups", "times", "weights")}
        taken = {name: values[rows] for name, values in extras.items() if values is not None}
        return replace(self, table=self.table.take(rows), y=self.y[rows], **taken)

    def followed_by(self, other: "Dataset") -> "Dataset":
        """Rows from another file count alike, are the latest, and are each a group of their own."""
        count = len(other)
        extras: dict[str, Any] = {}
        for name in ("groups", "times", "weights"):
            ours, theirs = getattr(self, name), getattr(other, name)
            if ours is not None:
                is_weight = name == "weights"
                made_up = (
                    np.full(count, ours.mean()) if is_weight else ours.max() + 1 + np.arange(count)
                )
                extras[name] = np.concatenate([ours, made_up if theirs is None else theirs])
        ours, theirs = self.table, other.table
        numbers, dates = (
            np.vstack([ours.numbers, theirs.numbers]),
            np.vstack([ours.dates, theirs.dates]),
        )
        texts = {name: text.followed_by(theirs.texts[name]) for name, text in ours.texts.items()}
        table = replace(ours, numbers=numbers, dates=dates, texts=texts)
        return replace(self, table=table, y=np.concatenate([self.y, other.y]), **extras)

    def matched(self, target: Target, source: str, only_usable: bool = False) -> "Dataset":
        """With its values in the terms of a model's target. `source` names it in messages."""
        y, is_usable = target.match(self.target, self.y, source)
        data = replace(self, target=target, y=y)
        return data.take(np.flatnonzero(is_usable)) if only_usable else data
