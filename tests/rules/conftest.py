"""Seeded tables with every awkward kind of column, for the five rules of docs/rules.md."""

import io

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def make_table():
    def make(seed, rows=200):
        """All its cells are text, as in a file."""
        rng = np.random.default_rng(seed)
        weight, years = rng.normal(50, 8, rows), rng.integers(0, 30, rows)
        days = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 600, rows), "D")
        table = pd.DataFrame(
            {
                "shade": rng.choice(["red", "Red", "dark  blue", "dark blue", ""], rows),
                "weight": [f"{value:.3f}" for value in weight],
                "years": np.where(rng.random(rows) < 0.2, "some", years.astype(str)),
                "level": [f"{rng.choice(['', '', '', '<', '>'])}{n}" for n in years + 20],
                "member": rng.choice(["True", "False"], rows),
                "zip": rng.choice(["00417", "01234", "10115"], rows),
                "joined": days.strftime("%d/%m/%Y"),
                "visits": rng.choice(["1", "2", "7", "-999", ""], rows),
            }
        )
        is_high = (weight > 50) != (table["member"] == "True")
        return table.assign(label=np.where(is_high, "high", "low"))

    return make


@pytest.fixture
def fit(minnet_cli):
    def fit(table, *settings, out="run"):
        table.to_csv("train.csv", index=False)
        settings = ("model.effort=0.1", "training.engine=numpy", "data.missing=[-999]", *settings)
        options = [part for setting in settings for part in ("--set", setting)]
        return minnet_cli("train", "train.csv", "--target=label", "--out", out, "--json", *options)

    return fit


@pytest.fixture
def predict(minnet_cli):
    def predict(rows, status=0, **options):
        """The first class's probabilities, and the warnings."""
        rows.to_csv("new.csv", index=False, **options)
        result = minnet_cli("predict", "run", "new.csv", status=status)
        if status:
            return result.stderr
        return pd.read_csv(io.StringIO(result.stdout)).iloc[:, 1].to_numpy(), result.stderr

    return predict
