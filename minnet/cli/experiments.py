"""Commands that weigh many fits against each other: cv, sweep and compare."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from minnet.cli import options
from minnet.cli.summary import MOST_ROWS, quote
from minnet.cli.terminal import progress_bar, say, say_json, table

SHARED = (
    options.source_argument,
    options.target_option,
    options.task_option,
    options.set_option,
    click.option("--folds", type=click.IntRange(2), metavar="K", help="Sets sweep.folds."),
    click.option("--repeats", type=click.IntRange(1), metavar="N", help="Sets sweep.repeats."),
    click.option("--jobs", type=click.IntRange(1), metavar="N", help="Cores to use; all if unset."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
    options.out_folder_option,
    options.resume_option,
    options.json_option,
)


def _experiment(function: Callable[..., None]) -> click.Command:
    for option in reversed(SHARED):
        function = option(function)
    return click.command()(function)


def _run(study: Callable[..., Any], kind: str, overrides: tuple[str, ...], **given: Any) -> Any:
    counts = [f"sweep.{key}={n}" for key in ("folds", "repeats") if (n := given.pop(key))]
    source, target, task = map(given.pop, ("source", "target", "task"))
    config, name = options.read_config(source, target, [*overrides, *counts], task)
    with progress_bar("Training") as progress:
        return study(config, name if kind in name else f"{name}-{kind}", progress=progress, **given)


@_experiment
def cv(as_json: bool, **given: Any) -> None:
    """Cross-validate a config: the mean and spread of each metric.

    CONFIG is a YAML file, the name of a shipped example, or a table with --target.
    """
    from minnet.data.targets.metrics import show
    from minnet.runs.experiments.studies import cross_validate

    results = _run(cross_validate, "cv", **given)
    if as_json:
        return say_json(results)
    lines = [
        (name, *(show(name, x, 4) for x in (m["mean"], m["std"], min(m["folds"]), max(m["folds"]))))
        for name, m in results["metrics"].items()
    ]
    say(f"On {results['folds']} folds of {results['rows']:,} training rows:")
    say(table([("metric", "mean", "std", "lowest", "highest"), *lines]))
    say(f"\nSaved in {results['run']}")


@_experiment
def sweep(as_json: bool, **given: Any) -> None:
    """Rank the settings in a config's sweep section, all on the same folds."""
    from minnet.data.targets.metrics import show
    from minnet.runs.experiments.search import spell
    from minnet.runs.experiments.studies import run_sweep

    results = _run(run_sweep, "sweep", **given)
    if as_json:
        return say_json(results)
    trials, metric, keys = results["trials"], results["metric"], list(results["best"]["settings"])
    lines = [("rank", *keys, metric, "std", "from the best", "verdict")]
    for place, trial in enumerate(trials, 1):
        figures = ["-", "-", ""]
        if trial["score"] is not None:
            gap = (
                f"{show(metric, trial['difference'], 4, '+')} ± {show(metric, trial['margin'], 4)}"
            )
            figures = [
                show(metric, x, 4) for x in (trial["score"], trial["metrics"][metric]["std"])
            ]
            figures.append(gap if place > 1 else "")
        values = map(spell, trial["settings"].values())
        lines.append((str(place), *values, *figures, trial["verdict"]))
    count = "1 trial" if len(trials) == 1 else f"{len(trials):,} trials"
    say(f"{count} on {results['folds']} folds of {results['rows']:,} training rows:")
    say(table(lines, left=1 + len(keys), most=MOST_ROWS))
    say("± is a 95% interval, paired by fold. In a tie, the difference could be chance.\n")
    if diverged := [trial["error"] for trial in trials if "error" in trial]:
        say(f"{len(diverged):,} of {count} diverged. In the first, {diverged[0]}.")
    if "seed" in keys:
        say("best.yaml keeps the config's own seed, since another would change the test rows.")
    if test := results["test"]:
        say(f"The best, on {test['rows']:,} test rows: {quote(test)}")
    folder = Path(results["run"])
    say(f"Saved in {folder}. Train the best with: minnet train {folder / 'best.yaml'}")


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@options.out_folder_option
@options.json_option
def compare(runs: tuple[Path, ...], out: Path | None, as_json: bool) -> None:
    """Overlay finished runs' curves, and list the settings that differ."""
    from minnet.data.targets.metrics import headlines
    from minnet.runs.compare import compare_runs
    from minnet.runs.experiments.search import spell

    results = compare_runs(runs, out)
    if as_json:
        return say_json(results)
    found = results["runs"]
    lines = [["", *(run["run"] for run in found)]]
    for key in found[0]["settings"]:
        values = (run["settings"][key] for run in found)
        lines.append([key, *("-" if value is None else spell(value)[:60] for value in values)])
    lines.append(["epochs trained", *(run["epochs"] for run in found)])
    tests = [headlines(run["test"] or {}, 4) for run in found]
    for title in dict.fromkeys(title for test in tests for title in test):
        lines.append([f"test {title}", *(test.get(title, "-") for test in tests)])
    say(table(lines) + ("" if found[0]["settings"] else "\nNo setting differs."))
    say(f"\nThe curves are in {results['figure']}")


COMMANDS = [cv, sweep, compare]
