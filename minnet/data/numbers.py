"""What the encoder learns about number columns: their scale, bins and principal axes."""

from itertools import pairwise
from typing import Literal

import numpy as np

from minnet.nn.arrays import Array

Scaling = Literal["standard", "robust", "range", "none"]

SAMPLE_ROWS, SAMPLE_CELLS = 50_000, 4_000_000  # plenty for a centre, a spread and quantiles
FURTHEST = 1e6  # spreads from the centre; anything further could overflow float32 later on
SQUASH = 3.0
MOST_AXES = 200  # columns; past this, components would cost more than they give


def sample_columns(numbers: Array) -> Array:
    """Some rows or all of them, transposed: one row per column."""
    size = np.clip(SAMPLE_CELLS // (numbers.shape[1] + 1), 2000, SAMPLE_ROWS)
    if len(numbers) > size:
        numbers = numbers[np.sort(np.random.default_rng(0).choice(len(numbers), size, False))]
    return np.array(numbers.T, np.float64, order="C")


def fit_scale(numbers: Array, sample: Array, scaling: Scaling) -> tuple[Array, Array]:
    """Each column's centre and factor. A constant column gets factor 0, and so has no effect."""
    if scaling == "none":
        return np.zeros(len(sample)), np.ones(len(sample))
    lowest, highest = (np.nan_to_num(f.reduce(numbers).astype(float)) for f in (np.fmin, np.fmax))
    half_range = highest / 2 - lowest / 2
    varies = half_range > np.maximum(np.abs(highest) * 1e-15, 1e-300)  # beyond rounding error
    half_range[~varies] = 1
    if scaling == "range":
        return lowest, varies / half_range / 2
    if scaling == "standard":
        centre, spread = _mean_and_deviation(sample)
    else:
        # The extreme hundredths are left out of the spread; 1.3 matches it to a quartile range.
        low, centre, high = _quantiles(sample, np.array([0.01, 0.5, 0.99])).T
        spread = 1.3 * _mean_and_deviation(sample.clip(low[:, None], high[:, None]))[1]
    usable = spread > np.maximum(np.abs(centre) * 1e-15, 1e-300)
    return centre, varies / np.where(usable, spread, half_range)


def rescale(raw: Array, centre: Array, factor: Array, scaling: Scaling) -> Array:
    x = raw - centre
    x *= factor
    if scaling != "none":
        x.clip(-FURTHEST, FURTHEST, x)
    if scaling == "robust":
        # x / √(1 + (x/3)²) leaves the middle alone, and bends outliers in to ±3.
        x /= np.sqrt(1 + x * x / SQUASH**2)
    return x


def fit_bins(sample: Array, bins: int) -> tuple[Array, Array, Array, Array]:
    """A piecewise-linear code: each ramp's column, where it starts, its slope and its height."""
    ramps: list[tuple[int, float, float, float]] = []
    for i, column in enumerate(sample if bins else ()):
        values, counts = np.unique(column[~np.isnan(column)].round(9), return_counts=True)
        if len(values) < 3:
            continue
        # By plain quantiles, a column that is mostly 0 would spend every bin on that one value.
        mass = np.sqrt(counts).cumsum()
        edges = np.unique(values[mass.searchsorted(np.linspace(0, mass[-1], bins + 1))])
        if (pieces := len(edges) - 1) > 1:
            ramps += [
                (i, low, 1 / (high - low), 0.5 / pieces**0.5) for low, high in pairwise(edges)
            ]
    binned, low, slope, height = np.array(ramps).reshape(-1, 4).T.copy()
    return binned.astype(np.int64), low, slope, height


def fit_axes(sample: Array) -> Array:
    """Whitened principal axes. They bring out small differences between correlated columns."""
    x = np.nan_to_num(sample)
    deviation = x.std(1)
    used = deviation > 1e-9
    if not 2 <= used.sum() <= MOST_AXES:
        return np.empty((len(x), 0))
    variances, directions = np.linalg.eigh(np.corrcoef(x[used]))
    axes = np.zeros((len(x), used.sum()))
    # The 0.03 keeps a direction with nothing but noise in it from being blown up.
    axes[used] = 0.5 * directions / np.sqrt(variances + 0.03) / deviation[used, None]
    return axes


def _mean_and_deviation(sample: Array) -> tuple[Array, Array]:
    # In units of each column's largest value, squares neither overflow nor vanish.
    unit = np.nan_to_num(np.fmax.reduce(np.abs(sample), 1)).clip(1e-300)
    x, count = sample / unit[:, None], (~np.isnan(sample)).sum(1).clip(1)
    mean = np.nansum(x, 1) / count
    return mean * unit, np.sqrt(np.nansum((x - mean[:, None]) ** 2, 1) / count) * unit


def _quantiles(sample: Array, shares: Array) -> Array:
    """Like `nanquantile`, which takes columns one at a time and is slow on thousands."""
    last = ((~np.isnan(sample)).sum(1, keepdims=True) - 1).clip(0)
    return np.nan_to_num(
        np.take_along_axis(np.sort(sample), (last * shares).round().astype(int), 1)
    )
