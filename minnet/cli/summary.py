"""Results in a few readable lines."""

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


def describe_scores(scores: dict[str, Any], rows: str, baseline: dict[str, Any] | None) -> str:
    from minnet.data.targets.metrics import breakdown
    from minnet.runs.account import count

    lines = [f"On {count(scores['rows'], rows)}: {quote(scores)}"]
    if baseline:
        lines.append(f"Always guessing gives: {quote(baseline)}")
    return "\n".join([*lines, table(breakdown(scores), most=MOST_ROWS)]).rstrip()


def describe_run(metrics: dict[str, Any]) -> str:
    from minnet.runs.account import as_sentence, describe_refit, describe_training

    rows = "test row" if metrics["test"] else "training row"
    lines = [
        *describe_training(metrics),
        "",
        describe_scores(metrics["test"] or metrics["train"], rows, metrics.get("baseline")),
        "",
        *map(as_sentence, metrics.get("doubts", ())),
        *metrics.get("advice", ()),
        *describe_refit(metrics),
        f"Saved in {metrics['run']}",
    ]
    return "\n".join(lines)
