"""What a score is worth: beside always guessing, and given how few rows it rests on."""

from typing import Any

import numpy as np

from minnet.data.targets.metrics import METRICS, loss_among, show
from minnet.runs.report.scored import Scored

FEWEST_ROWS = 10
RESAMPLES, MOST_CELLS = 60, 10_000
Z = 1.96


def judge(scored: Scored, seen: np.ndarray, is_held_out: bool = True) -> dict[str, Any]:
    """The `baseline` scores, each score's 95% `margin`, and `warnings`.

    `seen` holds the true values that a guess may go by: those of the training rows.
    """
    target, scores, y = scored.target, scored.scores, scored.y
    guesser, guess = target.guess(seen)
    guesses = np.broadcast_to(guess, (len(y), len(guess)))
    baseline = guesser.score_pieces(np.array_split(guesses, guesses.size // 1_000_000 + 1), y)
    baseline["rows"] = scores["rows"]
    if scores["rows"] < FEWEST_ROWS:
        few = ["there are too few scored rows to tell how good the model is"]
        return {"baseline": baseline, "margins": {}, "warnings": few if is_held_out else []}

    # A resample may be smaller than the whole, whose error is then less by a known factor.
    rng, loss = np.random.default_rng(0), loss_among(target.metrics)
    size = min(len(y), max(MOST_CELLS // target.width, 200))
    resampled, gains = [], []
    for _ in range(RESAMPLES if target.width <= 100 else RESAMPLES // 4):
        rows = rng.integers(len(y), size=size)
        resampled.append(target.score(scored.predictions[rows], y[rows]))
        gains.append(guesser.score(guesses[rows], y[rows])[loss] - resampled[-1][loss])
    factor, margins = Z * np.sqrt(size / scores["rows"]), {}
    for name in target.metrics:
        values = [each[name] for each in resampled if each.get(name) is not None]
        if scores.get(name) is not None and len(values) > 1:
            margins[name] = float(factor * np.std(values, ddof=1))
            if not METRICS[name].is_loss and scores[name] in (0, 1):
                margins[name] = 3 / scores["rows"]  # No miss in n rows allows up to 3 in n.
    warnings = _doubts(scores, baseline, margins, loss, float(factor * np.std(gains, ddof=1)))
    return {"baseline": baseline, "margins": margins, "warnings": warnings}


def _doubts(
    scores: dict[str, Any],
    baseline: dict[str, Any],
    margins: dict[str, float],
    loss: str,
    margin_of_gain: float,
) -> list[str]:
    gain, found = baseline[loss] - scores[loss], []
    ours, theirs = (show(loss, each[loss]) for each in (scores, baseline))
    both = f"its {METRICS[loss].title} is {ours}, against {theirs}"
    ranks_well = (scores.get("roc_auc") or 0) - 2 * margins.get("roc_auc", 0) > 0.6
    if sum(each["rows"] > 0 for each in scores.get("classes", {}).values()) == 1:
        found.append("these rows all have one class, so the scores tell little")
    elif gain <= 0 and ranks_well:
        found.append(
            f"the model ranks rows usefully, but its probabilities are off: {both} for always "
            "guessing; class weights or a changed base rate do that"
        )
    elif gain <= max(margin_of_gain, 0.002 * baseline[loss]):
        chance = ", which could be chance on so few rows" if gain > 0 else ""
        found.append(f"the model is no better than always guessing: {both}{chance}")
    elif scores.get("threshold") == 0.5 and _seldom_says_yes(scores, baseline):
        found.append(
            f"the model ranks rows usefully, but is right no more often than never saying "
            f"{scores['positive']!r} would be; choose a lower cut-off with --threshold"
        )
    if "coverage" in margins and scores["coverage"] + margins["coverage"] < 0.85:
        found.append(
            f"only {scores['coverage']:.0%} of these rows are inside their 90% interval, so they "
            "are unlike the rows that set its width"
        )
    return found


def _seldom_says_yes(scores: dict[str, Any], baseline: dict[str, Any]) -> bool:
    recall = scores["classes"][scores["positive"]]["recall"] or 0
    return scores["accuracy"] <= baseline["accuracy"] and recall < 0.5
