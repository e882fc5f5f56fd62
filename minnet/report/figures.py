"""The figures of a training run and of an evaluation."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter, MaxNLocator

from minnet.nn.arrays import Array
from minnet.report.canvas import COLOURS, label, new_figure
from minnet.training.history import History

MOST_NAMED = 30  # classes or columns; more would not be legible
MOST_CURVES = 8


def plot_loss(histories: History | Sequence[History], title: str = "") -> Figure:
    """Training and validation loss by epoch: one line of each for every network."""
    histories = [histories] if isinstance(histories, History) else histories
    figure, axes = new_figure()
    several = len(histories) > 1
    key = {}
    for n, history in enumerate(histories):
        epochs, marker = np.arange(1, history.epochs + 1), "o" if history.epochs < 8 else None
        # One network's two curves differ in colour. Among several, a colour is a network.
        colours = [COLOURS[n % len(COLOURS)]] * 2 if several else COLOURS
        style = {"lw": 1.4 if several else 2, "marker": marker}
        (line,) = axes.plot(epochs, history.loss, color=colours[0], **style)
        if n < len(COLOURS):
            key[f"network {n + 1}" if several else "training"] = line
        if losses := history.validation_loss:
            (line,) = axes.plot(epochs, losses, "--" if several else "-", color=colours[1], **style)
            if not several:
                key["validation"] = line
        if best := history.best_epoch:
            name = "weights kept" if several else f"weights kept (epoch {best})"
            (key[name],) = axes.plot(best, losses[best - 1], "o", color=COLOURS[3], zorder=3)
    if several and any(history.validation_loss for history in histories):
        key["on validation rows"] = Line2D([], [], ls="--", color="grey")

    values = np.concatenate([history.loss + history.validation_loss for history in histories])
    if values.min() > 0 and values.max() > 100 * values.min():
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(LogFormatter(labelOnlyBase=True))
    elif not several:
        axes.set_ylim(bottom=min(values.min(), 0))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axes.set(xlabel="epoch", ylabel="loss")
    each = f", for each of {len(histories)} networks" if several else ""
    axes.set_title(f"{label(title) + ': loss' if title else 'Loss'} by epoch{each}", size=14)
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if several else {"loc": "best"}
    axes.legend(key.values(), key, frameon=False, fontsize=11, **place)
    if any(history.validation_loss for history in histories):
        explain_curves(figure, max((history.handicaps for history in histories), key=len))
    return figure


def explain_curves(figure: Figure, handicaps: str) -> None:
    """Say why the validation loss may lie below the training loss."""
    during = f", with {handicaps}" if handicaps else ""
    after = ", without, and so may be lower" if handicaps else ""
    figure.supxlabel(
        f"The training loss is a mean over each epoch's steps{during}.\n"
        f"The validation loss is taken at the epoch's end{after}.",
        size=10,
        color="0.3",
    )


def plot_confusion(confusion: Any, classes: Sequence[Any] | Array, title: str = "") -> Figure:
    """Counts of rows by true and predicted class, shaded by their share of the true class."""
    counts = np.asarray(confusion)
    size, shares = len(counts), counts / counts.sum(1, keepdims=True).clip(1)
    side = min(4.6 + 0.22 * size, 10)
    figure, axes = new_figure(side + 0.4, side)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    shown = range(0, size, -(-size // MOST_NAMED))
    names = [label(classes[k]) for k in shown]
    slanted = max(map(len, names)) * len(names) > 36 and max(map(len, names)) > 2
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(shown, names, **slant)
    axes.set_yticks(shown, names)
    axes.tick_params(length=0)
    points = min(16, 85 * side / size / max(len(str(counts.max())), 3))
    for row, column in np.argwhere((counts > 0) | (size <= 5)) if size <= MOST_NAMED else ():
        colour = "white" if shares[row, column] > 0.55 else "black"
        count = counts[row, column]
        axes.text(column, row, count, ha="center", va="center", color=colour, size=points)
    axes.set(xlabel="predicted class", ylabel="true class")
    score = f"{counts.trace():,} of {counts.sum():,} right ({counts.trace() / counts.sum():.1%})"
    axes.set_title(f"{label(title, 44)}\n{score}".strip(), size=14)
    return figure


def plot_roc(labels: Array, probabilities: Array, classes: Array) -> Figure:
    """Each of the commonest classes against the rest; with two classes, the second."""
    from sklearn.metrics import auc, roc_curve

    figure, axes = _unit_square("ROC curve", "false positive rate", "true positive rate")
    counts = np.bincount(labels[labels >= 0], minlength=len(classes))
    lines, names = [], []
    for k in [1] if len(classes) == 2 else np.argsort(-counts, kind="stable")[:MOST_CURVES]:
        if 0 < counts[k] < len(labels):
            false, true, _ = roc_curve(labels == k, probabilities[:, k])
            lines += axes.plot(false, true, lw=2)
            names.append(f" {label(classes[k])} (area {auc(false, true):.3f})")
    if lines:
        axes.legend(lines, names, frameon=False, loc="lower right")
    return figure


def plot_calibration(labels: Array, probabilities: Array, classes: Array) -> Figure:
    """How often a prediction comes true, against its probability. Honest ones follow the line."""
    from sklearn.calibration import calibration_curve

    if len(classes) == 2:
        what, happened, claimed = f"'{label(classes[1])}'", labels == 1, probabilities[:, 1]
    else:
        what, happened = "the predicted class", labels == probabilities.argmax(1)
        claimed = probabilities.max(1)
    figure, axes = _unit_square(
        "Calibration", f"probability given to {what}", "share that came true"
    )
    bins = int(np.clip(len(labels) // 20, 2, 10))
    true, mean = calibration_curve(happened, claimed, n_bins=bins, strategy="quantile")
    axes.plot(mean, true, "o-", lw=2)
    return figure


def plot_importance(rises: Mapping[str, float]) -> Figure:
    names = list(rises)[:MOST_NAMED]
    figure, axes = new_figure(8, 1.4 + 0.28 * len(names))
    axes.barh(range(len(names)), [rises[name] for name in names])
    axes.set_yticks(range(len(names)), map(label, names))
    axes.invert_yaxis()
    axes.set_xlabel("rise in log loss when the column is shuffled")
    axes.set_title("Permutation importance", size=14)
    return figure


def _unit_square(title: str, across: str, up: str) -> tuple[Figure, Any]:
    figure, axes = new_figure(5.6, 5.4)
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.set(xlabel=across, ylabel=up, aspect="equal")
    axes.set_title(title, size=14)
    return figure, axes
