"""The figures of a model of amounts, in the amounts' own units."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from minnet.data.targets import Amounts
from minnet.data.targets.amounts import LEVEL, tamed
from minnet.data.targets.metrics import show
from minnet.nn.arrays import Array
from minnet.runs.report.canvas import COLOURS, label, new_figure
from minnet.runs.report.scored import Scored

MOST_PANELS, MOST_POINTS = 4, 3000


def plot_predicted(scored: Scored) -> Figure:
    figure, panels = _panels(scored, "predicted against true")
    for axes, name, true, predicted, is_inside in panels:
        _scatter(axes, true, predicted, is_inside)
        ends = _ends(np.concatenate([tamed(true), predicted]))
        axes.axline((ends[0], ends[0]), (ends[1], ends[1]), color="black", lw=1)
        axes.set(xlim=ends, ylim=ends, xlabel=f"true {label(name)}", ylabel="predicted")
        own = scored.scores["amounts"][name]
        axes.set_title(f"RMSE {show('rmse', own['rmse'])}, R² {show('r2', own['r2'])}", size=12)
        _finish(axes, true, predicted)
    return figure


def plot_residuals(scored: Scored) -> Figure:
    figure, panels = _panels(scored, "residuals")
    for axes, name, true, predicted, is_inside in panels:
        residuals = true - predicted
        _scatter(axes, predicted, residuals, is_inside)
        axes.axhline(0, color="black", lw=1)
        axes.set(xlim=_ends(predicted), ylim=_ends(np.append(tamed(true) - predicted, 0)))
        axes.set(xlabel=f"predicted {label(name)}", ylabel="true − predicted")
        inside = scored.scores["amounts"][name]["coverage"]
        axes.set_title(f"{inside:.1%} are inside their {LEVEL:.0%} interval", size=12)
        _finish(axes, predicted, residuals)
    return figure


def _panels(scored: Scored, title: str) -> tuple[Figure, Iterator[tuple[Any, ...]]]:
    """For each amount: its axes, and its `sample`."""
    names = scored.target.names
    count = min(len(names), MOST_PANELS)
    figure, _ = new_figure(6.2, 1.8 + 3.8 * count, count)
    first = f", for the first {count} amounts" if count < len(names) else ""
    figure.suptitle(f"{label(scored.title, 44)}\n{title}{first}", size=14)
    found = zip(figure.axes, sample(scored, MOST_POINTS), strict=False)
    return figure, ((axes, *each) for axes, each in found)


def sample(scored: Scored, rows: int) -> Iterator[tuple[str, Array, Array, Array]]:
    """For each amount: its name, some true and predicted values, and which the intervals hold."""
    target = scored.target
    assert isinstance(target, Amounts)
    shown = np.random.default_rng(0).permutation(len(scored.y))[:rows]
    y, predictions = scored.y[shown], scored.predictions[shown]
    low, high = target.interval(predictions, LEVEL)
    return zip(target.names, y.T, predictions.T, ((low <= y) & (y <= high)).T, strict=False)


def _scatter(axes: Any, x: Array, y: Array, is_inside: Array) -> None:
    style = {"ms": 5 if len(x) < 500 else 3, "alpha": 0.7 if len(x) < 500 else 0.45, "mew": 0}
    axes.plot(
        x[is_inside], y[is_inside], "o", color=COLOURS[0], label="inside its interval", **style
    )
    axes.plot(x[~is_inside], y[~is_inside], "D", color=COLOURS[3], label="outside", **style)


def _ends(values: Array) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    margin = 0.04 * (high - low) or 0.04 * abs(high) or 1
    return low - margin, high + margin


def _finish(axes: Any, x: Array, y: Array) -> None:
    """Ticks in full, with no offset to add in one's head; and a word on what is off the chart."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value + 0.0:,.13g}"))
    longest = len(f"{max(abs(left), abs(right)):,.0f}")
    axes.xaxis.set_major_locator(
        MaxNLocator(max(min(36 // (longest + 1), 6), 2), steps=[1, 2, 5, 10])
    )
    hidden = np.count_nonzero((x < left) | (x > right) | (y < bottom) | (y > top))
    title = f"{hidden:,} off the chart" if hidden else None
    axes.legend(loc="best", fontsize=10, title=title, markerscale=1.5)
