"""What the lessons work on: a float64 copy of a network, and some of a config's rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from minnet.config import Config, load_config, with_settings
from minnet.config.idle import warn_of_idle
from minnet.config.shipped import example_path
from minnet.data.dataset import Dataset
from minnet.errors import InputError
from minnet.model.defaults import Size
from minnet.model.fit import encode, prepare
from minnet.model.loading import load_source, partition
from minnet.model.members import Trainee
from minnet.model.recipe import resolve
from minnet.nn.arrays import Array, take_rows
from minnet.nn.layers import Dense, Dropout, Layer
from minnet.nn.network import Network
from minnet.nn.pairs import is_sparse
from minnet.training.settings import Settings

ConfigLike = Config | str | Path


class Setup(NamedTuple):
    network: Network  # as training would start it; the first, if there are several
    x: Array
    y: Array
    data: Dataset  # the same rows, as they were read
    settings: Settings


def set_up(config: ConfigLike, row: int | None = None, sample: int = 8) -> Setup:
    """With one row of the source, counted from 1, or else with a sample of its rows."""
    if not isinstance(config, Config):
        config = load_config(example_path(str(config)) or Path(config))
    config = with_settings(config, {"model.dtype": "float64"})
    source = load_source(config)
    rows = partition(config, source)
    if row is not None and not 1 <= row <= len(source):
        raise InputError(f"there is no row {row}: the rows count from 1 to {len(source):,}")
    warn_of_idle([config])
    recipe = resolve(config, Size.of(rows.train))
    prepared = prepare(recipe, rows.train, rows.validation)
    member = Trainee(recipe, prepared, 0).build()
    shuffled = np.random.default_rng(config.seed).permutation(len(source))
    data = source.take(shuffled[:sample] if row is None else np.array([row - 1]))
    chosen = encode(data, prepared.encoder, prepared.target, "float64")
    # Dropout at a rate of zero does nothing, and would only lengthen the page.
    busy = [each for each in member.network.layers if not isinstance(each, Dropout) or each.rate]
    network = in_float64(member.network, busy)
    x = member.spelled_out(take_rows(chosen.matrix, chosen.places, network.inputs))
    return Setup(network, x, chosen.y, data, recipe.settings)


def in_float64(network: Network, layers: Sequence[Layer] = ()) -> Network:
    """A copy, so that the caller's network never changes."""
    copy = Network(network.inputs, layers or network.layers, loss=network.loss, dtype="float64")
    copy.flat[:] = network.flat
    return copy


def as_arrays(network: Network, x: ArrayLike | None, y: ArrayLike | None) -> tuple[Array, Array]:
    """Rows of inputs, and a row of target outputs for each."""
    if x is None or y is None:
        raise InputError("a network needs its inputs x and their targets y")
    rows, targets = network.as_rows(x), np.atleast_1d(y)
    rows = rows.toarray().astype(network.dtype) if is_sparse(rows) else rows
    if not np.isfinite(rows).all():
        raise InputError("x must hold finite numbers")
    if len(rows) == 1 and targets.ndim == 1 and (len(targets) > 1 or targets.dtype.kind == "f"):
        targets = targets[None]
    table, index = network.as_targets(targets, len(rows))
    return rows, table[index]


def name_of(layer: Layer) -> str:
    return type(layer.activator if type(layer) is Dense else layer).__name__


def size(shape: Sequence[int]) -> str:
    return "×".join(map(str, shape))
