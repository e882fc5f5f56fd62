"""From a config's `data` section to training, validation and test rows."""

import hashlib
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from minnet.config.loading import FILE_KEYS
from minnet.config.schema import Config, Data
from minnet.data.leaks import warn_of_leaks
from minnet.data.named import BUNDLED, GENERATED, load_named, named_source
from minnet.data.reading.frames import from_memory
from minnet.data.reading.labels import as_labels, check_classes, find_labels, match_labels
from minnet.data.splits import copies_of, split
from minnet.data.table import Categories, Column, Dataset, ReadOptions
from minnet.errors import InputError, suggest, warn
from minnet.nn.targets import predicted_classes


class Rows(NamedTuple):
    train: Dataset
    validation: Dataset | None  # only from a file of its own: `fit` holds out any other
    test: Dataset | None


def load_rows(config: Config) -> Rows:
    return split_rows(config, load_source(config))


def split_rows(config: Config, data: Dataset) -> Rows:
    """Set the test rows of a source aside, or read them and the validation rows from files."""
    settings = config.data
    if settings.x is not None:
        return Rows(data, None, None)
    check_classes(data.labels)
    if not named_source(str(settings.source)):
        warn_of_leaks(data)
    columns, classes = data.table.columns, data.labels.levels
    validation = test = None
    if isinstance(settings.validation, str):
        validation = read_labelled(settings.validation, settings, columns, classes, settings.weight)
        validation = validation.take(np.flatnonzero(validation.labels.codes >= 0))
    if isinstance(settings.test, str):
        test = read_labelled(settings.test, settings, columns, classes)
        return Rows(_without_copies(data, test), validation, test)
    kept, held = split(data, settings.test, np.random.default_rng([config.seed, 4]))
    if len(held):
        data, test = data.take(kept), data.take(held)
    return Rows(data, validation, test)


def _without_copies(data: Dataset, test: Dataset) -> Dataset:
    is_copy = copies_of(test, data)
    if not is_copy.any():
        return data
    rest = data.take(np.flatnonzero(~is_copy))
    found = f"{is_copy.sum():,} of {len(data):,} training rows are in data.test too"
    if len(np.unique(rest.labels.codes)) < len(np.unique(data.labels.codes)):
        warn(f"{found}, so the test score is a training score")
        return data
    warn(f"{found}, and are left out of training")
    return rest


def load_source(config: Config) -> Dataset:
    """Every row of the config's source."""
    settings = config.data
    if settings.x is not None:
        targets = target_rows(settings)
        if targets is None:
            labels = as_labels(settings.y)
            if labels.levels.tolist() in ([0], [1]):  # A whiteboard may have one row only.
                labels = Categories(labels.codes + int(labels.levels[0]), np.arange(2))
            if len(labels.levels) < 2:
                check_classes(labels)
        else:
            labels = Categories(predicted_classes(targets), np.arange(max(targets.shape[1], 2)))
        return Dataset(from_memory(np.array(settings.x)), labels, notes=("inline data",))
    if settings.source is None:
        raise InputError("data.source is missing: name a dataset such as iris, or a file")
    name = named_source(settings.source)
    if name in BUNDLED + GENERATED:
        for key in ("target", "group", "time", "weight", "kinds"):
            if getattr(settings, key):
                raise InputError(f"data.{key} is for files, and {name} is not one; remove it")
        return load_named(str(name), settings.samples, settings.noise, config.seed)
    path = Path(settings.source)
    if not name and not path.suffix and not path.exists():
        hint = suggest(path.name, BUNDLED + GENERATED)
        raise InputError(f"data.source: '{path.name}' is neither a file nor a dataset; {hint}")

    from minnet.data.reading.files import read_dataset

    roles = {key: getattr(settings, key) for key in ("group", "time", "weight")}
    return read_dataset(name or path, settings.target, read_options(settings), **roles)


def read_labelled(
    path: str | Path,
    settings: Data,
    columns: tuple[Column, ...],
    classes: np.ndarray,
    weight: str | None = None,
) -> Dataset:
    """Another file, read as the training rows were. A label that they lack gets the code -1."""
    from minnet.data.reading.files import read_dataset

    options = read_options(settings)
    data = read_dataset(path, settings.target, options, columns=columns, weight=weight)
    codes = find_labels(data.labels, classes)
    if (codes < 0).all():
        match_labels(data.labels, classes)  # It names the fault.
    if (codes < 0).any():
        label = data.labels.levels.tolist()[data.labels.codes[codes.argmin()]]
        warn(
            f"{Path(path).name} has a class that training lacks, such as {label!r}; the model gets "
            f"all such rows wrong ({np.count_nonzero(codes < 0):,} of {len(codes):,})"
        )
    return replace(data, labels=Categories(codes, classes))


def read_options(settings: Data) -> ReadOptions:
    options = {field.name: getattr(settings, field.name) for field in fields(ReadOptions)}
    options["missing"] = tuple(settings.missing)
    return ReadOptions(**options)


def target_rows(settings: Data) -> np.ndarray | None:
    """The inline `y`, if it holds a row of target outputs for each row, and not labels."""
    if not any(isinstance(item, list) for item in settings.y or ()):
        return None
    try:
        targets = np.array(settings.y, np.float64)
    except (TypeError, ValueError, OverflowError):
        targets = np.empty(0)
    if targets.ndim != 2 or not targets.size or not np.isfinite(targets).all():
        raise InputError("data.y must hold labels, or rows of numbers that are all the same length")
    return targets


def identify(config: Config, rows: Rows) -> str:
    """A hash that changes if the settings or any row does, but not if a file moves."""
    paths = {key for key in FILE_KEYS if isinstance(getattr(config.data, key), str)}
    digest = hashlib.sha256(config.model_dump_json(exclude={"data": paths}).encode())
    for data in filter(None, rows):
        table = data.table
        coded = (data.labels, *table.texts.values())
        digest.update(repr((table.columns, [column.levels.tolist() for column in coded])).encode())
        others = (table.numbers, table.dates, data.groups, data.times, data.weights)
        for array in (*others, *(column.codes for column in coded)):
            digest.update(b"" if array is None else np.ascontiguousarray(array).ravel().data)
    return digest.hexdigest()
