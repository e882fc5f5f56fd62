"""Fills in the settings that a config leaves open, and builds what the settings describe."""

from typing import Any

import numpy as np

from minnet.config import Config, with_settings
from minnet.config.schema import Layer as LayerSettings
from minnet.config.schema import Training, optimizer_defaults
from minnet.data.table import Dataset
from minnet.errors import InputError
from minnet.nn.activators import ACTIVATORS
from minnet.nn.layers import Dense, Dropout, Layer, Scale
from minnet.nn.network import Network
from minnet.nn.optimizers import OPTIMIZERS, Optimizer
from minnet.nn.schedules import Constant, Schedule, StepDecay, WarmupCosine

# With `hidden` given: one network, trained as a textbook would.
PLAIN = {
    "data.validation": 0.1,
    "model.members": 1,
    "model.scaling": "standard",
    "model.bins": 0,
    "model.input_scale": False,
    "training.optimizer": "adam",
    "training.label_smoothing": 0.0,
    "training.schedule": "constant",
    "training.batch_size": 32,
    "training.epochs": 200,
    "training.patience": 30,
    "training.monitor": "loss",
}
# Inline data is used exactly as typed.
INLINE = {"data.validation": 0.0, "model.scaling": "none", "training.patience": 0}


def fill(config: Config, defaults: dict[str, Any]) -> Config:
    """Apply the defaults to the keys that are not set."""

    def is_open(key: str) -> bool:
        section, name = key.split(".")
        return getattr(getattr(config, section), name) is None

    return with_settings(config, {key: value for key, value in defaults.items() if is_open(key)})


def resolve(config: Config, data: Dataset) -> Config:
    """The config with every default filled in, for these training rows."""
    defaults = PLAIN | (INLINE if config.data.x else {})
    config = fill(config, defaults)
    own = optimizer_defaults(str(config.training.optimizer))
    return fill(config, {f"training.{key}": value for key, value in own.items()})


def build_network(config: Config, inputs: int, classes: int, seed: int) -> Network:
    """A new network for a resolved config."""
    model = config.model
    hidden = model.hidden or []
    layers: list[Layer] = [Scale(5.0, 3e-4)] if model.input_scale else []
    for layer in hidden:
        layers += [_dense(layer, layer.units, "relu")] + [Dropout(layer.dropout)] * (
            layer.dropout > 0
        )

    output, targets = model.output, (config.data.y or [None])[0]
    if isinstance(targets, list):
        needed, usual = len(targets), "sigmoid"
    else:
        pair = classes == 2 and output.units != 2 and output.activator != "softmax"
        needed, usual = (1, "sigmoid") if pair else (classes, "softmax")
    if output.units not in (None, needed):
        raise InputError(
            f"model.output.units is {output.units}, but the labels need {needed} for this output "
            f"layer: set it to {needed}, or leave it out"
        )
    layers.append(_dense(output, needed, usual))

    network = Network(inputs, layers, loss=model.loss, seed=seed, dtype=model.dtype)
    names = [f"model.hidden.{i}" for i in range(len(hidden))] + ["model.output"]
    for i, (name, layer) in enumerate(zip(names, [*hidden, output], strict=True)):
        for key in ("weights", "biases"):
            if (values := getattr(layer, key)) is not None:
                view = getattr(network, key)[i]
                if np.array(values, object).shape != view.shape:
                    shape = " rows (one per input) of ".join(map(str, view.shape))
                    raise InputError(f"{name}.{key} needs {shape} numbers (one per unit)")
                view[...] = values
    return network


def _dense(layer: LayerSettings, units: Any, usual: str) -> Dense:
    return Dense(units, ACTIVATORS[layer.activator or usual](), layer.init)


def build_optimizer(training: Training) -> Optimizer:
    name = str(training.optimizer)
    return OPTIMIZERS[name](**{key: getattr(training, key) for key in optimizer_defaults(name)})


def build_schedule(training: Training) -> Schedule:
    if training.schedule == "step":
        return StepDecay(training.step_every, training.step_gamma)
    return WarmupCosine(training.warmup) if training.schedule == "warmup_cosine" else Constant()
