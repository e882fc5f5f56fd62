"""The tuned default for amounts, beside scikit-learn's MLP, on a folder of tables.

    python scripts/benchmark_regression.py FOLDER [--splits 0] [--peers FILE] [--avx2]

The tables and splits are as for benchmark_tables.py, with an amount in `target`. A table's score
is the RMSE over the test amounts' standard deviation, and the whole score is the geometric mean.
`--peers` is a CSV of other models' scores on split 0, with the columns table, peer and score.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark_steps import hold_to_avx2
from benchmark_tables import pipeline
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from minnet import MinnetRegressor

MODELS = {
    "minnet": lambda: MinnetRegressor(random_state=0),
    "sklearn-mlp": lambda: TransformedTargetRegressor(
        pipeline(MLPRegressor(random_state=0)), transformer=StandardScaler()
    ),
}


def with_dates_as_numbers(table):
    """For the peers: a day count, a weekday and a day of the year."""
    table = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        if table[name].dropna().astype(str).str.match(r"\d{4}-\d\d-\d\d").all():
            dates = pd.to_datetime(table[name])
            table[name] = (dates - dates.min()).dt.days
            table[f"{name} weekday"], table[f"{name} day"] = dates.dt.weekday, dates.dt.dayofyear
    return table


def try_model(model, train, test):
    start = time.perf_counter()
    model.fit(train.drop(columns="target"), train["target"])
    figures, truth = {"seconds": time.perf_counter() - start}, test["target"].to_numpy()
    figures["score"] = (
        np.sqrt(np.mean((model.predict(test.drop(columns="target")) - truth) ** 2)) / truth.std()
    )
    if hasattr(model, "predict_interval"):
        low, high = model.predict_interval(test.drop(columns="target")).T
        figures["coverage"] = np.mean((low <= truth) & (truth <= high))
    time.sleep(0.15)  # Idle BLAS threads spin for a while, which would slow the next.
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, nargs="+", default=[0])
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--avx2", action="store_true", help="hide AVX-512 from every library")
    options = parser.parse_args()
    if options.avx2:
        hold_to_avx2()
    warnings.simplefilter("ignore")
    MinnetRegressor(engine="compiled", epochs=1).fit(np.eye(30), np.arange(30))  # Fill the cache.
    results = []
    for path in sorted(options.folder.glob("*.csv.gz")):
        table = pd.read_csv(path)
        size = min(len(table) // 3, 5000)
        for split in options.splits:
            rows = table.iloc[np.random.RandomState(split).permutation(len(table))]
            for name, make in MODELS.items():
                own = rows if name == "minnet" else with_dates_as_numbers(rows)
                figures = try_model(make(), own[size : size + 5000], own[:size])
                results.append({"table": path.name[:-7], "model": name, **figures})

    results = pd.DataFrame(results)
    scores = results.pivot_table("score", "table", "model")
    if options.peers:
        others = pd.read_csv(options.peers).pivot_table("score", "table", "peer")
        others = others.reindex(scores.index).dropna(axis=1)
        scores = scores.join(others[others.columns.difference(scores.columns)])
    coverage = results.groupby("table")["coverage"].mean()
    print(scores.assign(coverage=coverage).round(3).to_string(), end="\n\n")
    best = (scores["minnet"] / scores.drop(columns="minnet").median(axis=1)).idxmin()
    totals = {
        "score": np.exp(np.log(scores).mean()),
        f"without {best}": np.exp(np.log(scores.drop(best)).mean()),
        "seconds": results.groupby("model")["seconds"].sum() / len(options.splits),
    }
    print(pd.DataFrame(totals).round(4).to_string())
    print(f"\nInside the 90% interval: {coverage.mean():.1%}, and at least {coverage.min():.1%}")


if __name__ == "__main__":
    main()
