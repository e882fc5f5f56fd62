"""One fold's work: prepare it, train on it, score it. It comes out the same wherever it runs."""

from threading import Event
from typing import Any, NamedTuple

import numpy as np

from minnet.cores import one_blas_thread
from minnet.data.dataset import Dataset
from minnet.data.splits import Split
from minnet.errors import DivergenceError
from minnet.model.fit import prepare, train_model
from minnet.model.loading import Partition
from minnet.model.members import Conditions, Prepared
from minnet.model.recipe import Recipe

Place = tuple[int, int]  # the trial's number and the fold's
Outcome = dict[str, Any]  # plain data: a place, with either an error or scores and curves
CURVES = ("loss", "validation_loss")


class Batch(NamedTuple):
    """The fits that share one preparation of one fold."""

    rows: Partition
    split: Split
    recipes: dict[Place, Recipe]


def prepare_fold(recipe: Recipe, split: Split, rows: Partition) -> tuple[Prepared, Dataset]:
    kept, held = map(rows.train.take, split)
    return prepare(recipe, kept, rows.validation), held


def run_fold(
    place: Place, recipe: Recipe, fold: tuple[Prepared, Dataset], stop: Event | None = None
) -> Outcome:
    prepared, held = fold
    try:
        with one_blas_thread(), np.errstate(all="ignore"):
            fit = train_model(
                recipe, prepared, Conditions(cores=1, is_alone=False, stop=stop or Event())
            )
            found = fit.model.evaluate(held)
        scores = {name: found.get(name) for name in held.target.metrics}
        if not np.isfinite([score or 0 for score in scores.values()]).all():
            raise DivergenceError("training diverged: the predictions overflowed")
    except DivergenceError as error:
        return {"place": place, "error": str(error)}
    curves = {name: [getattr(history, name) for history in fit.histories] for name in CURVES}
    return {"place": place, "scores": scores, "curves": curves}
