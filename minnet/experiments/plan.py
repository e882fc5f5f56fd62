"""An experiment's configs, rows and folds, all checked before anything trains."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from minnet import fitting, recipe
from minnet.config import Config, load_config, with_settings
from minnet.config.idle import warn_of_idle
from minnet.config.sweep import Sweep
from minnet.data.splits import Split, folds
from minnet.errors import InputError
from minnet.experiments.folds import Batch, Place
from minnet.experiments.search import Settings, spell
from minnet.sources import Rows, load_rows
from minnet.training import engines

# These change how columns are read. Any other data key would change which rows there are.
READING_KEYS = {"kinds", "missing", "decimal", "date_format", "weight"}
BRIEF_SECONDS = 1.0  # about what it takes to start other processes


@dataclass(frozen=True)
class Trial:
    settings: Settings
    config: Config
    resolved: Config  # with every default filled in
    rows: Rows

    @property
    def encoding(self) -> tuple[Any, ...]:
        return id(self.rows), fitting.encoding_key(self.resolved)


@dataclass(frozen=True)
class Plan:
    trials: list[Trial]
    splits: list[Split]
    is_brief: bool

    def batches(self, done: Container[Place]) -> Iterator[Batch]:
        """The work that is left, grouped so that each fold is encoded once."""
        for fold, split in enumerate(self.splits):
            groups: dict[Any, Batch] = {}
            for number, trial in enumerate(self.trials):
                if (number, fold) not in done:
                    # With a seed for each fold, the spread over folds includes the seed's luck.
                    rng = np.random.default_rng([trial.config.seed, 7, fold])
                    config = trial.resolved.model_copy(update={"seed": int(rng.integers(2**63))})
                    batch = groups.setdefault(trial.encoding, Batch(trial.rows, split, {}))
                    batch.configs[number, fold] = config
            yield from groups.values()


def make_plan(config: Config, sweep: Sweep, settings: list[Settings]) -> Plan:
    if config.data.x is not None:
        raise InputError("inline data is never split, so it has no folds; name a data.source")
    # Loading makes paths absolute, so that the best config trains from any folder.
    base = load_config(None, values=config.model_dump(exclude={"sweep"}, exclude_unset=True))
    configs = [_configure(base, each) for each in settings]
    warn_of_idle(configs)
    rows = load_rows(base)
    readings = {base.data.model_dump_json(include=READING_KEYS): rows}
    trials = []
    for each, changed in zip(settings, configs, strict=True):
        if (reading := changed.data.model_dump_json(include=READING_KEYS)) not in readings:
            readings[reading] = _read_again(changed.model_copy(update={"seed": base.seed}), rows)
        own = readings[reading]
        with _blaming(each):
            trials.append(
                Trial(each, changed, recipe.resolve(changed, recipe.Size.of(own.train)), own)
            )
    rng = np.random.default_rng([base.seed, 6])
    splits = [split for _ in range(sweep.repeats) for split in folds(rows.train, sweep.folds, rng)]
    return _choose_engine(trials, splits)


@contextmanager
def _blaming(settings: Settings) -> Iterator[None]:
    """Say in an error which trial's settings it came from."""
    try:
        yield
    except InputError as error:
        where = "".join(f"with {key}: {spell(value)}, " for key, value in settings.items())
        raise InputError(f"{where}{error}") from None


def _configure(base: Config, settings: Settings) -> Config:
    # `model.hidden` must be set before `model.hidden.0.units`, which then edits a copy of it.
    ordered = sorted(deepcopy(settings).items(), key=lambda item: len(item[0]))
    try:
        config = with_settings(base, dict(ordered))
    except InputError as error:
        raise InputError(f"sweep: {error}") from None
    if config.sweep:
        raise InputError("sweep: the sweep section's own keys cannot be swept")
    for key, value in config.data:
        before = getattr(base.data, key)
        is_share = key == "validation" and str not in (type(value), type(before))
        if value != before and key not in READING_KEYS and not is_share:
            raise _other_rows([key])
    return config


def _read_again(config: Config, usual: Rows) -> Rows:
    def identity(rows: Rows) -> list[Any]:
        return [a for d in filter(None, rows) for a in (d.labels.codes, d.groups, d.times)]

    rows = load_rows(config)
    if not all(map(np.array_equal, identity(rows), identity(usual))):
        raise _other_rows(sorted(key for key in READING_KEYS if getattr(config.data, key)))
    return rows


def _other_rows(keys: list[str]) -> InputError:
    return InputError(
        f"sweep: data.{' or data.'.join(keys or sorted(READING_KEYS))} cannot be swept: it changes "
        "the rows, and all trials must share their folds and test rows; run minnet cv on each value"
    )


def _choose_engine(trials: list[Trial], splits: list[Split]) -> Plan:
    """Build every network, which finds bad settings, and settle `auto` once for all of them."""
    rows, saved, kinds = sum(len(kept) for kept, _ in splits), 0.0, set()
    encodings: dict[Any, fitting.Encoded] = {}
    for trial in trials:
        config, training = trial.resolved.model_copy(update={"seed": 0}), trial.resolved.training
        with _blaming(trial.settings):
            if (key := replace(trial, resolved=config).encoding) not in encodings:
                encodings[key] = fitting.encode(config, trial.rows.train, trial.rows.validation)
            task = fitting.Task(config, encodings[key], 0)
            network, _ = task.build(), task.settings()
        if trial.config.model.hidden is not None:
            assert training.batch_size and training.epochs and config.model.members
            epochs = training.epochs * config.model.members
            saved += engines.seconds_saved(network, rows, training.batch_size, epochs)
            layers = frozenset(type(getattr(each, "activator", each)) for each in network.layers)
            kinds.add((layers, type(network.loss), training.optimizer, config.model.dtype))
    engine = engines.choose_engine("auto", saved, len(kinds) * engines.COMPILE_SECONDS)

    def settle(trial: Trial) -> Trial:
        if trial.config.model.hidden is None or trial.config.training.engine != "auto":
            return trial  # The tuned default chooses for itself.
        change = {"training.engine": engine}
        config, resolved = (with_settings(each, change) for each in (trial.config, trial.resolved))
        return replace(trial, config=config, resolved=resolved)

    is_brief = saved < BRIEF_SECONDS and all(
        trial.config.model.hidden is not None for trial in trials
    )
    return Plan(list(map(settle, trials)), splits, is_brief)
