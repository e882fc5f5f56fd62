"""The `sweep` section of a config, which `minnet sweep` and `minnet cv` read."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, PositiveInt, Tag, model_validator

from minnet.config.section import Section, SettingError
from minnet.data.targets.metrics import METRICS

MetricName: Any = Literal[
    tuple(name for name in METRICS if name != "coverage")
]  # More is no better.


class Range(Section):
    low: float
    """The least value to draw."""
    high: float
    """The greatest value to draw."""
    log: bool = False
    """Whether to draw evenly over orders of magnitude, as suits a learning rate."""
    integer: bool = False
    """Whether to draw whole numbers."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not 0 <= self.low < self.high:
            raise SettingError("low", "it must be 0 or more, and below high")
        if self.log and not self.low:
            raise SettingError("low", "with log: true, it must be above 0")
        if self.integer and (self.low % 1 or self.high % 1):
            raise SettingError("integer", "low and high must be whole numbers too")
        return self


# With the choice made first, a bad range is reported as one. Messages leave out bracketed tags.
ListOrRange = Annotated[
    Annotated[list[Any], Tag("[list]")] | Annotated[Range, Tag("[range]")],
    Discriminator(lambda given: "[list]" if isinstance(given, list) else "[range]"),
]


def _dotted(given: Any) -> Any:
    """`training: {epochs: [...]}`, which is also what --set makes, is `training.epochs: [...]`."""
    if not isinstance(given, dict):
        return given
    flat: dict[str, Any] = {}
    for key, value in given.items():
        if value and isinstance(value, dict) and not value.keys() & Range.model_fields:
            flat |= {f"{key}.{inner}": values for inner, values in _dotted(value).items()}
        elif value and isinstance(value, list | dict | Range):
            flat[key] = value
        else:
            raise SettingError(key, "expected a list of the values to try, such as [0.01, 0.1]")
    return flat


class Sweep(Section):
    grid: Annotated[dict[str, list[Any]], BeforeValidator(_dotted)] = Field(default={})
    """Dotted config keys, each with a list of values. Every combination is a trial."""
    random: Annotated[dict[str, ListOrRange], BeforeValidator(_dotted)] = Field(default={})
    """Dotted config keys, each with a list or a range to draw from."""
    draws: PositiveInt = 20
    """How many times the `random` keys are drawn. Each draw is tried at every point of the grid."""
    folds: Annotated[int, Field(ge=2, le=1000)] = 5
    """Into how many folds the training rows are dealt."""
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    """How many times they are dealt anew. More repeats tell smaller differences from noise."""
    metric: MetricName | None = None
    """What ranks the trials: by default accuracy, rmse for amounts, and log_loss for flags."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if both := sorted(self.grid.keys() & self.random.keys()):
            raise SettingError("random", f"{both[0]} is in the grid too; keep one")
        return self
