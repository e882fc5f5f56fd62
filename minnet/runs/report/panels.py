"""The parts of the report that depend on the kind of target."""

from typing import Any

import numpy as np

from minnet.data.dataset import Dataset
from minnet.data.targets.amounts import LEVEL, Amounts, tamed
from minnet.model.model import Model
from minnet.runs.report import curve
from minnet.runs.report.amounts import MOST_PANELS, sample
from minnet.runs.report.charts import Series, chart, plain_axis
from minnet.runs.report.scored import Scored

MOST_CLASSES, MOST_PAIRS, MOST_DOTS = 50, 8, 1000
GREY = 7


def confusion(scores: dict[str, Any]) -> dict[str, Any] | None:
    """The matrix, unless it is too large to read, and the pairs that are most often mixed up."""
    if "confusion" not in scores:
        return None
    counts, names = np.array(scores["confusion"]), list(scores["classes"])
    shares, wrong = (
        counts / counts.sum(1, keepdims=True).clip(1),
        counts * (1 - np.eye(len(names), dtype=int)),
    )
    worst = np.argsort(-wrong, axis=None, kind="stable")[: MOST_PAIRS if len(names) > 3 else 0]
    pairs = [
        (names[i], names[j], wrong[i, j])
        for i, j in zip(*np.divmod(worst, len(names)), strict=True)
        if wrong[i, j]
    ]
    rows = zip(names, map(zip, counts.tolist(), shares.round(2).tolist()), strict=True)
    is_short = sum(map(len, names)) <= 24
    return {
        "names": names,
        "rows": list(rows) if len(names) <= MOST_CLASSES else [],
        "pairs": pairs,
        "is_short": is_short,
    }


def quality_charts(scored: Scored, model: Model, seen: Dataset) -> dict[str, Any]:
    if "cutoffs" in scored.scores:
        return {"What each cut-off gives": _cutoffs(scored.scores)}
    if not isinstance(scored.target, Amounts):
        return {}
    charts = _curve(model, seen) if curve.is_curve(seen) else {}
    for name, true, predicted, is_inside in list(sample(scored, MOST_DOTS))[:MOST_PANELS]:
        of = f": {name}" if scored.target.names[1:] else ""
        ordinary = tamed(true)
        wild = np.count_nonzero(ordinary != true)
        note = f"Wild values, far off the chart: {wild:,}." if wild else ""

        def dots(
            x: Any, y: Any, is_inside: Any = is_inside, is_shown: Any = ordinary == true
        ) -> list[Series]:
            sides = [(f"inside its {LEVEL:.0%} interval", is_inside, 0), ("outside", ~is_inside, 3)]
            return [
                Series(title, x[rows & is_shown], y[rows & is_shown], c, "dots")
                for title, rows, c in sides
            ]

        both = np.concatenate([ordinary, predicted])
        ends = [both.min(), both.max()]
        charts[f"Predicted against true{of}"] = chart(
            plain_axis(f"true {name}", both),
            plain_axis("predicted", both),
            [*dots(true, predicted), Series("", ends, ends, GREY)],
            note,
        )
        level = Series("", [predicted.min(), predicted.max()], [0, 0], GREY)
        charts[f"Residuals{of}"] = chart(
            plain_axis(f"predicted {name}", predicted),
            plain_axis("true − predicted", np.append(ordinary - predicted, 0)),
            [*dots(predicted, true - predicted), level],
            note,
        )
    return charts


def _cutoffs(scores: dict[str, Any]) -> dict[str, Any]:
    found = [each for each in scores["cutoffs"] if each["flagged"]] or scores["cutoffs"]
    thresholds = [each["threshold"] for each in found]
    series = [
        Series(name, thresholds, np.array([each[name] for each in found], float), colour)
        for colour, name in enumerate(("precision", "recall", "flagged"))
    ]
    across = plain_axis(f"threshold for {scores['positive']}", [0, *thresholds])
    return chart(across, plain_axis("", [0, 1], "share"), series)


def _curve(model: Model, seen: Dataset) -> dict[str, Any]:
    found = curve.trace(model, seen)
    across, (x, y), grid = plain_axis(found.input, found.grid), found.points, found.grid
    band = np.r_[grid, grid[::-1]], np.r_[found.low, found.high[::-1]]
    series = [
        Series("training rows", x, y, GREY, "dots"),
        Series(f"{LEVEL:.0%} interval", *band, 0, "band"),
        Series("prediction", grid, found.prediction),
    ]
    charts = {
        "The function that was learned": chart(
            across, plain_axis(found.output, np.r_[y, band[1]]), series
        )
    }
    if found.shares:
        parts = [
            Series(name, grid, share, n) for n, (name, share) in enumerate(found.shares.items())
        ]
        parts.append(Series("their sum", grid, sum(found.shares.values()), GREY, "dashed"))
        up = plain_axis(f"{found.output}, less its mean", np.array([each.y for each in parts]))
        charts["What each unit adds"] = chart(
            across, up, parts, "A unit's activation, times its weight."
        )
    return charts
