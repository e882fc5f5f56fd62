"""`report.html`: a run on one page that needs no other file."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from minnet.data.targets.metrics import breakdown, headlines
from minnet.escaping import printable
from minnet.model.loading import Partition
from minnet.model.model import Model
from minnet.runs.report import pages
from minnet.runs.report.canvas import COLOURS
from minnet.runs.report.scores import FIGURES
from minnet.training.history import History

MOST_POINTS, MOST_ROWS = 300, 200


def run_page(
    folder: Path,
    name: str,
    metrics: dict[str, Any],
    rows: Partition,
    model: Model,
    history: History,
    film: dict[str, Any] | None,
) -> str:
    """`folder` already holds the figures and the config."""
    network, mark, scores = model.networks[-1], history.mark, metrics["test"] or metrics["train"]
    marks = {
        "training": getattr(history, mark),
        "validation": getattr(history, f"validation_{mark}"),
    }
    pairs = enumerate(zip(network.layers, network.parameters, strict=True), 1)
    layers = [f"layer {n} ({type(layer).__name__})" for n, (layer, (W, _)) in pairs if W.size]
    sizes = list(zip(layers, np.transpose(history.gradient_sizes), strict=True))
    titles = {"curve": "The curve"} if (folder / "curve.png").exists() else {}
    titles |= {each: FIGURES[each].title for each in model.target.figures}
    return pages.fill(
        pages.TEMPLATES / "report.html",
        {"printable": printable},
        title=f"Training run: {name}",
        metrics=metrics,
        scores=scores,
        headlines=headlines(scores),
        breakdown=breakdown(scores),
        predicted=model.target.summary(),
        rows=rows,
        most=MOST_ROWS,
        config=(folder / "config.yaml").read_text("utf-8"),
        loss=_picture(folder, "loss"),
        figures={title: _picture(folder, each) for each, title in titles.items()},
        mark="RMSE" if history.rmse else "Accuracy",
        marks=_chart({key: values for key, values in marks.items() if values}, False),
        gradients=_chart(dict(sizes[:: len(sizes) // (len(COLOURS) + 1) + 1]), True),
        film=film,
        colours=COLOURS,
    )


def _picture(folder: Path, name: str) -> str:
    return b64encode((folder / f"{name}.png").read_bytes()).decode()


def _chart(curves: Mapping[str, Any], logarithmic: bool) -> dict[str, Any]:
    """Lines and ticks as shares of the plot's sides. SVG spares a slow matplotlib figure."""
    values = np.array(list(curves.values()))
    epochs = values.shape[1]
    levels: list[tuple[float, str]]
    if logarithmic:
        values = np.log10(values.clip(values[values > 0].min(initial=1), 1e300))
        low, high = np.floor(values.min()), np.floor(values.max()) + 1
        levels = [(k, f"{10.0**k:g}") for k in np.arange(low, high + 1, (high - low) // 6 + 1)]
    else:
        ticks = MaxNLocator(4).tick_values(0, values.max() or 1)
        low, high, levels = (
            0,
            ticks[-1],
            [(tick, f"{tick:,.0f}" if 1000 <= tick < 1e6 else f"{tick:.3g}") for tick in ticks],
        )
    # A lone epoch is drawn as a level line.
    picked = np.linspace(0, epochs - 1, min(max(epochs, 2), MOST_POINTS)).round().astype(int)
    across, up = np.linspace(0, 1, len(picked)), (values[:, picked] - low) / (high - low)
    return {
        "lines": [
            (name, zip(across, ys, strict=True)) for name, ys in zip(curves, up, strict=True)
        ],
        "levels": [((level - low) / (high - low), text) for level, text in levels],
        "epochs": [(k / max(epochs - 1, 1), k + 1) for k in {0, (epochs - 1) // 2, epochs - 1}],
    }
