"""A run: from a config to a folder with the model, its figures and its scores."""

import json
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import Any

from minnet import folders, recipe
from minnet.config import Config, dump_config
from minnet.data.table import Dataset
from minnet.diagnosis import SAMPLE_ROWS, diagnose
from minnet.files import write_atomically
from minnet.fitting import Fit, Hooks, fit
from minnet.metrics import measure
from minnet.model import Model
from minnet.report.boundary import Film
from minnet.sources import Rows, identify
from minnet.storage import MODEL_FILE, save
from minnet.text import to_csv
from minnet.training.history import History

CURVES = ("loss", "accuracy", "validation_loss", "validation_accuracy")


def train_run(
    config: Config,
    rows: Rows,
    name: str,
    out: Path | None = None,
    resume: bool = False,
    progress: Callable[[float], None] = lambda done: None,
) -> dict[str, Any]:
    """Train, write the run folder, and return what its `metrics.json` holds."""
    with folders.claim(name, identify(config, rows), out, resume) as folder:
        if not folders.is_finished(folder):
            film = Film() if Film.suits(rows.train) else None
            hooks = Hooks(progress, film.record if film else None, folder / folders.UNFINISHED)
            _write(folder, name, rows, fit(config, rows.train, rows.validation, hooks), film)
        return {"run": str(folder), **json.loads((folder / "metrics.json").read_bytes())}


def score(model: Model, data: Dataset) -> dict[str, Any]:
    return measure(data.labels.codes, model.probabilities(data.table), model.classes)


def _write(folder: Path, name: str, rows: Rows, result: Fit, film: Film | None) -> None:
    model, histories = result.model, result.histories
    save(model, folder / MODEL_FILE)
    write_atomically(folder / "config.yaml", dump_config(result.config))
    write_atomically(folder / "history.csv", _history_csv(histories))

    scored = "test" if rows.test else "train"
    metrics: dict[str, Any] = {
        "engine": histories[0].engine,
        "networks": len(model.networks),
        "layers": [repr(layer) for layer in model.networks[-1].layers],
        "epochs": histories[-1].epochs,
        "member_epochs": [history.epochs for history in histories[-len(model.networks) :]],
        "best_epoch": histories[-1].best_epoch,
        "stopped": histories[-1].stopped,
        "seconds": result.seconds,
        "test": None,
        scored: score(model, rows.test or rows.train),
    }
    metrics["advice"] = _advise(result, rows.train, metrics["test"])
    write_atomically(folder / "metrics.json", json.dumps(metrics, indent=2))

    from minnet.report import canvas, figures
    from minnet.report.run_page import run_page

    title = f"{name}: {'test' if rows.test else 'training'} rows"
    confusion = figures.plot_confusion(
        metrics[scored]["confusion"], list(metrics[scored]["classes"]), title
    )
    canvas.save(figures.plot_loss(histories, name), folder / "loss.png")
    canvas.save(confusion, folder / "confusion.png")
    frames = film.develop(model, histories[-1], rows.train) if film else None
    page = run_page(folder, name, metrics, rows, model.networks[-1], histories[-1], frames)
    write_atomically(folder / "report.html", page)


def _advise(result: Fit, data: Dataset, test: Any) -> list[str]:
    # The tuned default idles units and stops early on purpose, unless its pace is overridden.
    config, tuned = result.config, recipe.tuned(result.config, recipe.Size.of(data))
    pace = tuned.get("training.learning_rate"), tuned["training.epochs"]
    if config.model.input_scale and pace == (config.training.learning_rate, config.training.epochs):
        return []
    sample = data.table.take(slice(None, None, len(data) // SAMPLE_ROWS + 1))
    network, x = result.model.networks[-1], result.model.encoder.encode(sample)
    accuracy = test["accuracy"] if test and test["rows"] >= 30 else None  # Fewer are too noisy.
    return diagnose(network, result.histories[-1], x[:, : network.inputs], accuracy)


def _history_csv(histories: list[History]) -> str:
    layers = max(len(history.gradient_sizes[0]) for history in histories)
    table: list[list[Any]] = [
        ["epoch", *CURVES, "network", *(f"gradient_{i + 1}" for i in range(layers))]
    ]
    for n, history in enumerate(histories, 1):
        columns = zip_longest(*(getattr(history, name) for name in CURVES), history.gradient_sizes)
        table += [[epoch, *row[:-1], n, *row[-1]] for epoch, row in enumerate(columns, 1)]
    return to_csv(table)
