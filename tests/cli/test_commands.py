import io
import json
import os
import pty
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import minnet
from minnet.runs.report import canvas, scores

QUICK = (
    "--set",
    "model.hidden=[16]",
    "--set",
    "training.learning_rate=0.03",
    "--set",
    "training.epochs=40",
)
RUN_FILES = {
    *("model.safetensors", "config.yaml", "metrics.json", "history.csv"),
    *("loss.png", "confusion.png", "report.html"),
}


@pytest.fixture
def run(minnet_cli, orchard):
    return minnet_cli("train", orchard, "--target", "label", *QUICK, "--json")["run"]


def imports_of(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "minnet", *arguments]
    environment = {k: v for k, v in os.environ.items() if k != "DISPLAY"} | {"MPLBACKEND": "TkAgg"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=True)
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


@pytest.mark.slow
def test_iris_writes_its_folder_with_no_display_and_no_numba(here):
    assert not {"numba", "matplotlib.pyplot"} & imports_of("train", "iris")
    assert {path.name for path in here.glob("runs/iris/[!.]*")} == RUN_FILES


@pytest.mark.slow
def test_help_and_predict_import_little(run):
    assert "numpy" not in imports_of("--help")
    assert not {"sklearn", "matplotlib", "numba", "pandas"} & imports_of(
        "predict", run, "orchard.csv"
    )


@pytest.mark.slow
def test_a_terminal_shows_a_progress_bar(here):
    ours, theirs = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "minnet",
        "train",
        "xor",
        "--json",
        "--set",
        "training.epochs=5",
    ]
    output = subprocess.check_output(command, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    assert b"Training" in os.read(ours, 10_000)
    assert json.loads(output)["engine"] == "numpy"


@pytest.mark.slow
def test_a_table_trains_with_only_a_target_and_its_config_reproduces_the_run(minnet_cli, orchard):
    first = minnet_cli("train", orchard, "--target", "label", "--json")
    second = minnet_cli("train", f"{first['run']}/config.yaml", "--json")
    assert first["test"]["accuracy"] > 0.9
    assert first["test"] == second["test"]


def test_the_summary_and_the_history(minnet_cli):
    text = minnet_cli("train", "breast_cancer", "--set", "training.epochs=7").stdout
    for words in ("accuracy", "log loss", "ROC AUC", "precision", "malignant", "limit of 7 epochs"):
        assert words in text
    history = pd.read_csv("runs/breast_cancer/history.csv")
    assert history["epoch"].tolist() == list(range(1, 8))
    assert history["loss"].iloc[-1] < history["loss"].iloc[0]


def test_scaling_is_fitted_on_training_rows_only(minnet_cli, orchard, here):
    (here / "other.csv").write_text("tree,label,age,dose\noak,ripe,900,1\nelm,unripe,900,2\n")
    files = ("--set", "data.test=other.csv", "--set", "data.validation=other.csv")
    result = minnet_cli("train", orchard, "--target", "label", *QUICK, *files, "--json")
    assert result["test"]["rows"] == 2
    assert minnet.load(result["run"]).encoder.scaler.centre[0] == pytest.approx(
        pd.read_csv(orchard)["age"].mean()
    )


def test_an_earlier_run_is_never_overwritten(minnet_cli, here):
    short = ("train", "xor", "--set", "training.epochs=2")
    assert [minnet_cli(*short, "--json")["run"] for _ in range(2)] == ["runs/xor", "runs/xor-2"]
    (here / "mine").mkdir()
    (here / "mine" / "notes.txt").write_text("keep")
    for folder in ("runs/xor", "mine"):
        assert "never overwrites" in minnet_cli(*short, "--out", folder, status=2).stderr
    assert os.listdir("mine") == ["notes.txt"]


@pytest.mark.parametrize(
    ("settings", "status", "message"),
    [
        (["training.optimizer=sgd", "training.learning_rate=1e6"], 1, "diverged in epoch 1"),
        (["model.output.units=2"], 2, "set it to 3"),
        (["model.output={units: 1, activator: softmax}"], 2, "sigmoid"),
        (["model.hidden.0.weights=[[1, 2]]"], 2, "needs 4 rows"),
        (["training.class_weight={rose: 2}"], 2, "no class 'rose'"),
        (["data.source=irs"], 2, "did you mean 'iris'"),
        (["model.hidden=[20000, 20000]"], 2, "limit"),
    ],
)
def test_a_failure_is_one_line_and_leaves_nothing(minnet_cli, here, settings, status, message):
    result = minnet_cli("train", "iris", *(f"--set={s}" for s in settings), status=status)
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert not list(here.glob("runs/*"))


def test_inspect(minnet_cli, orchard):
    found = minnet_cli("inspect", orchard, "--target", "label", "--json")
    assert found["rows"] == 240
    assert found["columns"] == {"age": "number", "dose": "number", "tree": "category"}
    assert found["classes"] == pd.read_csv(orchard)["label"].value_counts().to_dict()
    assert "3 values: ash, elm, oak" in minnet_cli("inspect", orchard, "--target", "label").stdout


def test_predict_matches_columns_by_name_and_warns_of_new_values(minnet_cli, run, here):
    (here / "new.csv").write_text("id,tree,dose,age\n1,oak,0,20\n2,elm,,20\n3,yew,1,50\n")
    result = minnet_cli("predict", run, "new.csv")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert table.columns.tolist() == ["prediction", "p_ripe", "p_unripe"]
    assert table["prediction"].tolist()[:2] == ["ripe", "unripe"]
    assert "'yew'" in result.stderr
    with pytest.warns(minnet.MinnetWarning):
        expected = minnet.load(run).predict_proba(pd.read_csv("new.csv"))
    np.testing.assert_allclose(table.iloc[:, 1:], expected, atol=1e-7)
    assert "overwrite" in minnet_cli("predict", run, "new.csv", "--out", "new.csv", status=2).stderr


def test_evaluate_agrees_with_scikit_learn(minnet_cli, run, here):
    found = minnet_cli("evaluate", run, "orchard.csv", "--importance", "--json")
    frame, model = pd.read_csv("orchard.csv"), minnet.load(run)
    y, p, guess = frame["label"], model.predict_proba(frame), model.predict(frame)
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(y, guess))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, p))
    assert found["roc_auc"] == pytest.approx(metrics.roc_auc_score(y, p[:, 1]))
    assert found["confusion"] == metrics.confusion_matrix(y, guess).tolist()
    precision, recall, *_ = metrics.precision_recall_fscore_support(y, guess, average=None)
    assert [found["classes"]["ripe"][key] for key in ("precision", "recall")] == [
        precision[0],
        recall[0],
    ]
    assert list(found["importance"])[-1] == "dose"
    assert {"roc.png", "calibration.png", "importance.png"} < set(os.listdir(found["figures"]))


@pytest.mark.filterwarnings("error")
@pytest.mark.filterwarnings("error:Glyph")
def test_awkward_labels_stay_text(minnet_cli, here):
    labels = ["$5-$10", "<b>x</b>", "[red]", "=1+1", "山鸢尾", "100%", "\x1b[2Jz"]
    rows = [f"{i % 7 + i / 999:.3f},{labels[i % 7]}" for i in range(140)]
    (here / "odd.csv").write_text("\n".join(["x,label", *rows]), "utf-8")
    shown = minnet_cli("train", "odd.csv", "--target", "label", *QUICK).stdout
    assert all(label in shown for label in [*labels[:-1], r"\x1b[2Jz"])
    assert "<b>x</b>" not in (here / "runs/odd/report.html").read_text("utf-8")
    predicted = pd.read_csv(io.StringIO(minnet_cli("predict", "runs/odd", "odd.csv").stdout))
    assert {"'=1+1", "100%", "$5-$10"} <= set(predicted["prediction"])
    found = {"confusion": [[1, 0], [0, 1]], "classes": [r"$\nonsense$", "$5-$10"]}
    figure = scores.plot_confusion(scores.Scored(None, None, None, found, ""))
    assert canvas.render(figure).startswith(b"\x89PNG")


def test_init_writes_configs_that_train_and_overwrites_none(minnet_cli, orchard):
    minnet_cli("init", "wine")
    assert minnet_cli("train", "wine.yaml", "--json")["test"]["accuracy"] > 0.9
    assert "exists" in minnet_cli("init", "wine", status=2).stderr
    minnet_cli("init", orchard, "--target", "label")
    assert minnet_cli("train", "orchard.yaml", *QUICK, "--json")["test"]["accuracy"] > 0.85


def test_a_missing_extra_names_the_install_command(minnet_cli, run, monkeypatch):
    monkeypatch.delitem(sys.modules, "minnet.export", raising=False)
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "pip install '.[onnx]'" in minnet_cli("export", run, "--out", "m.onnx", status=1).stderr


def test_shell_completion():
    environment = {
        "_MINNET_COMPLETE": "bash_complete",
        "COMP_WORDS": "minnet tr",
        "COMP_CWORD": "1",
    }
    output = subprocess.check_output([sys.executable, "-m", "minnet"], env=os.environ | environment)
    assert output.split() == [b"plain,train"]
