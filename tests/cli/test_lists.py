import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import minnet

TRAIN = ["train", "customers.csv", "--target", "churn", "--set", "model.effort=0.3"]
ODD_IDS = ["007", "N/A", "1.50", "12345678901234567890", "a,b", 'say "hi"', "", "1E5", "null "]


def read(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype={"customer id": str})


def test_a_ranked_list_has_ids_a_cut_off_and_reasons(minnet_cli, customers):
    minnet_cli(*TRAIN, "--out", "r")
    options = [
        "--keep",
        "Customer ID",
        "--keep",
        "tenure",
        "--threshold",
        0.2,
        "--why",
        2,
        "--rank",
    ]
    calls = read(minnet_cli("predict", "r", "current.csv", *options))
    assert list(calls) == [
        "customer id",
        "tenure",
        "prediction",
        "p_Left",
        "p_Stayed",
        "why_1",
        "why_2",
    ]
    assert calls["p_Left"].is_monotonic_decreasing
    assert ((calls["prediction"] == "Left") == (calls["p_Left"] > 0.2)).all()
    known = customers.set_index("customer id").loc[calls["customer id"]]
    np.testing.assert_allclose(calls["p_Left"], minnet.load("r").predict_proba(known)[:, 0], 1e-6)
    first = sorted(calls.loc[0, ["why_1", "why_2"]])
    assert first[0].startswith("contract = monthly raises p_Left by 0.")
    assert first[1].startswith(f"tenure = {calls.loc[0, 'tenure']} raises")

    scores = minnet_cli("evaluate", "r", "customers.csv", "--threshold", 0.2, "--json")
    left, p = known["churn"] == "Left", calls["p_Left"]
    assert scores["pr_auc"] == pytest.approx(metrics.average_precision_score(left, p))
    assert scores["roc_auc"] == pytest.approx(metrics.roc_auc_score(left, p))
    (cut,) = (each for each in scores["cutoffs"] if each["threshold"] == 0.2)
    assert (
        cut["recall"] == scores["classes"]["Left"]["recall"] == metrics.recall_score(left, p > 0.2)
    )
    assert (cut["precision"], cut["flagged"]) == (
        metrics.precision_score(left, p > 0.2),
        (p > 0.2).mean(),
    )


@pytest.mark.parametrize("rows", [9, pytest.param(180_000, marks=pytest.mark.slow)])
def test_kept_cells_are_as_typed(minnet_cli, customers, here, rows):
    minnet_cli(*TRAIN, "--set", "model.effort=0.02", "--out", "r")
    ids = ODD_IDS * (rows // 9)
    with open("new.csv", "w", newline="") as file:
        lines = ([name, "05", 70.0, "monthly"] for name in ids)
        csv.writer(file).writerows([["ref", "tenure", "spend", "contract"], *lines])
    text = minnet_cli("predict", "r", "new.csv", "--keep", "ref", "--keep", "tenure").stdout
    assert [row[:2] for row in csv.reader(io.StringIO(text))][1:] == [[name, "05"] for name in ids]
    assert (
        "did you mean 'ref'"
        in minnet_cli("predict", "r", "new.csv", "--keep", "reff", status=2).stderr
    )


def test_a_threshold_needs_a_yes_or_no(minnet_cli, houses):
    minnet_cli("train", "houses.csv", "--target", "price", "--set", "model.effort=0.02")
    refused = minnet_cli("predict", "runs/houses", "houses.csv", "--threshold", 0.3, status=2)
    assert "two classes or flags" in refused.stderr


@pytest.mark.slow(compiles=False)
def test_scores_stand_beside_guessing_and_noise_is_called_noise(minnet_cli, customers, here):
    good = minnet_cli(*TRAIN, "--json")
    share = (customers["churn"] == "Left").mean()
    assert good["baseline"].keys() == good["test"].keys()
    assert good["baseline"]["accuracy"] == pytest.approx(1 - share, abs=0.01)
    assert good["baseline"]["pr_auc"] == pytest.approx(share, abs=0.01)
    accuracy = good["test"]["accuracy"]
    assert good["margins"]["accuracy"] == pytest.approx(
        1.96 * (accuracy * (1 - accuracy) / 180) ** 0.5, 0.3
    )
    assert list(good["importance"])[-1] == "spend"
    assert good["warnings"] == []

    customers["churn"] = np.where(np.random.default_rng(1).random(900) < 0.03, "Left", "Stayed")
    customers["tenure"] = ["soon", *customers["tenure"][1:]]
    customers.to_csv("customers.csv", index=False)
    assert "no better than always guessing" in minnet_cli(*TRAIN, "--out", "noise").stdout
    warnings = json.loads((here / "noise/metrics.json").read_text())["warnings"]
    assert "no better" in warnings[0] and "'soon' is not a number" in warnings[1]
    assert "is not a number" in (here / "noise/report.html").read_text("utf-8")


@pytest.mark.parametrize("more", [[], ["--set", "model.hidden=[32]", "--set", "model.effort=1"]])
@pytest.mark.slow(compiles=False)
def test_refit_saves_a_model_of_every_row_and_keeps_the_honest_scores(minnet_cli, customers, more):
    later = customers[:300].assign(
        contract="trial", churn="Left", spend=lambda frame: frame["spend"] + 1
    )
    later[::2] = customers[:300:2].assign(spend=1.0)
    later.to_csv("later.csv", index=False)
    source = [*TRAIN, *more, "--set", "data.test=later.csv", "--json"]
    plain, refitted = (
        minnet_cli(*source, "--out", "a"),
        minnet_cli(*source, "--refit", "--out", "b"),
    )
    assert (plain["refit"], refitted["refit"]) == (None, {"rows": 1200})
    assert refitted["test"] == plain["test"]
    assert (minnet.load("b").predict(later[1::2]) == "Left").mean() > 0.95
    assert minnet.load_config("b/config.yaml").data.refit


@pytest.mark.slow(compiles=False)
def test_refit_keeps_the_positive_class_and_a_test_file_may_have_a_new_one(minnet_cli, customers):
    later = pd.concat([customers] * 2).assign(churn="Left", spend=np.arange(1800) / 7)
    later.iloc[:3, -1] = "Paused"
    later.to_csv("later.csv", index=False)
    found = minnet_cli(*TRAIN, "--set", "data.test=later.csv", "--refit", "--out", "r", "--json")
    assert found["refit"] == {"rows": 900 + 1797}
    assert "p_Left" in read(minnet_cli("predict", "r", "current.csv", "--why", 1))["why_1"][0]


def test_a_handful_of_test_rows_is_said_to_be_too_few(minnet_cli, customers):
    customers[:30].to_csv("customers.csv", index=False)
    assert "too few scored rows" in minnet_cli(*TRAIN).stdout
