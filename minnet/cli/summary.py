"""Results in a few readable lines."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from minnet.cli.terminal import table

if TYPE_CHECKING:
    from minnet.data.dataset import Dataset

MOST_ROWS = 30


def describe_reading(data: "Dataset") -> str:
    """How the rows were read, and what was left out."""
    counts = {kind: len(data.table.names(kind)) for kind in ("number", "category", "date", "text")}
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    ignored = [f"{c.name} ({c.reason})" for c in data.table.columns if c.kind == "ignored"]
    more = f" and {len(ignored) - 10} more" if len(ignored) > 10 else ""
    text = f"Data: {'; '.join(data.notes)}\n{describe_task(data)}\nColumns: {kinds}"
    return f"{text}\nIgnored: {', '.join(ignored[:10])}{more}" if ignored else text


def describe_task(data: "Dataset") -> str:
    return f"Task: {data.target.task}, to predict {data.target.summary()}"


def quote(scores: dict[str, Any]) -> str:
    from minnet.data.targets.metrics import headlines

    return ", ".join(f"{title} {value}" for title, value in headlines(scores).items())


def describe_scores(scores: dict[str, Any], rows: str) -> str:
    from minnet.data.targets.metrics import breakdown

    listed = table(breakdown(scores), most=MOST_ROWS)
    return f"On {scores['rows']:,} {rows}: {quote(scores)}\n{listed}".rstrip()


def describe_run(metrics: dict[str, Any]) -> str:
    networks = "1 network" if metrics["networks"] == 1 else f"{metrics['networks']} networks"
    who = "Stopped" if metrics["networks"] == 1 else "The last stopped"
    stop = f"{who} after {metrics['epochs']:,} epochs: {metrics['stopped']}."
    if metrics["best_epoch"]:
        stop += f" Kept the weights of epoch {metrics['best_epoch']:,}."
    elif metrics["networks"] > 1:
        counts = Counter(metrics["member_epochs"]).most_common()
        lengths = ", ".join(
            f"{count} for {epochs:,} epoch{'s' * (epochs > 1)}" for epochs, count in counts
        )
        stop = f"Each ran to the end of its schedule: {lengths}."
    rows = "test rows" if metrics["test"] else "training rows"
    lines = [
        f"Trained {networks} in {metrics['seconds']:.2f} s on the {metrics['engine']} engine.",
        stop,
        "",
        describe_scores(metrics["test"] or metrics["train"], rows),
        "",
        *metrics.get("advice", ()),
        f"Saved in {metrics['run']}",
    ]
    return "\n".join(lines)
