"""The sentences about a run that the terminal and the report share."""

from collections import Counter
from collections.abc import Mapping
from typing import Any


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_training(metrics: Mapping[str, Any]) -> list[str]:
    networks = count(metrics["networks"], "network")
    who = "Stopped" if metrics["networks"] == 1 else "The last stopped"
    stop = f"{who} after {count(metrics['epochs'], 'epoch')}: {metrics['stopped']}."
    if metrics["best_epoch"]:
        stop += f" Kept the weights of epoch {metrics['best_epoch']:,}."
    elif metrics["networks"] > 1:
        lengths = Counter(metrics["member_epochs"]).most_common()
        listed = ", ".join(f"{many} for {count(epochs, 'epoch')}" for epochs, many in lengths)
        stop = f"Each ran to the end of its schedule: {listed}."
    took = f"Trained {networks} in {metrics['seconds']:.2f} s on the {metrics['engine']} engine."
    return [took, stop]


def describe_refit(metrics: Mapping[str, Any]) -> list[str]:
    if not metrics.get("refit"):
        return []
    return [
        f"The saved model was then trained anew on all {metrics['refit']['rows']:,} rows. The "
        "scores and figures are those of the first, which never saw the test rows."
    ]


def as_sentence(warning: str) -> str:
    starts_with_key = "." in warning.partition(" ")[0]
    return f"{warning}." if starts_with_key else f"{warning[:1].upper()}{warning[1:]}."
