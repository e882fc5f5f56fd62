"""The figures of a cross-validation, a sweep and a comparison."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from minnet.data.targets.metrics import METRICS
from minnet.runs.report.canvas import COLOURS, label, new_figure
from minnet.runs.report.figures import explain_curves, scale_loss, spans, use_log

Curves = Mapping[str, Sequence[Sequence[float]]]  # for each of SIDES, one curve per network
SIDES = {"loss": "training", "validation_loss": "validation"}
MEASURED = {"loss": "with", "validation_loss": "without"}
VERDICTS = {"tie": ("ties with the best", COLOURS[0]), "worse": ("worse", COLOURS[7])}
ANY_HANDICAPS = "any dropout and label smoothing"
MOST_OVERLAID = 6
MOST_TICKS = 12


def plot_folds(curves: Curves, title: str) -> Figure:
    figure, axes = new_figure()
    for colour, (side, name) in zip(COLOURS, SIDES.items(), strict=False):
        _band(axes, curves[side], 0.2, color=colour, label=name)
    scale_loss([axes])
    axes.set_title(title, size=14)
    axes.legend(frameon=False, fontsize=11, loc="upper right", title="mean and range")
    if any(curves["validation_loss"]):
        explain_curves(figure, ANY_HANDICAPS)
    return figure


def plot_overlay(named: Mapping[str, Curves], title: str, legend: str = "") -> Figure:
    """A colour for each trial or run, with training loss beside validation loss."""
    sides = [side for side in SIDES if any(any(curves[side]) for curves in named.values())]
    height = 4.4 + 0.12 * len(named)
    figure, (panels,) = new_figure(10, height, 1, len(sides), sharey=True, squeeze=False)
    lines = []
    for i, curves in enumerate(named.values()):
        dashes, colour = divmod(i, len(COLOURS))
        style: Any = {"color": COLOURS[colour], "ls": ("-", "--", ":")[dashes % 3]}
        lines.append(Line2D([], [], lw=2, **style))
        for axes, side in zip(panels, sides, strict=True):
            _band(axes, curves[side], 0.08, **style)
            axes.set_title(f"{SIDES[side]}, {MEASURED[side]} {ANY_HANDICAPS}", size=11)
    scale_loss(panels)
    names = [f" {label(name, 56)}" for name in named]
    heading = label(legend, 110)
    figure.legend(lines, names, loc="outside lower center", ncols=2, frameon=False, title=heading)
    figure.suptitle(title, size=14)
    return figure


def _band(axes: Any, curves: Sequence[Sequence[float]], shade: float, **style: Any) -> None:
    """The mean and the range. A network that stopped early keeps its last value, and its weight."""
    if curves := [curve for curve in curves if len(curve)]:
        length = max(map(len, curves))
        values = np.array([np.pad(curve, (0, length - len(curve)), "edge") for curve in curves])
        epochs, marker = np.arange(1, length + 1), "o" if length < 8 else None
        axes.plot(epochs, values.mean(0), lw=2, marker=marker, **style)
        ends = values.min(0), values.max(0)
        axes.fill_between(epochs, *ends, color=style["color"], alpha=shade, lw=0)


def plot_effects(
    trials: Sequence[Mapping[str, Any]], metric: str, spell: Callable[[Any], str] = str
) -> Figure:
    """A panel for each setting, with every trial's score against its value. The best is first."""
    keys = list(trials[0]["settings"])
    rows = -(-len(keys) // 3)
    columns = -(-len(keys) // rows)
    size = max(3.8 * columns, 7), 3.4 * rows + 1
    figure, panels = new_figure(*size, rows, columns, sharey=True, squeeze=False)
    scores = np.array([trial["score"] for trial in trials], float)
    scored, verdicts = ~np.isnan(scores), np.array([trial["verdict"] for trial in trials])
    for axes, key in zip(panels.flat, keys, strict=False):
        x = _place(axes, trials, key, spell)
        for verdict, (name, colour) in VERDICTS.items():
            if (chosen := verdicts == verdict).any():
                axes.plot(x[chosen], scores[chosen], "o", color=colour, alpha=0.7, label=name)
        values = np.unique(x[scored])
        if len(values) <= scored.sum() / 2:
            means = [scores[scored & (x == value)].mean() for value in values]
            axes.plot(values, means, "_", color="black", ms=22, mew=2, label="mean")
        axes.plot(x[0], scores[0], "*", color=COLOURS[1], ms=16, mec="black", label="best")
        if not scored.all():  # They have no score, so they sit on the worse edge.
            edge = np.full((~scored).sum(), float(METRICS[metric].is_loss))
            where = {"transform": axes.get_xaxis_transform(), "clip_on": False}
            axes.plot(x[~scored], edge, "X", color=COLOURS[3], ms=9, label="diverged", **where)
        axes.set_xlabel(label(key, 36))
        axes.margins(0.12, 0.1)
    for axes in panels.flat[len(keys) :]:
        axes.remove()
    if METRICS[metric].is_loss and spans(scores[scored], 10):
        use_log(panels[0, 0], "y")
    for axes in panels[:, 0]:
        axes.set_ylabel(METRICS[metric].title)
    marks = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    figure.legend(handles=list(marks.values()), loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle("The effect of each setting, on held-out folds", size=14)
    return figure


def _place(
    axes: Any, trials: Sequence[Mapping[str, Any]], key: str, spell: Callable[[Any], str]
) -> np.ndarray:
    """Each trial's x. Many numbers get a scale; other values get a tick each."""
    values = [trial["settings"][key] for trial in trials]
    if all(type(value) in (int, float) for value in values):
        if len(set(values)) > MOST_TICKS / 2:
            if spans(np.array(values), 20):
                use_log(axes, "x")
            return np.array(values, float)
        order = sorted(values)
    else:
        order = [trial["settings"][key] for trial in sorted(trials, key=lambda t: t["trial"])]
    places = {name: i for i, name in enumerate(dict.fromkeys(map(spell, order)))}
    shown = list(places)[:: -(-len(places) // MOST_TICKS)]
    names = ["\n".join(map(label, textwrap.wrap(name, 20, max_lines=4))) for name in shown]
    slanted = min(max(map(len, shown)), 20) * len(names) > 40
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks([places[name] for name in shown], names, **slant)
    axes.set_xlim(-0.5, len(places) - 0.5)
    return np.array([places[spell(value)] for value in values])
