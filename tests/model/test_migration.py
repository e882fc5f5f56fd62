"""What release 0.1.0 stored still opens, predicts, trains and resumes."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import minnet
from minnet.model.file import save


@pytest.fixture(autouse=True)
def stored(here):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/release-0.1.0", here, dirs_exist_ok=True)


def assert_predicts(result, expected):
    found, expected = pd.read_csv(io.StringIO(result.stdout)), pd.read_csv(expected)
    pd.testing.assert_frame_equal(found, expected, atol=1e-5)


@pytest.mark.parametrize("run", ["tuned", "plain"])
@pytest.mark.slow
def test_a_model_predicts_as_it_did_also_when_saved_again(minnet_cli, run):
    save(minnet.load(run), "again.safetensors")
    for model in (run, "again.safetensors"):
        assert_predicts(minnet_cli("predict", model, "new.csv"), f"{run}/predictions.csv")
    assert minnet_cli("evaluate", run, "new.csv", "--importance", "--json")["rows"] == 24
    assert "agrees" in minnet_cli("export", run, "--out", "model.onnx").stderr


@pytest.mark.parametrize("run", ["tuned", "plain"])
@pytest.mark.slow
def test_a_config_trains_with_no_warning_and_runs_compare(minnet_cli, run):
    result = minnet_cli("train", f"{run}/config.yaml", "--set=data.source=customers.csv")
    assert not result.stderr
    old, new = minnet_cli("compare", run, "runs/config", "--json")["runs"]
    assert old["task"] == new["task"] == "classification"
    assert old["epochs"] == new["epochs"] or run == "tuned"  # Its pilots may choose otherwise.
    np.testing.assert_allclose(new["test"]["log_loss"], old["test"]["log_loss"], atol=0.1)


def test_an_interrupted_run_ends_as_it_would_have_but_only_on_its_own_rows(minnet_cli):
    command = ["train", "interrupted.yaml", "--out=interrupted", "--resume"]
    assert "changed" in minnet_cli(*command, "--set=data.test=0.3", status=2).stderr
    minnet_cli(*command)
    assert_predicts(minnet_cli("predict", "interrupted", "new.csv"), "interrupted.csv")


@pytest.mark.parametrize("kind", ["amounts", "flags", "text"])
def test_models_of_version_2_predict_and_explain_as_they_did(minnet_cli, kind):
    folder = Path(__file__).parent.parent / "fixtures" / "version-2"
    result = minnet_cli("predict", folder / f"{kind}.safetensors", folder / "rows.csv", "--why", 1)
    found, stored = pd.read_csv(io.StringIO(result.stdout)), pd.read_csv(folder / f"{kind}.csv")
    for frame in (found, stored):
        frame["why_1"] = frame["why_1"].str.partition(" by ")[0]
    pd.testing.assert_frame_equal(found, stored, rtol=1e-6)
