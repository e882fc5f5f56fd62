"""Some rows' predictions and scores: what every figure of a model's quality is drawn from."""

from typing import Any, NamedTuple

from minnet.data.dataset import Dataset
from minnet.data.targets import Target
from minnet.model.model import Model
from minnet.nn.arrays import Array

MOST_CELLS = 10_000_000


class Scored(NamedTuple):
    target: Target
    predictions: Array
    y: Array
    scores: dict[str, Any]
    title: str

    @classmethod
    def of(cls, model: Model, data: Dataset, title: str) -> "Scored":
        """The scores are of every row. With very many classes, figures show a sample."""
        step = len(data) * model.target.width // MOST_CELLS + 1
        y, predictions = data.y[::step], model.predictions(data.table.take(slice(None, None, step)))
        scores = model.evaluate(data) if step > 1 else model.target.score(predictions, y)
        return cls(model.target, predictions, y, scores, title)
