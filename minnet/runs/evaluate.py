"""Scoring a saved model on a labelled file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from minnet.config.schema import DataSection
from minnet.model.loading import read_more
from minnet.model.model import Model
from minnet.runs import columns
from minnet.runs.folder import new_folder
from minnet.runs.judgement import judge
from minnet.runs.report.scored import Scored
from minnet.runs.report.scores import draw

IMPORTANCE_CELLS = 2_000_000


def evaluate_file(
    model: Model,
    path: Path,
    settings: DataSection,
    parent: Path,
    importance: bool = False,
    progress: Callable[[float], None] = lambda done: None,
) -> dict[str, Any]:
    """Score labelled rows, and draw the figures in a new folder under `parent`."""
    target = model.target
    data = read_more(path, settings, model.encoder.columns, target).matched(target, path.name)
    model.encoder.warn_of_changes(data.table)
    scored, figures = Scored.of(model, data, path.name), [*target.figures, *target.more_figures]
    judgement = judge(scored, data.y)
    if "cutoffs" in scored.scores:
        figures.append("cutoffs")
    if importance:
        scored.scores["importance"] = columns.importance(model, data, IMPORTANCE_CELLS, progress)
        figures.append("importance")
    folder = new_folder(parent, "evaluation")
    draw(scored, figures, folder)
    where = {"figures": str(folder), "notes": data.notes}
    return {"task": target.task} | scored.scores | judgement | where
