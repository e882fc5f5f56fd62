"""Fills in the settings that a config leaves open."""

from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from minnet.config import Config, with_settings
from minnet.config.loading import without_idle
from minnet.config.schema import part_defaults
from minnet.data.dataset import Dataset
from minnet.data.encoding.blocks import OneHot
from minnet.data.encoding.encoder import MOST_SLOTS
from minnet.data.targets import Target
from minnet.errors import InputError, warn
from minnet.training.settings import DECLARED, Settings

LARGE, HUGE = 12_000, 50_000  # rows: from these, work follows gain; and rows are lists of pairs
RARE = 0.2  # a class with under a tenth of the rows
MOST_WORK = 3_000_000  # rows that one network visits, or else three epochs
HELD_OUT_CELLS = 2_000_000  # rows times classes

# With `hidden` given: one network, trained as a textbook would.
PLAIN: dict[str, Any] = {
    **{f"training.{name}": getattr(Settings, name) for name in DECLARED},
    "data.validation": 0.1,
    "model.members": 1,
    "model.pilots": 0,
    "model.epoch_gain": 0.0,
    "model.member_gain": 0.0,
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
    values: int = 0  # of all categories together, that deserve an input
    lists: str = ""  # what there is, if anything, that only an Embedding can read
    balance: float = 1.0  # for two classes: the rarer one's rows, over half of all rows

    @classmethod
    def of(cls, data: Dataset) -> "Size":
        table, texts = data.table, data.table.names("text")
        numbers = table.numbers.shape[1] + 7 * table.dates.shape[1]
        values = sum(OneHot.wanted_width(table.texts[name]) for name in table.names("category"))
        lists = (
            "a sparse matrix"
            if table.sparse is not None
            else next((f"the text column {name!r}" for name in texts), "")
        )
        sizes = np.bincount(data.strata)
        are_two = len(sizes) == 2 and data.target.task != "regression"
        balance = 2 * sizes.min() / len(data) if are_two else 1.0
        return cls(len(data), numbers, data.target, values, lists, float(balance))


def wants_embedding(config: Config, size: Size) -> bool:
    """Whether rows are better listed as pairs than spelled out."""
    model = config.model
    if size.lists and model.embedding is False:
        raise InputError(f"{size.lists} needs model.embedding; remove that setting")
    if size.lists or model.embedding is not None:
        return bool(size.lists or model.embedding)
    if (
        model.input_scale
        or model.components
        or any(layer.weights for layer in model.layers().values())
    ):
        return False
    cells = size.rows * size.values
    if model.hidden is not None:
        return size.values > MOST_SLOTS or cells > 50_000_000
    is_huge = size.rows >= HUGE and size.numbers <= 100
    return is_huge or size.values > MOST_SLOTS or cells > 8_000_000


def tuned(config: Config, size: Size) -> dict[str, Any]:
    """With no `hidden`: the recipe of docs/defaults.md, sized to the table."""
    is_watched = config.model.pilots != 0 or config.training.patience
    settings: dict[str, Any] = PLAIN | {
        "data.validation": 0.2,
        "model.output.init": "zeros",
        "model.members": 6,
        "model.pilots": 2,
        "model.scaling": "robust",
        "training.optimizer": "adamw",
        "training.beta2": 0.95,
        "training.weight_decay": 0.07,
        "training.schedule": "warmup_cosine",
        "training.patience": 0,
    }
    settings |= _for_pairs(size) if wants_embedding(config, size) else _for_dense(size)
    if size.balance < RARE:
        settings |= _for_rare(size, settings)
    effort = config.model.effort
    if size.rows >= LARGE:
        settings |= _for_large(config, size)
    else:
        settings["training.epochs"] *= effort**0.5
    settings["training.epochs"] = max(round(settings["training.epochs"]), 1)
    settings["model.members"] = min(max(round(settings["model.members"] * effort**0.5), 1), 100)
    if not is_watched:
        settings["data.validation"] = 0.0
    if config.training.optimizer not in (None, "adamw"):
        for key in ("learning_rate", "beta2", "weight_decay"):
            del settings[f"training.{key}"]
    return settings


def _for_dense(size: Size) -> dict[str, Any]:
    rows, numbers = size.rows, size.numbers
    bins, epochs, l1, more = 16, np.clip(100_000 / rows, 28, 100), min(8e-4, 5 / rows), {}
    if size.target.task == "regression":  # Amounts have finer detail to learn than classes do.
        bins, epochs, l1 = 32, np.clip(100_000 / rows, 28, 150), l1 / 5
        # Intervals need more held-out rows than two splits of a small table give.
        more = {"model.members": 12, "model.pilots": 4} if rows < 1500 else {"model.members": 8}
    bins = 48 if rows >= LARGE else bins
    # Smoothing gives every row a chance of each class, which must not swamp a rare one's own.
    smoothing = float(f"{0.05 * size.balance:.1g}") if size.target.task == "classification" else 0.0
    return more | {
        "model.hidden": [{"units": 64 if numbers <= 200 or rows < LARGE else 128}, {"units": 128}],
        "model.bins": max(min(bins, 7 * bins // max(numbers, 1)), 4) if numbers <= 100 else 0,
        "model.components": True,
        "model.input_scale": True,
        "model.input_l1": float(f"{l1:.2g}"),
        "training.learning_rate": round(float(np.clip(rows / 150_000, 0.012, 0.02)), 3),
        "training.label_smoothing": smoothing,
        "training.batch_size": 16 * int(np.clip(round(rows**0.5 / 10), 4, 64)),
        "training.epochs": epochs,
    }


def _for_pairs(size: Size) -> dict[str, Any]:
    rows = size.rows
    # Each word or value has a row of weights, so many of them get short rows.
    units = 32 if size.lists or size.values > 30_000 else 64
    return {
        "model.hidden": [{"units": units}, {"units": 64}],
        "model.bins": 0 if size.numbers > 100 else 16 if rows < LARGE else 48,
        "training.learning_rate": 0.01,
        "training.beta2": 0.999 if size.lists else 0.95,
        "training.batch_size": int(2 ** np.clip(round(np.log2(rows**0.5 / 2)), 5, 9)),
        "training.epochs": np.clip(
            (40_000 if size.numbers or size.values else 15_000) / rows, 4, 60
        ),
    }


def _for_rare(size: Size, usual: dict[str, Any]) -> dict[str, Any]:
    """A rare class pulls weakly on the weights, so penalties must too, or risks are flattened."""
    keys = ("model.input_l1", "training.weight_decay")
    lighter = {key: float(f"{usual[key] * size.balance**0.5:.2g}") for key in keys}
    # Most batches have none of its rows, and Adam must remember the few that do.
    return lighter | ({"training.beta2": 0.999} if usual["model.input_scale"] else {})


def _for_large(config: Config, size: Size) -> dict[str, Any]:
    """The epochs and members are only limits, unless they were given."""
    model, effort = config.model, config.model.effort
    climbs = model.pilots != 0 and config.data.validation != 0
    first_rung = min(max(round(250_000 / size.rows / (4 if size.lists else 1)), 1), 8)
    epochs = min(9 * first_rung, max(MOST_WORK // size.rows, 3)) if climbs else 2 * first_rung
    most_held = min(15_000, HELD_OUT_CELLS // size.target.width)
    return {
        "data.validation": float(f"{min(0.1, most_held / size.rows):.2g}"),
        "model.pilots": 1,
        "model.members": 6 * min(effort, 1) ** 0.3,
        "model.epoch_gain": 0.04 / effort if climbs and not config.training.epochs else 0.0,
        "model.member_gain": 0.008 / effort if climbs and not model.members else 0.0,
        "training.epochs": epochs * min(effort, effort**0.5),
    }


def fill_in(config: Config, size: Size) -> Config:
    config = without_idle(config)
    defaults: dict[str, Any] = tuned(config, size) if config.model.hidden is None else dict(PLAIN)
    defaults["model.embedding"] = wants_embedding(config, size)
    if defaults["model.embedding"]:
        # An Embedding comes first, so it has no place for these.
        for key in ("model.input_scale", "model.components"):
            if attrgetter(key)(config):
                fix = f", which {size.lists} needs" if size.lists else ""
                warn(f"{key} has no effect with model.embedding{fix}")
                config = with_settings(config, {key: False})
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
