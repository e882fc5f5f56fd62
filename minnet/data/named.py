"""Datasets that need no file: scikit-learn's classics, and points in the plane."""

import numpy as np

from minnet.data.table import Categories, Column, Dataset, Table

BUNDLED = ("iris", "wine", "breast_cancer", "digits")
GENERATED = ("moons", "circles", "blobs", "xor", "spirals")


def named_source(source: str) -> str | None:
    """The usual spelling of a source that is a name, or None if it is a path."""
    if source.lower().startswith("openml:"):
        return "openml:" + source[7:]
    name = source.lower().replace("-", "_").replace(" ", "_")
    return name if name in BUNDLED + GENERATED else None


def load_named(name: str, samples: int = 600, noise: float = 0.1, seed: int = 0) -> Dataset:
    if name in BUNDLED:
        from sklearn import datasets

        bunch = getattr(datasets, f"load_{name}")()
        x, y, names, classes = bunch.data, bunch.target, bunch.feature_names, bunch.target_names
        note = f"scikit-learn's {name} dataset"
    else:
        x, y = _generate(name, samples, noise, seed % 2**32)
        names, classes, note = ["x1", "x2"], np.unique(y), f"generated {name}, with noise {noise:g}"
    columns = tuple(Column(str(column), "number") for column in names)
    levels, places = np.unique(classes, return_inverse=True)
    table = Table(columns, x, np.empty((len(x), 0)), ())
    return Dataset(table, Categories(places[y], levels), notes=(note,))


def _generate(name: str, samples: int, noise: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng, count = np.random.default_rng(seed), np.arange(samples)
    if name == "xor":
        corners = np.column_stack([count % 2, count // 2 % 2])
        return corners + rng.normal(0, noise, corners.shape), corners[:, 0] ^ corners[:, 1]
    if name == "spirals":
        radius, arm = np.sqrt(rng.uniform(0.02, 1, samples)), count % 3
        angle = 2 * np.pi * (radius + arm / 3) + rng.normal(0, noise, samples)
        return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]), arm

    from sklearn import datasets

    if name == "moons":
        return datasets.make_moons(samples, noise=noise, random_state=seed)
    if name == "circles":
        return datasets.make_circles(samples, noise=noise, factor=0.5, random_state=seed)
    centres = [[0, 0], [1, 0], [0.5, 0.9]]
    return datasets.make_blobs(samples, centers=centres, cluster_std=noise, random_state=seed)
