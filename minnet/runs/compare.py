"""Finished runs side by side: their scores, their curves, and the settings that differ."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from minnet.config import load_config
from minnet.data.targets.metrics import METRICS
from minnet.errors import InputError, warn
from minnet.runs.experiments.folds import CURVES
from minnet.runs.folder import claim


def compare_runs(runs: Iterable[str | Path], out: str | Path | None = None) -> dict[str, Any]:
    """Compare the folders that `minnet train` wrote, and overlay their curves in a new one."""
    found = {str(run): _read(Path(run)) for run in runs}
    if len(found) < 2:
        raise InputError("name two or more different run folders to compare")
    settings = [run["settings"] for run in found.values()]
    keys = dict.fromkeys(key for each in settings for key in each)
    differing = [key for key in keys if any(s.get(key) != settings[0].get(key) for s in settings)]
    if len({run["scores"]["task"] for run in found.values()}) > 1:
        warn("the runs are of different tasks, so neither their losses nor their scores compare")
    if risky := [k for k in differing if k.startswith(("data.", "seed")) and "validation" not in k]:
        warn(f"the runs differ in {', '.join(risky)}, so their test rows may differ too")

    from minnet.runs.report import canvas, experiments

    figure = experiments.plot_overlay({name: run["curves"] for name, run in found.items()}, "Loss")
    with claim("compare", "compare", Path(out) if out else None) as folder:
        canvas.save(figure, folder / "loss.png")
    listed = [
        {"run": name, "settings": {key: run["settings"].get(key) for key in differing}}
        | run["scores"]
        for name, run in found.items()
    ]
    return {"figure": str(folder / "loss.png"), "runs": listed}


def _read(run: Path) -> dict[str, Any]:
    for name in ("config.yaml", "metrics.json", "history.csv"):
        if not (run / name).is_file():
            raise InputError(f"{run} is not a finished run of minnet train: it has no {name}")
    settings = _flatten(load_config(run / "config.yaml").model_dump(exclude={"sweep"}))
    curves: dict[str, dict[str, list[float]]] = {name: {} for name in CURVES}
    try:
        metrics = json.loads((run / "metrics.json").read_bytes())
        test = metrics["test"]
        test = test and {name: float(test[name]) for name in METRICS if test.get(name) is not None}
        scores = {
            "task": metrics.get("task", "classification"),
            "test": test,
            "epochs": int(max(metrics.get("member_epochs", [metrics["epochs"]]))),
        }
        for row in csv.DictReader((run / "history.csv").read_text("utf-8").splitlines()):
            for name in filter(row.get, CURVES):
                curves[name].setdefault(row["network"], []).append(float(row[name]))
        if not curves["loss"]:
            raise ValueError
    except (ValueError, KeyError, TypeError, csv.Error):
        raise InputError(f"{run}: its metrics.json or history.csv is damaged") from None
    by_name = {name: list(networks.values()) for name, networks in curves.items()}
    return {"settings": settings, "scores": scores, "curves": by_name}


def _flatten(value: Any, key: str = "") -> dict[str, Any]:
    """By dotted key, as --set takes them."""
    if key == "model.hidden" and value:
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return {key: value}
    nested = (_flatten(inner, f"{key}.{name}".lstrip(".")) for name, inner in value.items())
    return {dotted: leaf for each in nested for dotted, leaf in each.items()}
