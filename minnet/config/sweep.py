"""The `sweep` section of a config."""

from typing import Any

from minnet.config.section import Section


class Sweep(Section):
    grid: dict[str, list[Any]] = {}
    """Dotted config keys, each with the values to try."""
