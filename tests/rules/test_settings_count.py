"""Rule 5: a setting that is accepted has an effect, or the user is told that it has none."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import minnet
from minnet import MinnetClassifier, MinnetWarning

X = np.random.default_rng(0).normal(size=(80, 3))
Y = X[:, 0] + np.random.default_rng(1).normal(size=80) > 0
# For each setting, a value that is no default.
VALUES = {
    "data.samples": 100,
    "data.noise": 0.5,
    "data.validation": 0.3,
    "model.effort": 0.02,
    "model.members": 3,
    "model.pilots": 1,
    "model.scaling": "range",
    "model.bins": 5,
    "model.input_l1": 0.1,
    "model.output.init": "normal",
    "model.loss": "squared_error",
    "training.learning_rate": 0.05,
    "training.nesterov": True,
    "training.weight_decay": 0.5,
    "training.l2": 0.1,
    "training.clip": 0.01,
    "training.label_smoothing": 0.2,
    "training.class_weight": "balanced",
    "training.warmup": 0.5,
    "training.step_every": 1,
    "training.step_gamma": 0.5,
    "training.batch_size": 7,
}
CONTEXTS = {
    "model.hidden": [None, [4]],
    "model.input_scale": [None, True, False],
    "data.validation": [None, 0],
    "training.schedule": [None, "constant", "step", "warmup_cosine"],
    "training.momentum": [None, 0.9],
}


def outcome(settings):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = MinnetClassifier(engine="numpy", settings=settings).fit(X, Y)
    return model.predict_proba(X), " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize("key", VALUES)
@pytest.mark.slow
def test_a_setting_changes_the_model_or_is_named(key):
    rng = np.random.default_rng(list(key.encode()))
    for _ in range(3):
        settings = {name: values[rng.integers(len(values))] for name, values in CONTEXTS.items()}
        settings |= {"training.optimizer": "sgd", "training.epochs": 3, "model.members": 2}
        settings["training.step_every"] = 2
        before, _ = outcome(settings)
        after, said = outcome(settings | {key: VALUES[key]})
        assert np.array_equal(before, after) == (f"{key} has no effect" in said), settings


@pytest.mark.parametrize(
    "settings",
    [
        ["model.effort=0.1"],
        ["model.effort=0.1", "data.validation=0"],
        ["model.hidden=[4]", "model.effort=2", "training.warmup=0.3", "data.noise=0.2"],
    ],
)
@pytest.mark.slow
def test_a_stored_config_trains_the_same_model_with_no_warning(minnet_cli, orchard, settings):
    options = [f"--set={setting}" for setting in settings]
    minnet_cli("train", orchard, "--target=label", "--out=first", *options)
    assert not minnet_cli("train", "first/config.yaml", "--out=second").stderr
    first, second = (minnet.load(run).networks[-1].flat for run in ("first", "second"))
    np.testing.assert_array_equal(first, second)
    again = minnet_cli("train", "first/config.yaml", "--set=model.effort=4")
    assert "model.effort has no effect" in again.stderr


def test_reading_options_that_do_not_apply_are_named(minnet_cli, orchard):
    options = ["--target=label", "--set=data.sheet=2", "--set=data.date_format=%d/%m/%Y"]
    said = minnet_cli("train", orchard, "--out=run", "--set=model.hidden=[2]", *options).stderr
    assert "data.sheet has no effect" in said
    assert "data.date_format has no effect" in said
    said = minnet_cli("predict", "run", orchard, "--set=data.kinds.age=category").stderr
    assert "data.kinds has no effect" in said


def test_an_estimator_takes_the_data_settings_that_it_can_and_names_the_others():
    marked, blank = (np.where(X > 1, value, X) for value in (-999, np.nan))
    first = MinnetClassifier(2, epochs=2, settings={"data.missing": [-999]}).fit(marked, Y)
    second = MinnetClassifier(2, epochs=2).fit(blank, Y)
    np.testing.assert_array_equal(first.predict_proba(marked), second.predict_proba(blank))
    with pytest.warns(MinnetWarning, match="data.group has no effect"):
        MinnetClassifier(2, epochs=2, settings={"data.group": "col1"}).fit(X, Y)


def test_partial_fit_follows_set_params():
    def after(**changes):
        model = MinnetClassifier(4, optimizer="sgd").partial_fit(X, Y, classes=[False, True])
        start = model.networks_[0].flat.copy()
        model.set_params(batch_size=80, **changes).partial_fit(X, Y)
        return model.networks_[0].flat - start

    np.testing.assert_allclose(after(learning_rate=0.5), 5 * after(learning_rate=0.1), atol=1e-6)
    assert np.abs(after(optimizer="adam", learning_rate=0.1)).max() > 0.01
    with pytest.warns(MinnetWarning, match="hidden has no effect"):
        after(hidden=9)


def test_a_validation_file_has_its_weights(minnet_cli, orchard):
    table = pd.read_csv(orchard).assign(w=np.arange(240) % 2)
    table.to_csv("all.csv", index=False)
    table[table["w"] > 0].to_csv("half.csv", index=False)
    losses = []
    for name in ("all", "half"):
        options = ["data.weight=w", f"data.validation={name}.csv", "model.hidden=[2]"]
        options = [f"--set={option}" for option in [*options, "training.epochs=2"]]
        minnet_cli("train", "all.csv", "--target=label", f"--out={name}", *options)
        losses.append(pd.read_csv(Path(name, "history.csv"))["validation_loss"])
    np.testing.assert_allclose(*losses, rtol=1e-5)


def test_the_loss_plot_says_how_its_curves_differ():
    model = MinnetClassifier(4, dropout=0.5, label_smoothing=0.1, epochs=2).fit(X, Y)
    assert "with dropout and label smoothing" in minnet.plot_loss(model.histories_).get_supxlabel()
