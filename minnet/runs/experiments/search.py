"""The settings that a sweep tries."""

import itertools
import json
import math
from typing import Any

import numpy as np

from minnet import limits
from minnet.config.sweep import Range, Sweep
from minnet.errors import InputError

Changes = dict[str, Any]  # by dotted key


def list_settings(sweep: Sweep, seed: int) -> list[Changes]:
    """Every point of the grid with every random draw, and none twice."""
    if not sweep.grid and not sweep.random:
        raise InputError(
            "there is nothing to sweep; add a section such as "
            "sweep: {grid: {training.learning_rate: [0.01, 0.1]}}"
        )
    count = sweep.draws if sweep.random else 1
    limits.check(count * math.prod(map(len, sweep.grid.values())), limits.SWEEP_TRIALS, "trials")
    rng = np.random.default_rng([seed, 8])
    draws = [{key: _draw(among, rng) for key, among in sweep.random.items()} for _ in range(count)]
    points = itertools.product(*sweep.grid.values())
    trials = (dict(zip(sweep.grid, point, strict=True)) | d for point in points for d in draws)
    return list({repr(settings): settings for settings in trials}.values())


def _draw(among: list[Any] | Range, rng: np.random.Generator) -> Any:
    if isinstance(among, list):
        return among[rng.integers(len(among))]
    ends = among.low, among.high + among.integer
    value = math.exp(rng.uniform(*np.log(ends))) if among.log else rng.uniform(*ends)
    if among.integer:
        return int(value)
    # Enough decimals to cut the range into hundreds of steps; more would only clutter the table.
    step = min(among.high - among.low, value if among.log else math.inf)
    return min(max(round(value, 2 - math.floor(math.log10(step))), among.low), among.high)


def spell(value: Any) -> str:
    """A setting's value, much as it is typed in YAML."""
    return (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace('"', "")
    )
