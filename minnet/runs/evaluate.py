"""Using a saved model on files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from minnet.config.schema import DataSection
from minnet.data.dataset import Dataset
from minnet.data.reading.files import read_chunks
from minnet.data.table import Categories
from minnet.data.targets import Target
from minnet.data.targets.metrics import loss_among
from minnet.escaping import to_csv
from minnet.model.loading import read_more, read_options
from minnet.model.model import Model
from minnet.runs.folder import new_folder
from minnet.runs.report.scored import Scored

IMPORTANCE_ROWS = 10_000


def predict_file(model: Model, path: Path, settings: DataSection, level: float) -> Iterator[str]:
    """CSV text, some rows at a time."""
    is_first = True
    for table in read_chunks(path, model.encoder.columns, read_options(settings)):
        for predictions in model.in_pieces(model.read(table)):
            columns = model.target.columns(predictions, level)
            if is_first:
                yield to_csv([columns])
                is_first = False
            yield _lines(list(columns.values()), len(predictions), model.target)


def _lines(columns: list[np.ndarray | Categories], rows: int, target: Target) -> str:
    """All the rows are written by a single `%`, which is several times faster than `csv`."""
    cells, forms = np.empty((rows, len(columns)), object), []
    for place, column in enumerate(columns):
        if isinstance(column, Categories):
            texts = [to_csv([[level, ""]])[:-2] for level in column.levels.tolist()]
            cells[:, place] = np.array(texts, object)[column.codes]
            forms.append("%s")
        else:
            cells[:, place] = column
            forms.append(f"%.{target.digits(place)}g")
    return (",".join(forms) + "\n") * rows % tuple(cells.ravel().tolist())


def evaluate_file(
    model: Model, path: Path, settings: DataSection, parent: Path, importance: bool = False
) -> dict[str, Any]:
    """Score labelled rows, and draw the figures in a new folder under `parent`."""
    from minnet.runs.report.scores import draw

    target = model.target
    data = read_more(path, settings, model.encoder.columns, target).matched(target, path.name)
    model.encoder.warn_of_changes(data.table)
    scored, figures = Scored.of(model, data, path.name), [*target.figures, *target.more_figures]
    if importance:
        scored.scores["importance"] = permutation_importance(model, data)
        figures.append("importance")
    folder = new_folder(parent, "evaluation")
    draw(scored, figures, folder)
    return {"task": target.task} | scored.scores | {"figures": str(folder), "notes": data.notes}


def permutation_importance(model: Model, data: Dataset, repeats: int = 5) -> dict[str, float]:
    """How much the loss rises when each column is shuffled, largest first."""
    rng, loss = np.random.default_rng(0), loss_among(model.target.metrics)
    data = data.take(rng.permutation(len(data))[:IMPORTANCE_ROWS])
    orders = [rng.permutation(len(data)) for _ in range(repeats)]
    before, rises = model.evaluate(data)[loss], {}
    for name in data.table.by_column():
        shuffled = (model.predictions(data.table.shuffled(name, order)) for order in orders)
        losses = [model.target.score(predictions, data.y)[loss] for predictions in shuffled]
        rises[name] = float(np.mean(losses)) - before
    return dict(sorted(rises.items(), key=lambda item: -item[1]))
