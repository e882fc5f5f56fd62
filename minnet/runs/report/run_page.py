"""`report.html`: a run on one page that needs no other file."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from minnet.data.targets.metrics import headlines
from minnet.escaping import printable
from minnet.model.loading import Partition
from minnet.nn.network import Network
from minnet.runs.report import pages
from minnet.runs.report.canvas import COLOURS
from minnet.training.history import History

MOST_POINTS, MOST_ROWS = 300, 200


def run_page(
    folder: Path,
    name: str,
    metrics: dict[str, Any],
    rows: Partition,
    network: Network,
    history: History,
    film: dict[str, Any] | None,
) -> str:
    """`folder` already holds the figures and the config."""
    accuracy = {"training": history.accuracy, "validation": history.validation_accuracy}
    pairs = enumerate(zip(network.layers, network.parameters, strict=True), 1)
    layers = [f"layer {n} ({type(layer).__name__})" for n, (layer, (W, _)) in pairs if W.size]
    sizes = list(zip(layers, np.transpose(history.gradient_sizes), strict=True))
    return pages.fill(
        pages.TEMPLATES / "report.html",
        {"printable": printable, "figure": lambda value: "-" if value is None else f"{value:.3f}"},
        title=f"Training run: {name}",
        metrics=metrics,
        scores=metrics["test"] or metrics["train"],
        headlines=headlines(metrics["test"] or metrics["train"]),
        rows=rows,
        most=MOST_ROWS,
        config=(folder / "config.yaml").read_text("utf-8"),
        loss=b64encode((folder / "loss.png").read_bytes()).decode(),
        confusion=b64encode((folder / "confusion.png").read_bytes()).decode(),
        accuracy=_chart({key: values for key, values in accuracy.items() if values}, False),
        gradients=_chart(dict(sizes[:: len(sizes) // (len(COLOURS) + 1) + 1]), True),
        film=film,
        colours=COLOURS,
    )


def _chart(curves: Mapping[str, Any], logarithmic: bool) -> dict[str, Any]:
    """Lines and ticks as shares of the plot's sides. SVG spares a slow matplotlib figure."""
    values = np.array(list(curves.values()))
    epochs = values.shape[1]
    if logarithmic:
        values = np.log10(values.clip(values[values > 0].min(initial=1), 1e300))
        low, high = int(np.floor(values.min())), int(np.floor(values.max())) + 1
        levels = [(k, f"{10.0**k:g}") for k in range(low, high + 1, (high - low) // 6 + 1)]
    else:
        low, high = 0, 1
        levels = [(k / 4, f"{k / 4:.0%}") for k in range(5)]  # type: ignore[misc]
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
