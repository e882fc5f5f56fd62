"""For one input and one amount: the function that was learned, and the units it is made of."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from minnet.data.dataset import Dataset
from minnet.data.targets.amounts import LEVEL, Amounts, tamed
from minnet.model.model import Model
from minnet.nn.arrays import Array
from minnet.runs.report.canvas import label, new_figure

POINTS, MOST_ROWS, MOST_UNITS = 200, 1000, 6


class Curve(NamedTuple):
    input: str
    output: str
    points: tuple[Array, Array]  # some training rows
    grid: Array
    prediction: Array
    low: Array
    high: Array
    shares: dict[str, Array]  # what each of the last network's last hidden units adds


def is_curve(data: Dataset) -> bool:
    table, is_one_amount = data.table, isinstance(data.target, Amounts) and data.y.shape[1] == 1
    return is_one_amount and table.numbers.shape[1] == 1 and not (table.dates.size or table.texts)


def trace(model: Model, data: Dataset) -> Curve:
    target, network, x = model.target, model.networks[-1], data.table.numbers[:, 0]
    assert isinstance(target, Amounts)
    grid = np.linspace(np.nanmin(x), np.nanmax(x), POINTS)
    table = replace(data.table, numbers=grid[:, None], dates=np.empty((POINTS, 0)))
    predictions, shares = model.predictions(table), {}
    low, high = target.interval(predictions, LEVEL)
    if len(network.weights) > 1:
        parts = model.activations(table, -1)[-2] * network.weights[-1][:, 0] * target.scale
        parts -= parts.mean(0)
        largest = np.sort(np.argsort(-parts.std(0))[:MOST_UNITS])
        shares = {f"unit {unit + 1}": parts[:, unit] for unit in largest}
        if len(largest) < parts.shape[1]:
            shares["the others"] = np.delete(parts, largest, 1).sum(1)
    shown = np.random.default_rng(0).permutation(len(x))[:MOST_ROWS]
    names, points = (
        (data.table.names("number")[0], target.names[0]),
        (x[shown], tamed(data.y[:, 0])[shown]),
    )
    return Curve(*names, points, grid, predictions[:, 0], low[:, 0], high[:, 0], shares)


def plot_curve(model: Model, data: Dataset) -> Figure:
    curve = trace(model, data)
    figure, _ = new_figure(7, 7.5 if curve.shares else 4.5, 2 if curve.shares else 1, sharex=True)
    top, bottom, name = figure.axes[0], figure.axes[-1], label(curve.output)
    top.plot(*curve.points, ".", color="0.55", ms=5, label="training rows")
    top.fill_between(curve.grid, curve.low, curve.high, alpha=0.2, label=f"{LEVEL:.0%} interval")
    top.plot(curve.grid, curve.prediction, lw=2.5, label="prediction")
    top.set_title("The function that was learned", size=14)
    top.set_ylabel(name)
    top.legend(frameon=False)
    bottom.set_xlabel(label(curve.input))
    if curve.shares:
        for title, share in curve.shares.items():
            bottom.plot(curve.grid, share, lw=2, label=title)
        bottom.plot(
            curve.grid, sum(curve.shares.values()), "--", color="0.5", lw=2.5, label="their sum"
        )
        whose = " in the last network" if len(model.members) > 1 else ""
        bottom.set_title(f"What each unit adds{whose}: activation × weight", size=14)
        bottom.set_ylabel(f"{name}, less its mean")
        figure.legend(handles=bottom.lines, loc="outside lower center", ncols=4, frameon=False)
    return figure
