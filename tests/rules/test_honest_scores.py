"""Rule 3: no copy of a test row, and no ID, helps a test score."""

import numpy as np
import pandas as pd
import pytest

from minnet.data.copies import find_copies
from minnet.data.dataset import Dataset
from minnet.data.reading.frames import from_memory
from minnet.data.splits import folds, split
from minnet.data.targets import Classes

FEATURES = {
    "measurements": lambda rng, rows: rng.normal(size=(rows, 6)).round(2),
    "two measurements": lambda rng, rows: rng.normal(size=(rows, 2)).round(2),
    "many flags": lambda rng, rows: rng.integers(0, 2, (rows, 30)),
    "an income and flags": lambda rng, rows: rng.integers(0, [90_000, 2, 2, 2], (rows, 4)),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", FEATURES)
def test_copies_stay_on_one_side_of_every_split(kind, seed):
    rng = np.random.default_rng(seed)
    x, y = FEATURES[kind](rng, 300), (rng.random(300) < 0.15).astype(int)
    rows = np.append(np.arange(300), rng.choice(np.flatnonzero(y), 200))
    for groups in (None, np.arange(500)):
        data = Dataset(from_memory(x[rows]), Classes(np.arange(2)), y[rows], groups)
        for kept, held in [split(data, 0.2, rng), *folds(data, 4, rng)]:
            assert not set(rows[kept]) & set(rows[held])
            assert 0.1 < len(held) / 500 < 0.35


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("columns", "values"), [(1, 9), (3, 2), (5, 4), (12, 2), (16, 2)])
@pytest.mark.parametrize("is_correlated", [False, True])
def test_rows_that_agree_by_chance_are_no_copies(seed, columns, values, is_correlated):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, values, (2000, columns))
    if is_correlated:
        x = np.where(rng.random(x.shape) < 0.6, x[:, :1], x)
    np.testing.assert_array_equal(find_copies(list(x.T), [], x.sum(1) % 2), np.arange(2000))


@pytest.mark.parametrize("kind", ["flags among chance repeats", "relabelled", "later"])
def test_copies_are_found_however_they_hide(kind):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(5000, 20)), (rng.random(5000) < 0.1).astype(int)
    rows = np.append(np.arange(5000), rng.choice(np.flatnonzero(y), 4000))
    x = x > 0.5 if kind.startswith("flags") else x
    y = y[rows] ^ (rng.random(9000) < (0.05 if kind == "relabelled" else 0))
    times = np.arange(9000) if kind == "later" else None
    data = Dataset(from_memory(x[rows]), Classes(np.arange(2)), y, times=times)
    for kept, held in [split(data, 0.2, rng), *folds(data, 2, rng)]:
        assert np.isin(rows[held], rows[kept]).mean() < 0.02


def test_oversampled_noise_scores_as_noise(fit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 8)).round(2), columns=list("abcdefgh"))
    table["label"] = rng.random(400) < 0.2
    table.insert(0, "customer_id", np.argsort(np.argsort(table["label"])) * 7)
    repeated = pd.concat([table, table[table["label"]].sample(240, replace=True, random_state=0)])
    assert fit(repeated)["test"]["roc_auc"] < 0.7


def test_training_leaves_out_the_rows_of_a_test_file(fit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 20))).add_prefix("x")
    table["label"] = rng.random(300) < 0.5
    table[:150].astype("float32").to_parquet("test.parquet")
    assert fit(table, "data.test=test.parquet", "model.pilots=0")["test"]["roc_auc"] < 0.65


RNG = np.random.default_rng(0)
SCATTERED = RNG.choice(9_000_000, 200, replace=False) + 1_000_000


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        ("account_number", SCATTERED, True),
        ("EmployeeNumber", np.cumsum(RNG.integers(1, 4, 200)), True),
        ("Policy No.", SCATTERED, True),
        ("Kundennummer", SCATTERED, True),
        ("order #", SCATTERED, True),
        ("PATIENT", SCATTERED, True),
        ("lfd", np.cumsum(RNG.integers(1, 4, 200)), True),
        ("patient_nbr", SCATTERED, True),
        ("SK_ID_CURR", SCATTERED, True),
        ("movieid", SCATTERED, True),
        ("claim", RNG.lognormal(10, 1, 200).round(), False),
        ("price_index", RNG.normal(1e6, 1e5, 200).round(), False),
        ("paid", SCATTERED, False),
        ("income", SCATTERED, False),
        ("income", np.sort(SCATTERED), False),
        ("number_of_visitors", SCATTERED, False),
        ("shoe_number", RNG.integers(35, 48, 200), False),
        ("reynolds_number", SCATTERED / 7, False),
    ],
)
def test_ids_are_ignored_and_amounts_are_not(name, values, is_id):
    table = from_memory({"a": RNG.random(200), name: values, "b": RNG.random(200)})
    assert (table.columns[1].kind == "ignored") == is_id
