"""One fold's work: encode it, train on it, score it. It comes out the same wherever it runs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from minnet import fitting
from minnet.config import Config
from minnet.cores import one_blas_thread
from minnet.data.splits import Split
from minnet.errors import DivergenceError
from minnet.metrics import measure
from minnet.nn.arrays import Array
from minnet.sources import Rows

Place = tuple[int, int]  # the trial's number and the fold's
Outcome = dict[str, Any]  # plain data: a place, with either an error or scores and curves
CURVES = ("loss", "validation_loss")


class Batch(NamedTuple):
    """The fits that share one encoding of one fold."""

    rows: Rows
    split: Split
    configs: dict[Place, Config]


class Fold(NamedTuple):
    encoded: fitting.Encoded
    held_x: Array
    held_labels: Array


def encode_fold(config: Config, split: Split, rows: Rows) -> Fold:
    kept, held = map(rows.train.take, split)
    encoded = fitting.encode(config, kept, rows.validation)
    with one_blas_thread():
        held_x = encoded.encoder.encode(held.table, config.model.dtype)
    return Fold(encoded, held_x, held.labels.codes)


def run_fold(
    place: Place, config: Config, fold: Fold, progress: Callable[[float], None] = lambda done: None
) -> Outcome:
    hooks = fitting.Hooks(progress=progress, cores=1, shards=False)
    try:
        with one_blas_thread(), np.errstate(all="ignore"):
            fit = fitting.fit_encoded(config, fold.encoded, hooks)
            probabilities = fit.model.from_encoded(fold.held_x)
        if not np.isfinite(probabilities).all():
            raise DivergenceError("training diverged: the predictions overflowed")
    except DivergenceError as error:
        return {"place": place, "error": str(error)}
    figures = measure(fold.held_labels, probabilities, fit.model.classes)
    recalls = [each["recall"] for each in figures["classes"].values() if each["rows"]]
    scores = {
        "accuracy": figures["accuracy"],
        "balanced_accuracy": float(np.mean(recalls)),
        "log_loss": figures["log_loss"],
        "roc_auc": figures.get("roc_auc"),
    }
    curves = {name: [getattr(history, name) for history in fit.histories] for name in CURVES}
    return {"place": place, "scores": scores, "curves": curves}
