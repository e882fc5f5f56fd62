"""Fills in the settings that a config leaves open, and builds what the settings describe."""

from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from minnet.config import Config, with_settings
from minnet.config.loading import without_idle
from minnet.config.schema import Training, optimizer_defaults
from minnet.data.table import Dataset
from minnet.errors import InputError
from minnet.nn.activators import ACTIVATORS
from minnet.nn.layers import Dense, Dropout, Layer, Scale
from minnet.nn.network import Network
from minnet.nn.optimizers import OPTIMIZERS, Optimizer
from minnet.nn.schedules import Constant, Schedule, StepDecay, WarmupCosine

# With `hidden` given: one network, trained as a textbook would.
PLAIN: dict[str, Any] = {
    "data.validation": 0.1,
    "model.members": 1,
    "model.pilots": 0,
    "model.scaling": "standard",
    "model.bins": 0,
    "model.components": False,
    "model.input_scale": False,
    "model.input_l1": 0.0,
    "training.optimizer": "adam",
    "training.label_smoothing": 0.0,
    "training.schedule": "constant",
    "training.batch_size": 32,
    "training.epochs": 200,
    "training.patience": 30,
    "training.monitor": "loss",
}
# Inline data is used exactly as typed.
INLINE: dict[str, Any] = {
    "data.validation": 0.0,
    "model.scaling": "none",
    "model.bins": 0,
    "model.components": False,
}
SCALE_PACE = 8.0


class Size(NamedTuple):
    """All that the defaults depend on."""

    rows: int
    numbers: int
    classes: int

    @staticmethod
    def of(data: Dataset) -> "Size":
        numbers = data.table.numbers.shape[1] + 7 * data.table.dates.shape[1]
        return Size(len(data), numbers, len(data.labels.levels))


def tuned(config: Config, size: Size) -> dict[str, Any]:
    """With no `hidden`: the recipe of docs/defaults.md, sized to the table."""
    rows, numbers, _ = size
    if rows < 8000:
        units, bins, epochs = 128, 24, np.clip(100_000 / rows, 28, 100)
    else:
        units, bins, epochs = 256, 64, np.clip(1_200_000 / rows, 4, 30 + rows / 500)
    bins = max(min(bins, 7 * bins // max(numbers, 1)), 4) if numbers <= 100 else 0
    boost, watching = config.model.effort**0.5, config.model.pilots != 0 or config.training.patience
    settings = PLAIN | {
        "data.validation": 0.2 if watching else 0.0,
        "model.hidden": [{"units": units}, {"units": units}],
        "model.output.init": "zeros",
        "model.members": min(max(round(6 * boost), 1), 100),
        "model.pilots": 2,
        "model.scaling": "robust",
        "model.bins": bins,
        "model.components": True,
        "model.input_scale": True,
        "model.input_l1": float(f"{min(8e-4, 5 / rows):.2g}"),
        "training.optimizer": "adamw",
        "training.label_smoothing": 0.05,
        "training.schedule": "warmup_cosine",
        "training.batch_size": 16 * int(np.clip(round(rows**0.5 / 10), 4, 64)),
        "training.epochs": max(round(epochs * boost), 1),
        "training.patience": 0,
    }
    if config.training.optimizer in (None, "adamw"):
        rate = round(float(np.clip(rows / 150_000, 0.012, 0.02)) * (128 / units) ** 0.5, 3)
        settings["training.learning_rate"] = rate
        settings |= {"training.beta2": 0.95, "training.weight_decay": 0.07}
    return settings


def resolve(config: Config, size: Size) -> Config:
    """The config with every default filled in, for these training rows."""
    config = without_idle(config)
    defaults: dict[str, Any] = tuned(config, size) if config.model.hidden is None else PLAIN
    defaults = defaults | (INLINE if config.data.x else {})
    if not (
        defaults["data.validation"] if config.data.validation is None else config.data.validation
    ):
        defaults["training.patience"] = defaults["model.pilots"] = 0
    own = optimizer_defaults(config.training.optimizer or defaults["training.optimizer"])
    defaults = {f"training.{key}": value for key, value in own.items()} | defaults
    defaults |= _output(config, size.classes)
    unset = {key: value for key, value in defaults.items() if attrgetter(key)(config) is None}
    hidden: Any = unset.get("model.hidden") or config.model.hidden or ()
    for i, layer in enumerate(hidden):
        if getattr(layer, "activator", None) is None:
            unset[f"model.hidden.{i}.activator"] = "relu"
    return with_settings(config, unset)


def _output(config: Config, classes: int) -> dict[str, Any]:
    """One sigmoid unit for two classes, softmax for more, and a sigmoid per inline target."""
    output, targets = config.model.output, (config.data.y or [None])[0]
    if isinstance(targets, list):
        units, usual = len(targets), "sigmoid"
    else:
        pair = classes == 2 and output.units != 2 and output.activator != "softmax"
        units, usual = (1, "sigmoid") if pair else (classes, "softmax")
    if (output.units, output.activator) == (1, "softmax"):
        raise InputError("model.output: one softmax unit always outputs 1; use activator: sigmoid")
    if output.units not in (None, units):
        raise InputError(
            f"model.output.units is {output.units}, but the labels need {units} for this output "
            f"layer: set it to {units}, or leave it out"
        )
    probabilities = (output.activator or usual) in ("sigmoid", "softmax")
    loss = "cross_entropy" if probabilities else "squared_error"
    return {"model.output.units": units, "model.output.activator": usual, "model.loss": loss}


def build_network(config: Config, inputs: int, seed: int, plainer: bool = False) -> Network:
    """A new network for a resolved config. A `plainer` one, with no components, is pulled less."""
    model = config.model
    hidden = model.hidden or []
    pull = (model.input_l1 or 0.0) / (4 if plainer else 1)
    layers: list[Layer] = [Scale(SCALE_PACE, pull)] if model.input_scale else []
    for layer in hidden:
        layers.append(_dense(layer))
        if layer.dropout or model.input_scale:  # So all tuned networks share compiled code.
            layers.append(Dropout(layer.dropout))

    layers.append(_dense(model.output))
    network = Network(inputs, layers, loss=model.loss, seed=seed, dtype=model.dtype)
    names = [f"model.hidden.{i}" for i in range(len(hidden))] + ["model.output"]
    for i, (name, layer) in enumerate(zip(names, [*hidden, model.output], strict=True)):
        for key in ("weights", "biases"):
            if (values := getattr(layer, key)) is not None:
                view = getattr(network, key)[i]
                if np.array(values, object).shape != view.shape:
                    shape = " rows (one per input) of ".join(map(str, view.shape))
                    raise InputError(f"{name}.{key} needs {shape} numbers (one per unit)")
                view[...] = values
    return network


def _dense(layer: Any) -> Dense:
    return Dense(layer.units, ACTIVATORS[layer.activator](), layer.init)


def build_optimizer(training: Training) -> Optimizer:
    name = str(training.optimizer)
    return OPTIMIZERS[name](**{key: getattr(training, key) for key in optimizer_defaults(name)})


def build_schedule(training: Training) -> Schedule:
    if training.schedule == "step":
        return StepDecay(training.step_every, training.step_gamma)
    return WarmupCosine(training.warmup) if training.schedule == "warmup_cosine" else Constant()
