"""`MinnetClassifier`: a scikit-learn estimator over the same `fit` as the command line."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted

from minnet import fitting, recipe, storage
from minnet.config import Config, parse_config, with_settings
from minnet.data.reading.frames import from_memory
from minnet.data.reading.labels import as_labels, check_classes, match_labels
from minnet.data.table import Categories, Column, Dataset
from minnet.errors import InputError, warn
from minnet.members import Encoded, Hooks, Part, Task
from minnet.model import Model
from minnet.nn.arrays import Array
from minnet.nn.network import Network
from minnet.training.examples import check_weights
from minnet.training.state import TrainingState
from minnet.training.train import train

# The parameters that are config settings of the same name.
SETTINGS = {
    "data": ("validation", "kinds"),
    "model": ("effort", "members"),
    "training": (
        *("optimizer", "learning_rate", "schedule", "batch_size", "epochs", "patience"),
        *("l2", "weight_decay", "label_smoothing", "engine"),
    ),
}


class MinnetClassifier(ClassifierMixin, BaseEstimator):
    """With no `hidden`, the tuned default; with `hidden=(64, 32)`, exactly that one network.

    Parameters mean what the config's settings of the same name do, and None leaves one to its
    default. `settings` takes any other by its dotted key, as in `{"training.momentum": 0.9}`.
    `n_jobs=1` keeps a fit on one core.
    """

    classes_: Array
    model_: Model

    def __init__(
        self,
        hidden: Any = None,
        *,
        activator: str | None = None,
        dropout: float = 0.0,
        effort: float = 1.0,
        members: int | None = None,
        optimizer: str | None = None,
        learning_rate: float | None = None,
        schedule: str | None = None,
        batch_size: int | None = None,
        epochs: int | None = None,
        patience: int | None = None,
        validation: float | None = None,
        l2: float = 0.0,
        weight_decay: float | None = None,
        label_smoothing: float | None = None,
        class_weight: Any = None,
        kinds: Mapping[str, str] | None = None,
        settings: Mapping[str, Any] | None = None,
        engine: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, X_val: Any = None, y_val: Any = None
    ) -> Self:
        config = self._config()
        data = _dataset(X, y, sample_weight, kinds=config.data.kinds)
        check_classes(data.labels)
        validation = None
        if X_val is not None or y_val is not None:
            validation = _dataset(X_val, y_val, None, data.table.columns, data.labels.levels)
            if config.data.validation:
                warn("validation has no effect: X_val and y_val are the validation rows")
        result = fitting.fit(
            config, data, validation, Hooks(cores=max(self.get_params()["n_jobs"] or 0, 0) or None)
        )
        self._keep(X, result.model, result.histories)
        self._size, self._first = recipe.Size.of(data), config
        self._optimizer = config.training.optimizer
        self._states: list[TrainingState] = []
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One epoch over these rows, at a constant rate. The first call fixes the encoding."""
        fitted, config = hasattr(self, "model_"), self._config()
        if not fitted and classes is None:
            raise InputError("classes must be passed on the first call to partial_fit")
        levels = self.classes_ if fitted else as_labels(classes).levels
        if classes is not None and not np.array_equal(as_labels(classes).levels, levels):
            raise InputError(f"classes={classes} is not the same as before: {levels.tolist()}")
        columns = self.model_.encoder.columns if fitted else None
        data = _dataset(X, y, sample_weight, columns, levels, config.data.kinds)
        if not fitted:
            self._start(X, config, data)

        for key, value in config.model:
            if value != getattr(self._first.model, key):
                warn(f"the change to {key} has no effect on networks that exist; call fit")
        if config.training.optimizer != self._optimizer:
            self._optimizer = config.training.optimizer
            for state in self._states:
                state.memory, state.steps = (), 0
        model, config = self.model_, self._go_on(config)
        model.encoder.warn_of_changes(data.table)
        steady: dict[str, Any] = {"schedule": None, "epochs": 1}
        if config.training.schedule != "constant":  # Its rate is a peak, too high to stay at.
            steady["optimizer"] = recipe.build_optimizer(config.training)
            steady["optimizer"].learning_rate /= 10
        rows = Part(
            model.encoder.encode(data.table, config.model.dtype), data.labels.codes, data.weights
        )
        encoded = Encoded(model.encoder, levels, rows, None)
        self._states = self._states or [TrainingState() for _ in model.networks]
        for n, (network, state) in enumerate(zip(model.networks, self._states, strict=True)):
            settings = Task(config, encoded, n).settings() | steady
            settings["epochs"] = state.history.epochs + 1
            train(network, rows.x[:, : network.inputs], rows.y, state=state, **settings)
        self.histories_ = [state.history for state in self._states]
        return self

    def _go_on(self, config: Config) -> Config:
        """Today's training settings, with the networks that there are."""
        config = with_settings(config, {"data.validation": 0.0, "model.pilots": 0})
        return recipe.resolve(config, self._size)

    def _start(self, X: Any, config: Config, data: Dataset) -> None:
        self._size, self._first = recipe.Size.of(data), config
        self._optimizer = config.training.optimizer
        config = self._go_on(config)
        encoded = fitting.encode(config, data)
        networks = tuple(Task(config, encoded, n).build() for n in range(config.model.members or 1))
        self._keep(
            X,
            Model(encoded.encoder, networks, encoded.classes, fitting.settings_to_keep(config)),
            [],
        )
        self._states = []

    def predict(self, X: Any) -> Array:
        return self._model().predict(X)

    def predict_proba(self, X: Any) -> Array:
        return self._model().predict_proba(X)

    def predict_log_proba(self, X: Any) -> Array:
        return np.log(self.predict_proba(X).clip(1e-300))

    def activations(self, X: Any, member: int = 0) -> list[Array]:
        """Every layer's activations in one of `networks_`."""
        return self._model().activations(X, member)

    def save(self, path: str | Path) -> None:
        storage.save(self._model(), path)

    @property
    def networks_(self) -> tuple[Network, ...]:
        return self._model().networks

    @property
    def loss_curve_(self) -> list[float]:
        """The last network's training loss by epoch. `histories_` has every curve."""
        self._model()
        return self.histories_[-1].loss

    @property
    def n_iter_(self) -> int:
        return len(self.loss_curve_)

    def _model(self) -> Model:
        if "model_" not in vars(self):  # scikit-learn's own check takes as long as a prediction.
            check_is_fitted(self, "model_")
        return self.model_

    def _keep(self, X: Any, model: Model, histories: list[Any]) -> None:
        self.model_, self.histories_, self.classes_ = model, histories, model.classes
        self.n_features_in_ = len(model.encoder.columns)
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(X.columns, object)

    def _config(self) -> Config:
        given = {
            key: _plain(value) for key, value in self.get_params().items() if value is not None
        }
        if given["effort"] == 1:
            del given["effort"]
        sections: dict[str, Any] = {
            section: {key: given[key] for key in keys if key in given}
            for section, keys in SETTINGS.items()
        }
        layer = {"activator": given.get("activator"), "dropout": given.get("dropout", 0.0)}
        if "hidden" in given:
            sizes = given["hidden"] if isinstance(given["hidden"], list) else [given["hidden"]]
            sections["model"]["hidden"] = [
                layer | (size if isinstance(size, dict) else {"units": size}) for size in sizes
            ]
        elif any(layer.values()):
            raise InputError("activator and dropout describe your own layers: give hidden too")
        if isinstance(weights := given.get("class_weight"), Mapping):
            weights = {str(label): weight for label, weight in weights.items()}
        sections["training"]["class_weight"] = weights
        seed = given.get("random_state")
        sections["seed"] = (
            seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        )
        return with_settings(parse_config(sections), given.get("settings", {}))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, allow_nan=True, sparse=True, string=True)
        return tags


def _plain(value: Any) -> Any:
    """Search grids hand over NumPy's numbers and tuples, where a config takes Python's own."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value


def _dataset(
    X: Any,
    y: Any,
    weights: Any,
    columns: tuple[Column, ...] | None = None,
    classes: Array | None = None,
    kinds: Any = None,
) -> Dataset:
    table = from_memory(X, columns, kinds)
    labels = as_labels(column_or_1d(y, warn=True) if np.asarray(y).ndim == 2 else y)
    if len(labels.codes) != len(table):
        raise InputError(
            f"X and y have inconsistent numbers of samples: {len(table)} and {len(labels.codes)}"
        )
    if classes is not None:
        labels = Categories(match_labels(labels, classes), classes)
    return Dataset(
        table, labels, weights=None if weights is None else check_weights(weights, len(table))
    )
