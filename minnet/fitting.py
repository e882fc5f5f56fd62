"""The one `fit`: the command line, the estimator and experiments all train through it."""

import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from minnet import recipe
from minnet.config import Config
from minnet.config.idle import warn_of_idle
from minnet.config.loading import FILE_KEYS
from minnet.cores import one_blas_thread
from minnet.data.encoding.encoder import Encoder
from minnet.data.splits import split
from minnet.data.table import Dataset
from minnet.errors import InputError, warn
from minnet.members import Encoded, Hooks, Part, Task, train_together
from minnet.model import Model
from minnet.pilots import Verdict, fly_pilots
from minnet.sources import target_rows
from minnet.training import engines
from minnet.training.history import History

DEFAULT_HOOKS = Hooks()


class Fit(NamedTuple):
    model: Model
    histories: list[History]  # each network's; a pilot's comes first if no other has validation
    config: Config  # with every default filled in
    seconds: float


def fit(
    config: Config, data: Dataset, validation: Dataset | None = None, hooks: Hooks = DEFAULT_HOOKS
) -> Fit:
    warn_of_idle([config])
    config = recipe.resolve(config, recipe.Size.of(data))
    return fit_encoded(config, encode(config, data, validation), hooks)


def encoding_key(config: Config) -> tuple[Any, ...]:
    model, holdouts = config.model, _count_holdouts(config)
    how = model.scaling, model.bins, model.components, model.dtype
    return *how, config.data.validation, holdouts, config.seed


def _count_holdouts(config: Config) -> int:
    """Pilots hold out rows of their own, unless early stopping needs some for every network."""
    return 0 if config.training.patience else config.model.pilots or 0


def encode(config: Config, data: Dataset, validation: Dataset | None = None) -> Encoded:
    """Hold out the validation rows, and encode both sides by what the training rows show."""
    model, targets, share = config.model, target_rows(config.data), config.data.validation
    holdouts = []
    if validation is None and isinstance(share, float) and share:
        if targets is not None:
            raise InputError("inline target rows cannot be split: remove data.validation")
        rng = np.random.default_rng([config.seed, 5])
        splits = [split(data, share, rng) for _ in range(_count_holdouts(config) or 1)]
        holdouts = [sides for sides in splits if _can_use(data, *sides)]
        if holdouts and not _count_holdouts(config):
            data, validation = map(data.take, holdouts.pop())

    def part(rows: Dataset) -> Part:
        y = rows.labels.codes if targets is None else targets
        return Part(encoder.encode(rows.table, model.dtype), y, rows.weights)

    with one_blas_thread():
        how = model.scaling or "none", model.bins or 0, bool(model.components)
        encoder = Encoder.fit(data.table, *how)
        parts = part(data), part(validation) if validation else None
    return Encoded(encoder, data.labels.levels, *parts, tuple(holdouts))


def _can_use(data: Dataset, *sides: np.ndarray) -> bool:
    return all(len(rows) and (data.weights is None or data.weights[rows].any()) for rows in sides)


def fit_encoded(config: Config, data: Encoded, hooks: Hooks = DEFAULT_HOOKS) -> Fit:
    """Train what a resolved config describes."""
    start, engine = time.perf_counter(), _choose_engine(config, data)
    if config.training.patience and not data.validation:
        warn("there are too few rows to hold any out, so training.patience has no effect")
    members, pilots = config.model.members or 1, config.model.pilots or 0
    verdict, share = Verdict([], [config] * members), 0.0
    if pilots and (data.validation or data.holdouts):
        share = pilots / (pilots + members)
        verdict = fly_pilots(
            config, data, engine, _stage(replace(hooks, each_epoch=None), 0, share)
        )

    tasks = [Task(each, data, 2 * pilots + n) for n, each in enumerate(verdict.wanted)]
    trained = verdict.kept + train_together(tasks, engine, _stage(hooks, share, 1))
    networks, histories = zip(*trained, strict=True)
    settings = settings_to_keep(config)
    model = Model(data.encoder, networks, data.classes, settings, verdict.temperature)
    return Fit(model, [*verdict.shown, *histories], config, time.perf_counter() - start)


def settings_to_keep(config: Config) -> dict[str, Any]:
    """For the model file, which may be shared: without the data, or the paths that lead to it."""
    paths = {key for key in FILE_KEYS if isinstance(getattr(config.data, key), str)}
    return config.model_dump(exclude_none=True, exclude={"data": {"x", "y", *paths}, "sweep": True})


def _stage(hooks: Hooks, start: float, stop: float) -> Hooks:
    return replace(hooks, progress=lambda done: hooks.progress(start + done * (stop - start)))


def _choose_engine(config: Config, data: Encoded) -> str:
    training, model = config.training, config.model
    work = len(data.train.x), training.batch_size or 1, training.epochs or 1
    saved = engines.seconds_saved(Task(config, data, 0).build(), *work)
    # Compiled networks also train side by side, which about doubles the saving.
    networks = (model.members or 1) + 1.5 * (model.pilots or 0)
    saved *= networks * min(networks, 2)
    # The tuned default's compiled code serves every table, so a job is charged only its loading.
    cost = engines.LOAD_SECONDS if model.input_scale else engines.COMPILE_SECONDS
    return engines.choose_engine(training.engine, saved, cost)
