"""The figures that show how well a model predicts. A target names those that suit it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from minnet.runs.columns import measure
from minnet.runs.report.amounts import plot_predicted, plot_residuals
from minnet.runs.report.canvas import label, new_figure, save
from minnet.runs.report.scored import Scored

MOST_NAMED = 30  # classes or columns; more would not be legible
MOST_CURVES = 8


def draw(scored: Scored, names: Iterable[str], folder: Path) -> None:
    for name in names:
        save(FIGURES[name](scored), folder / f"{name}.png")


def plot_confusion(scored: Scored) -> Figure:
    """Counts of rows by true and predicted class, shaded by their share of the true class."""
    counts, classes = np.array(scored.scores["confusion"]), list(scored.scores["classes"])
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
    axes.set_title(f"{label(scored.title, 44)}\n{score}".strip(), size=14)
    return figure


def plot_roc(scored: Scored) -> Figure:
    """Each of the commonest classes against the rest; with two classes, the second."""
    from sklearn.metrics import auc, roc_curve

    probabilities, labels, classes = scored.predictions, scored.y, list(scored.scores["classes"])
    figure, axes = _unit_square("ROC curve", "false positive rate", "true positive rate")
    counts = np.bincount(labels[labels >= 0], minlength=probabilities.shape[1])
    lines, names = [], []
    for k in [1] if len(counts) == 2 else np.argsort(-counts, kind="stable")[:MOST_CURVES]:
        if 0 < counts[k] < len(labels):
            false, true, _ = roc_curve(labels == k, probabilities[:, k])
            lines += axes.plot(false, true, lw=2)
            names.append(f" {label(classes[k])} (area {auc(false, true):.3f})")
    if lines:
        axes.legend(lines, names, frameon=False, loc="lower right")
    return figure


def plot_calibration(scored: Scored) -> Figure:
    """How often a prediction comes true, against its probability. Honest ones follow the line."""
    from sklearn.calibration import calibration_curve

    probabilities, labels, classes = scored.predictions, scored.y, list(scored.scores["classes"])
    if probabilities.shape[1] == 2:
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


def plot_cutoffs(scored: Scored) -> Figure:
    figure, axes = new_figure(7, 4.5)
    found = scored.scores["cutoffs"]
    for name in ("precision", "recall", "flagged"):
        values = np.array([each[name] for each in found], float)
        axes.plot([each["threshold"] for each in found], values, "o-", lw=2, ms=4, label=name)
    axes.set(
        xlabel=f"threshold for '{label(scored.scores['positive'])}'", xlim=(0, 1), ylim=(0, 1.02)
    )
    axes.set_title("What each cut-off gives", size=14)
    axes.legend(frameon=False)
    return figure


def plot_flags(scored: Scored) -> Figure:
    """Precision and recall, for the flags that most rows have."""
    flags = scored.scores["flags"]
    names = sorted(flags, key=lambda name: -flags[name]["rows"])[:MOST_NAMED]
    figure, axes = new_figure(7, 2 + 0.42 * len(names))
    for shift, kind in ((-0.2, "precision"), (0.2, "recall")):
        values = [flags[name][kind] for name in names]
        bars = axes.barh(np.arange(len(names)) + shift, [v or 0 for v in values], 0.38, label=kind)
        axes.bar_label(bars, ["-" if v is None else f"{v:.2f}" for v in values], padding=3, size=9)
    axes.set_yticks(range(len(names)), [f"{label(n)} ({flags[n]['rows']:,})" for n in names])
    axes.set(xlim=(0, 1.08), ylim=(len(names) - 0.4, -0.6), ylabel="flag (rows that have it)")
    axes.grid(False, axis="y")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    axes.set_title(label(scored.title, 44), size=14)
    return figure


def plot_importance(scored: Scored) -> Figure:
    rises = scored.scores["importance"]
    names = list(rises)[:MOST_NAMED]
    figure, axes = new_figure(8, 1.4 + 0.28 * len(names))
    axes.barh(range(len(names)), [rises[name] for name in names])
    axes.set_yticks(range(len(names)), map(label, names))
    axes.invert_yaxis()
    axes.set_xlabel(f"{measure(scored.target)[1]} when the column is shuffled")
    axes.set_title("Permutation importance", size=14)
    return figure


def _unit_square(title: str, across: str, up: str) -> tuple[Figure, Any]:
    figure, axes = new_figure(5.6, 5.4)
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.set(xlabel=across, ylabel=up, aspect="equal")
    axes.set_title(title, size=14)
    return figure, axes


FIGURES = {
    "confusion": plot_confusion,
    "roc": plot_roc,
    "calibration": plot_calibration,
    "cutoffs": plot_cutoffs,
    "predicted": plot_predicted,
    "residuals": plot_residuals,
    "flags": plot_flags,
    "importance": plot_importance,
}
