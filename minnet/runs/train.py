"""A run: from a config to a folder with the model, its figures and its scores."""

import json
from collections.abc import Callable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from minnet.config import Config, dump_yaml
from minnet.data.dataset import Dataset
from minnet.errors import noting_warnings
from minnet.escaping import to_csv
from minnet.files import write_atomically
from minnet.model.file import MODEL_FILE, save
from minnet.model.fit import Fit, fit, refit
from minnet.model.loading import Partition
from minnet.model.members import Conditions
from minnet.runs import columns
from minnet.runs.folder import UNFINISHED, claim, identify, is_finished
from minnet.runs.judgement import judge
from minnet.runs.report.scored import Scored
from minnet.training.diagnosis import SAMPLE_ROWS, diagnose
from minnet.training.history import History

if TYPE_CHECKING:
    from minnet.runs.report.boundary import Film

IMPORTANCE_CELLS = 40_000
FEWEST_TEST_ROWS = 30  # Fewer are too noisy to give advice by.


def train_run(
    config: Config,
    rows: Partition,
    name: str,
    out: Path | None = None,
    resume: bool = False,
    progress: Callable[[float], None] = lambda done: None,
    warnings: Sequence[str] = (),
) -> dict[str, Any]:
    """Train, write the run folder, and return what its `metrics.json` holds.

    `warnings` are those that reading the rows gave.
    """
    from minnet.runs.report.boundary import Film

    job = identify(config, [rows])
    with claim(name, job, out, resume) as folder, noting_warnings() as noted:
        if not is_finished(folder):
            noted += warnings
            film, share = (
                Film() if Film.suits(rows.train) else None,
                0.5 if config.data.refit else 1,
            )
            conditions = Conditions(
                progress, film.record if film else None, (folder / UNFINISHED, job)
            )
            result = fit(config, rows.train, rows.validation, conditions.for_stage(0, share))
            model, refitted = result.model, None
            if config.data.refit and (rows.test or rows.validation):
                (again := folder / UNFINISHED / "refit").mkdir(exist_ok=True)
                data, conditions = rows.every_row(), Conditions(progress, None, (again, job))
                model, refitted = refit(result, data, conditions.for_stage(share, 1)), len(data)
            save(model, folder / MODEL_FILE)
            _write(folder, name, rows, result, film, refitted, noted)
        return {"run": str(folder), **json.loads((folder / "metrics.json").read_bytes())}


def advise(result: Fit, data: Dataset, test: dict[str, Any] | None) -> list[str]:
    if result.recipe.is_trusted:
        return []
    sample = data.table.take(slice(None, None, len(data) // SAMPLE_ROWS + 1))
    member = result.model.members[-1]
    x = member.spelled_out(result.model.inputs(sample, "float32"))
    test = test if test and test["rows"] >= FEWEST_TEST_ROWS else {}
    return diagnose(member.network, result.histories[-1], x, test.get("accuracy"), test.get("rmse"))


def _write(
    folder: Path,
    name: str,
    rows: Partition,
    result: Fit,
    film: "Film | None",
    refitted: int | None,
    warnings: list[str],
) -> None:
    from minnet.runs.report import canvas, curve, figures, run_page, scores

    model, histories, last = result.model, result.histories, result.histories[-1]
    write_atomically(folder / "config.yaml", dump_yaml(result.recipe.record))
    write_atomically(folder / "history.csv", _history_csv(histories))

    data = rows.test or rows.train
    scored = Scored.of(model, data, f"{name}: {'test' if rows.test else 'training'} rows")
    judgement = judge(scored, rows.train.y, rows.test is not None)
    metrics: dict[str, Any] = {
        "task": model.target.task,
        "engine": last.engine,
        "networks": len(model.members),
        "layers": [repr(layer) for layer in model.networks[-1].layers],
        "epochs": last.epochs,
        "member_epochs": [history.epochs for history in histories[-len(model.members) :]],
        "best_epoch": last.best_epoch,
        "stopped": last.stopped,
        "seconds": result.seconds,
        "refit": refitted and {"rows": refitted},
        "test": None,
        "test" if rows.test else "train": scored.scores,
        **judgement,
        "importance": columns.importance(model, data, IMPORTANCE_CELLS),
    }
    metrics["advice"] = advise(result, rows.train, metrics["test"])
    metrics["doubts"] = judgement["warnings"]
    metrics["warnings"] = [*judgement["warnings"], *warnings]
    write_atomically(folder / "metrics.json", json.dumps(metrics, indent=2))

    canvas.save(
        figures.plot_loss(histories, name, len(histories) - len(model.members)), folder / "loss.png"
    )
    scores.draw(scored, model.target.figures, folder)
    if curve.is_curve(rows.train):
        canvas.save(curve.plot_curve(model, rows.train), folder / "curve.png")
    frames = film.develop(model, last, rows.train) if film else None
    page = run_page.run_page(name, metrics, rows, result, scored, frames)
    write_atomically(folder / "report.html", page)


def _history_csv(histories: list[History]) -> str:
    layers = max(len(history.gradient_sizes[0]) for history in histories)
    mark = histories[-1].mark
    curves = ("loss", mark, "validation_loss", f"validation_{mark}")
    header = ["epoch", *curves, "network", *(f"gradient_{i + 1}" for i in range(layers))]
    rows = []
    for number, history in enumerate(histories, 1):
        values = zip_longest(history.gradient_sizes, *(getattr(history, name) for name in curves))
        for epoch, (sizes, *figures) in enumerate(values, 1):
            rows.append([epoch, *figures, number, *sizes])
    return to_csv([header, *rows])
