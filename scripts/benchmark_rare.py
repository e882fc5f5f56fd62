"""The tuned default beside logistic regression, on a folder of tables with a rare class.

    python scripts/benchmark_rare.py FOLDER [--splits 0]

Tables and splits are as for benchmark_tables.py, but with up to 10,000 rows on each side. A table's
score is the log loss over that of always giving the base rate; the whole is the geometric mean.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark_tables import pipeline, read, try_model
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegressionCV

from minnet import MinnetClassifier

MODELS = {
    "minnet": MinnetClassifier,
    "logistic": lambda: pipeline(LogisticRegressionCV(scoring="neg_log_loss")),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, nargs="+", default=[0])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    results = []
    for path in sorted(options.folder.glob("*.csv.gz")):
        table = read(path)
        size = min(len(table) // 3, 10_000)
        for split in options.splits:
            rows = table.iloc[np.random.RandomState(split).permutation(len(table))]
            sides = rows[size : size + 10_000], rows[:size]
            guessing = try_model(DummyClassifier(), *sides)["log_loss"]
            for name, make in MODELS.items():
                score = try_model(make(), *sides)["log_loss"] / guessing
                results.append({"table": path.name[:-7], "model": name, "score": score})
    scores = pd.DataFrame(results).pivot_table("score", "table", "model")
    scores.loc["all"] = np.exp(np.log(scores).mean())
    print(scores.round(3).to_string())


if __name__ == "__main__":
    main()
