"""Using a saved model on files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from minnet.config.schema import Data
from minnet.data.reading.files import read_chunks
from minnet.folders import new_folder
from minnet.metrics import measure, permutation_importance
from minnet.model import Model
from minnet.sources import read_labelled, read_options
from minnet.text import to_csv


def predict_file(model: Model, path: Path, settings: Data) -> Iterator[str]:
    """CSV text, a chunk at a time: `prediction`, then each class's probability."""
    classes = model.classes.tolist()
    header = to_csv([["prediction", *(f"p_{label}" for label in classes)]])
    # One format string per class, so that a whole chunk is written by a single `%`.
    numbers = ",%.8g" * len(classes) + "\n"
    lines = np.array([to_csv([[c]])[:-1].replace("%", "%%") + numbers for c in classes], object)
    for table in read_chunks(path, model.encoder.columns, read_options(settings)):
        model.encoder.warn_of_changes(table)
        for probabilities in model.in_pieces(table):
            forms = "".join(lines[probabilities.argmax(1)])
            yield header + forms % tuple(probabilities.ravel().tolist())
            header = ""


def evaluate_file(
    model: Model, path: Path, settings: Data, parent: Path, importance: bool = False
) -> dict[str, Any]:
    """Score labelled rows, and draw the figures in a new folder under `parent`."""
    from minnet.report import canvas, figures

    data = read_labelled(path, settings, model.encoder.columns, model.classes)
    labels, probabilities = data.labels.codes, model.predict_proba(data.table)
    scores = measure(labels, probabilities, model.classes)
    drawn = {
        "confusion": figures.plot_confusion(
            scores["confusion"], list(scores["classes"]), path.name
        ),
        "roc": figures.plot_roc(labels, probabilities, model.classes),
        "calibration": figures.plot_calibration(labels, probabilities, model.classes),
    }
    if importance:
        scores["importance"] = permutation_importance(model, data)
        drawn["importance"] = figures.plot_importance(scores["importance"])
    folder = new_folder(parent, "evaluation")
    for name, figure in drawn.items():
        canvas.save(figure, folder / f"{name}.png")
    return scores | {"figures": str(folder), "notes": data.notes}
