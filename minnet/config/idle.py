"""Settings that were given, but that other settings leave with nothing to do."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from minnet.config.schema import Config, part_defaults
from minnet.data.named import BUNDLED, GENERATED, named_source
from minnet.errors import warn
from minnet.nn.schedules import SCHEDULES, StepDecay

READING_KEYS = ("separator", "decimal", "encoding", "header", "skip", "sheet", "date_format")


def warn_of_idle(configs: Sequence[Config]) -> None:
    """Name each setting that has no effect in any of these configs."""
    first, *others = map(idle_settings, configs)
    for key, reason in first.items():
        if all(key in idle for idle in others):
            warn(f"{key} has no effect: {reason}")


def idle_settings(config: Config) -> dict[str, str]:
    """The dotted keys that were given in vain, each with the reason."""
    given, idle = config.model_dump(exclude_unset=True, exclude_none=True), {}
    for key, reason in _unused(config):
        section, name = locate(given, key)
        # Switching off what is off already is no mistake.
        if section.get(name) or (name in section and name in ("noise", "warmup")):
            idle[key] = reason
    return idle


def _unused(config: Config) -> Iterator[tuple[str, str]]:
    """The dotted keys that this config does not read, given or not, each with the reason."""
    yield from _unused_data(config)
    model, training = config.model, config.training
    is_tuned = model.hidden is None
    if not is_tuned:
        yield "model.effort", "it sizes the tuned default, and model.hidden replaces that"
    elif model.members and training.epochs:
        yield "model.effort", "model.members and training.epochs are both set"
    if not (is_tuned if model.input_scale is None else model.input_scale):
        yield "model.input_l1", "it needs model.input_scale"
    for name, layer in model.layers().items():
        if layer.weights is not None:
            yield f"{name}.init", "the layer's weights are given"

    schedule = training.schedule or ("warmup_cosine" if is_tuned else "constant")
    for other in SCHEDULES.keys() - {schedule}:
        for name in part_defaults(other):
            yield f"training.{name}", f"it needs training.schedule: {other}"
    if schedule == "step" and (training.epochs or math.inf) <= (
        training.step_every or StepDecay.every
    ):
        yield "training.step_gamma", "training ends before the first step"
    if not training.momentum:
        yield "training.nesterov", "it needs training.momentum"

    is_unwatched = config.data.validation == 0 or (config.data.x and not config.data.validation)
    if is_unwatched:
        yield "training.patience", "there are no validation rows"
        yield "model.pilots", "there are no validation rows"
    if is_unwatched or model.pilots == 0 or not (is_tuned or model.pilots):
        yield "model.epoch_gain", "it needs model.pilots"
        yield "model.member_gain", "it needs model.pilots"
    if is_unwatched or training.patience == 0 or (is_tuned and training.patience is None):
        yield "training.monitor", "it is for early stopping, which training.patience turns on"
    if config.sweep and not config.sweep.random:
        yield "sweep.draws", "it needs sweep.random"


def _unused_data(config: Config) -> Iterator[tuple[str, str]]:
    data = config.data
    name = named_source(data.source or "")
    if name not in GENERATED:
        for key in ("samples", "noise"):
            yield f"data.{key}", "it is for generated datasets such as moons"
    if data.x is not None or not (data.test or isinstance(data.validation, str)):
        yield "data.refit", "no rows are kept out of training"
    keys: tuple[str, ...] = ()
    reads_files = isinstance(data.test, str) or isinstance(data.validation, str)
    if data.x is not None:
        keys = (*READING_KEYS, "missing", "target", "test", "group", "time", "weight", "kinds")
        keys += ("validation",) if isinstance(data.validation, str) else ()
    elif name in BUNDLED + GENERATED and not reads_files:
        keys = (*READING_KEYS, "missing")
    for key in keys:
        yield f"data.{key}", "the data is no file"


def locate(settings: dict[str, Any], key: str) -> tuple[dict[str, Any], str]:
    """The innermost section of a dotted key, and the key's last part."""
    *path, name = key.split(".")
    section: Any = settings
    for part in path:
        section = section[int(part)] if part.isdecimal() else section.get(part) or {}
    return section, name
