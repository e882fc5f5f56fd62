"""For one input and one amount: the function that was learned, and the units it is made of."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from minnet.data.dataset import Dataset
from minnet.data.targets.amounts import LEVEL, Amounts, tamed
from minnet.model.model import Model
from minnet.runs.report.canvas import COLOURS, label, new_figure

POINTS, MOST_ROWS = 400, 1000


def is_curve(data: Dataset) -> bool:
    table, is_one_amount = data.table, isinstance(data.target, Amounts) and data.y.shape[1] == 1
    return is_one_amount and table.numbers.shape[1] == 1 and not (table.dates.size or table.texts)


def plot_curve(model: Model, data: Dataset) -> Figure:
    target, network = model.target, model.networks[-1]
    assert isinstance(target, Amounts)
    x = data.table.numbers[:, 0]
    grid = np.linspace(np.nanmin(x), np.nanmax(x), POINTS)
    table = replace(data.table, numbers=grid[:, None], dates=np.empty((POINTS, 0)))
    predictions = model.predictions(table)
    low, high = target.interval(predictions, LEVEL)
    has_units = len(network.weights) > 1
    figure, panels = new_figure(7, 7.5 if has_units else 4.5, 1 + has_units, sharex=True)
    top, name = figure.axes[0], label(target.names[0])

    shown = np.random.default_rng(0).permutation(len(x))[:MOST_ROWS]
    top.plot(x[shown], tamed(data.y[:, 0])[shown], ".", color="0.55", ms=5, label="training rows")
    top.fill_between(grid, low[:, 0], high[:, 0], alpha=0.2, lw=0, label=f"{LEVEL:.0%} interval")
    top.plot(grid, predictions[:, 0], color=COLOURS[0], lw=2.5, label="prediction")
    top.set_title("The function that was learned", size=14)
    top.set_ylabel(name)
    top.legend(frameon=False)
    figure.axes[-1].set_xlabel(label(data.table.names("number")[0]))
    if not has_units:
        return figure

    # A unit's share of the output is its activation times its outgoing weight.
    shares = model.activations(table, -1)[-2] * network.weights[-1][:, 0] * target.scale
    shares -= shares.mean(0)
    largest = np.argsort(-shares.std(0))[: len(COLOURS) - 2]
    for colour, unit in zip(COLOURS, np.sort(largest), strict=False):
        panels[1].plot(grid, shares[:, unit], color=colour, lw=2, label=f"unit {unit + 1}")
    if len(largest) < shares.shape[1]:
        others = np.delete(shares, largest, 1).sum(1)
        panels[1].plot(grid, others, color=COLOURS[-1], lw=2, label="the others")
    panels[1].plot(grid, shares.sum(1), "k--", lw=2, label="their sum")
    whose = " in the last network" if len(model.members) > 1 else ""
    panels[1].set_title(f"What each unit adds{whose}: activation × weight", size=14)
    panels[1].set_ylabel(f"{name}, less its mean")
    figure.legend(
        *panels[1].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    return figure
