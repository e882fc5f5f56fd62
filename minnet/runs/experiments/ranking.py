"""From scores on folds to means, spreads, and differences that allow for chance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from minnet.data.splits import Split
from minnet.data.targets.metrics import METRICS, loss_among
from minnet.runs.experiments.folds import Outcome
from minnet.runs.experiments.search import Changes

CONFIDENCE = 0.95


def summarise(outcomes: Sequence[Outcome]) -> dict[str, dict[str, Any]]:
    """Each metric that is defined on every fold: its mean, standard deviation and values."""
    columns = {name: [each["scores"][name] for each in outcomes] for name in outcomes[0]["scores"]}
    return {
        name: {
            "mean": float(np.mean(scores)),
            "std": float(np.std(scores, ddof=1)),
            "folds": scores,
        }
        for name, scores in columns.items()
        if None not in scores
    }


def margin(differences: np.ndarray, splits: Sequence[Split]) -> float:
    """Half the width of the interval round a mean of paired differences.

    Folds share most of their training rows, so their scores are not independent. Nadeau and
    Bengio's corrected t-test allows for that: the variance of the mean is s² (1/n + held/kept).
    """
    kept, held = (sum(map(len, side)) for side in zip(*splits, strict=True))
    variance = differences.var(ddof=1) * (1 / len(differences) + held / kept)
    return float(stdtrit(len(differences) - 1, (1 + CONFIDENCE) / 2) * np.sqrt(variance))


def rank(
    settings: list[Changes], outcomes: list[list[Outcome]], metric: str, splits: Sequence[Split]
) -> list[dict[str, Any]]:
    """The trials, best first. One that diverged on any fold has no score, and comes last."""
    scored: list[dict[str, Any]] = []
    diverged = []
    for number, folds in enumerate(outcomes):
        trial: dict[str, Any] = {"trial": number + 1, "settings": settings[number]}
        if errors := [each["error"] for each in folds if "error" in each]:
            diverged.append(trial | {"score": None, "verdict": "diverged", "error": errors[0]})
        else:
            metrics = summarise(folds)
            scored.append(trial | {"score": metrics[metric]["mean"], "metrics": metrics})

    # Accuracies often tie, but for rounding error, and the loss then decides.
    def badness(trial: dict[str, Any]) -> tuple[float, float]:
        score = trial["score"] if METRICS[metric].is_loss else -trial["score"]
        return float(f"{score:.12g}"), trial["metrics"][loss_among(trial["metrics"])]["mean"]

    scored.sort(key=badness)
    for trial in scored:
        differences = np.subtract(*(t["metrics"][metric]["folds"] for t in (trial, scored[0])))
        mean, width = float(differences.mean()), margin(differences, splits)
        mean = 0.0 if abs(mean) <= 1e-12 * abs(scored[0]["score"]) else mean
        verdict = "best" if trial is scored[0] else "tie" if abs(mean) <= width else "worse"
        trial |= {"difference": mean, "margin": width, "verdict": verdict}
    return scored + diverged
