"""Datasets that need no file: scikit-learn's classics, and points in the plane."""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from minnet.data.dataset import Dataset
from minnet.data.table import Column, Table
from minnet.data.targets import Classes

_CELL = "radius,texture,perimeter,area,smoothness,compactness,concavity,concave points,symmetry"
_CELLS = f"{_CELL},fractal dimension".split(",")
# Each dataset's file in scikit-learn's package, and its columns' names.
_FILES = {
    "iris": (
        "iris.csv",
        [f"{part} {side} (cm)" for part in ("sepal", "petal") for side in ("length", "width")],
    ),
    "wine": (
        "wine_data.csv",
        [
            *("alcohol", "malic_acid", "ash", "alcalinity_of_ash", "magnesium", "total_phenols"),
            *("flavanoids", "nonflavanoid_phenols", "proanthocyanins", "color_intensity", "hue"),
            *("od280/od315_of_diluted_wines", "proline"),
        ],
    ),
    "breast_cancer": (
        "breast_cancer.csv",
        [form.format(name) for form in ("mean {}", "{} error", "worst {}") for name in _CELLS],
    ),
    "digits": ("digits.csv.gz", [f"pixel_{i // 8}_{i % 8}" for i in range(64)]),
}
BUNDLED = tuple(_FILES)
GENERATED = ("moons", "circles", "blobs", "xor", "spirals")


def named_source(source: str) -> str | None:
    """The usual spelling of a source that is a name, or None if it is a path."""
    if source.lower().startswith("openml:"):
        return "openml:" + source[7:]
    name = source.lower().replace("-", "_").replace(" ", "_")
    return name if name in BUNDLED + GENERATED else None


def load_named(name: str, samples: int = 600, noise: float = 0.1, seed: int = 0) -> Dataset:
    if name in BUNDLED:
        x, y, names, classes = _read_bundled(name)
        note = f"scikit-learn's {name} dataset"
    else:
        x, y = _generate(name, samples, noise, seed % 2**32)
        names, classes, note = ["x1", "x2"], np.unique(y), f"generated {name}, with noise {noise:g}"
    columns = tuple(Column(str(column), "number") for column in names)
    levels, places = np.unique(classes, return_inverse=True)
    table = Table(columns, x, np.empty((len(x), 0)), {})
    return Dataset(table, Classes(levels), places[y], notes=(note,))


def _read_bundled(name: str) -> tuple[np.ndarray, np.ndarray, list[str], np.ndarray]:
    """Straight from the file: importing scikit-learn takes longer than training on these does."""
    file, names = _FILES[name]
    path = Path(str(distribution("scikit-learn").locate_file(f"sklearn/datasets/data/{file}")))
    has_header = name != "digits"  # It holds two counts, then the classes.
    rows = np.loadtxt(path, delimiter=",", skiprows=int(has_header))
    classes = path.read_text().splitlines()[0].split(",")[2:] if has_header else range(10)
    return rows[:, :-1], rows[:, -1].astype(int), names, np.array(classes)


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
