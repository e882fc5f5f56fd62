"""Fills in the settings that a config leaves open."""

from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from minnet.config import Config, with_settings
from minnet.config.loading import without_idle
from minnet.config.schema import part_defaults
from minnet.data.dataset import Dataset
from minnet.data.targets import Target
from minnet.errors import InputError
from minnet.training.settings import DECLARED, Settings

# With `hidden` given: one network, trained as a textbook would.
PLAIN: dict[str, Any] = {
    **{f"training.{name}": getattr(Settings, name) for name in DECLARED},
    "data.validation": 0.1,
    "model.members": 1,
    "model.pilots": 0,
    "model.scaling": "standard",
    "model.bins": 0,
    "model.components": False,
    "model.input_scale": False,
    "model.input_l1": 0.0,
    "training.optimizer": "adam",
    "training.schedule": "constant",
    "training.epochs": 200,
    "training.patience": 30,
}
# Inline data is used exactly as typed.
INLINE = {
    "data.validation": 0.0,
    "model.scaling": "none",
    "model.bins": 0,
    "model.components": False,
}


class Size(NamedTuple):
    """All that the defaults depend on."""

    rows: int
    numbers: int
    target: Target

    @classmethod
    def of(cls, data: Dataset) -> "Size":
        return cls(
            len(data), data.table.numbers.shape[1] + 7 * data.table.dates.shape[1], data.target
        )


def tuned(config: Config, size: Size) -> dict[str, Any]:
    """With no `hidden`: the recipe of docs/defaults.md, sized to the table."""
    rows, numbers, target = size
    if rows < 8000:
        widths, bins, epochs = (64, 128), 16, np.clip(100_000 / rows, 28, 100)
    else:
        widths, bins, epochs = (256, 256), 64, np.clip(1_200_000 / rows, 4, 30 + rows / 500)
    l1, members, pilots = min(8e-4, 5 / rows), 6, 2
    smoothing = 0.05 if target.task == "classification" else 0.0
    if target.task == "regression":  # Amounts have finer detail to learn than classes do.
        l1, members = l1 / 5, 10
        if rows < 8000:
            bins, epochs = 32, np.clip(150_000 / rows, 42, 150)
        if rows < 1500:  # Intervals need more held-out rows than two splits of these give.
            members, pilots = 14, 4
    bins = max(min(bins, 7 * bins // max(numbers, 1)), 4) if numbers <= 100 else 0
    boost = config.model.effort**0.5
    is_watched = config.model.pilots != 0 or config.training.patience
    settings = PLAIN | {
        "data.validation": 0.2 if is_watched else 0.0,
        "model.hidden": [{"units": units} for units in widths],
        "model.output.init": "zeros",
        "model.members": min(max(round(members * boost), 1), 100),
        "model.pilots": pilots,
        "model.scaling": "robust",
        "model.bins": bins,
        "model.components": True,
        "model.input_scale": True,
        "model.input_l1": float(f"{l1:.2g}"),
        "training.optimizer": "adamw",
        "training.label_smoothing": smoothing,
        "training.schedule": "warmup_cosine",
        "training.batch_size": 16 * int(np.clip(round(rows**0.5 / 10), 4, 64)),
        "training.epochs": max(round(epochs * boost), 1),
        "training.patience": 0,
    }
    if config.training.optimizer in (None, "adamw"):
        rate = round(float(np.clip(rows / 150_000, 0.012, 0.02)) * (128 / widths[1]) ** 0.5, 3)
        settings["training.learning_rate"] = rate
        settings |= {"training.beta2": 0.95, "training.weight_decay": 0.07}
    return settings


def fill_in(config: Config, size: Size) -> Config:
    config = without_idle(config)
    defaults: dict[str, Any] = tuned(config, size) if config.model.hidden is None else dict(PLAIN)
    if config.data.x:
        defaults |= INLINE

    def chosen(key: str) -> Any:
        given = attrgetter(key)(config)
        return defaults[key] if given is None else given

    if not chosen("data.validation"):
        defaults |= {"training.patience": 0, "model.pilots": 0}
    for part in (chosen("training.optimizer"), chosen("training.schedule")):
        defaults = {
            f"training.{key}": value for key, value in part_defaults(part).items()
        } | defaults
    defaults |= _output(config, size.target) | {"data.task": size.target.task}
    if size.target.task == "regression" and config.training.label_smoothing:
        raise InputError("training.label_smoothing is for classes and flags, not for amounts")
    unset = {key: value for key, value in defaults.items() if attrgetter(key)(config) is None}
    filled = with_settings(config, unset)
    hidden = enumerate(filled.model.hidden or ())
    return with_settings(
        filled, {f"model.hidden.{i}.activator": layer.activator or "relu" for i, layer in hidden}
    )


def _output(config: Config, target: Target) -> dict[str, Any]:
    output = config.model.output
    units, usual = target.output_layer(output.units, output.activator)
    if (output.units, output.activator) == (1, "softmax"):
        raise InputError("model.output: one softmax unit always outputs 1; use activator: sigmoid")
    if output.units not in (None, units):
        raise InputError(
            f"model.output.units is {output.units}, but the target needs {units} for this output "
            f"layer: set it to {units}, or leave it out"
        )
    gives_probabilities = (output.activator or usual) in ("sigmoid", "softmax")
    loss = "cross_entropy" if gives_probabilities else "squared_error"
    return {"model.output.units": units, "model.output.activator": usual, "model.loss": loss}
