"""Arguments that several commands take."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from minnet.errors import InputError

if TYPE_CHECKING:
    from minnet.config import Config

source_argument = click.argument("source", metavar="CONFIG", type=click.Path(readable=False))
target_option = click.option(
    "--target", multiple=True, metavar="COLUMN", help="The column to predict. It may repeat."
)
task_option = click.option(
    "--task",
    type=click.Choice(["classification", "regression", "multilabel"], case_sensitive=False),
    help="What the target holds; guessed if unset.",
)
level_option = click.option(
    "--level", type=float, metavar="P", help="The share of true amounts between low and high; 0.9."
)
set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override a config setting."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
resume_option = click.option("--resume", is_flag=True, help="Finish an interrupted run.")
out_folder_option = click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="A new folder for the results."
)


def read_config(
    source: str, target: Sequence[str] = (), overrides: Sequence[str] = (), task: str | None = None
) -> tuple["Config", str]:
    """The config that a YAML file, an example's name or a table stands for, and a short name."""
    from minnet.config import load_config
    from minnet.config.shipped import example_path

    path = Path(source)
    config = path if path.suffix.lower() in (".yaml", ".yml", ".json") else None
    if config is None and not path.is_file():
        config = example_path(source)
    if config is None and path.is_dir():
        raise InputError(f"{source} is a folder; give a config or a table")
    given = {
        "data.source": None if config else source,
        "data.target": one_or_list(target),
        "data.task": task,
    }
    name = "".join(c if c.isalnum() or c in "-_" else "_" for c in path.name.split(".")[0][:60])
    settings = {key: value for key, value in given.items() if value is not None}
    return load_config(config, overrides, settings), name or "run"


def one_or_list(names: Sequence[str]) -> str | list[str] | None:
    return names[0] if len(names) == 1 else list(names) or None
