import json

import pytest

import minnet
from minnet.config.shipped import example_names, example_path
from minnet.model.fit import fit
from minnet.model.loading import load_partition
from minnet.runs.train import advise


def advice(name, *overrides):
    config = minnet.load_config(example_path(name), [*overrides, "training.engine=numpy"])
    rows = load_partition(config)
    result = fit(config, rows.train, rows.validation)
    return advise(result, rows.train, rows.test and result.model.evaluate(rows.test))


@pytest.mark.parametrize("name", sorted({*example_names()} - {"fashion_mnist"}))  # It needs files.
def test_a_shipped_config_is_healthy(name):
    assert advice(name) == []


def test_the_tuned_default_is_judged_only_when_overridden():
    small = ["data.source=moons", "data.noise=0.5", "data.samples=150", "model.effort=0.1"]
    assert advice("", *small) == []
    assert advice("", *small, "training.epochs=1")[0].startswith("Stopped too soon")


@pytest.mark.parametrize("seed", range(3))
def test_noisy_data_is_no_fault(seed):
    assert advice("moons", "data.noise=0.4", f"seed={seed}") == []


@pytest.mark.parametrize(
    ("name", "faults", "verdict", "setting", "cure"),
    [
        ("wine", "model.scaling=none training.l2=0", "Saturated", "model.scaling", "standard"),
        ("spirals", "training.learning_rate=2", "Dead units", "training.learning_rate", "0.01"),
        ("spirals", "training.epochs=3", "Stopped too soon", "training.epochs", "60"),
        (
            "spirals",
            "data.samples=150 data.noise=1 data.validation=0.3 data.test=0 training.patience=0",
            "Overfitting",
            "training.patience",
            "30",
        ),
    ],
)
def test_the_setting_named_cures_the_fault(name, faults, verdict, setting, cure):
    (said,) = advice(name, *faults.split())
    assert said.startswith(verdict) and setting in said
    assert advice(name, *faults.split(), f"{setting}={cure}") == []


def test_advice_reaches_the_summary_and_the_files(run, tmp_path):
    summary = run("train", "spirals", "--set", "training.epochs=1", "--out", "short").stdout
    (said,) = json.loads((tmp_path / "short/metrics.json").read_text())["advice"]
    assert said in summary and said in (tmp_path / "short/report.html").read_text("utf-8")
