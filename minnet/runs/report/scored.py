"""Some rows' predictions and scores: what every figure of a model's quality is drawn from."""

from typing import Any, NamedTuple

from minnet.data.dataset import Dataset
from minnet.data.targets import Target
from minnet.model.model import Model
from minnet.nn.arrays import Array


class Scored(NamedTuple):
    target: Target
    predictions: Array
    y: Array
    scores: dict[str, Any]
    title: str

    @classmethod
    def of(cls, model: Model, data: Dataset, title: str) -> "Scored":
        predictions = model.predictions(data.table)
        scores = model.target.score(predictions, data.y)
        return cls(model.target, predictions, data.y, scores, title)
