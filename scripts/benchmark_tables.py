"""The tuned default beside scikit-learn's MLP and gradient boosting, on a folder of tables.

    python scripts/benchmark_tables.py FOLDER [--splits 0] [--chart FILE] [--ablate]
                                              [--whole] [--avx2]

Each table is a `.csv.gz` with its label in `target`. A split shuffles the rows by its seed, and
takes a third (at most 5,000) to test on and the next 5,000 at most to train on. The score is the
geometric mean of test error + 0.01. If the folder has a `peers.csv` of other models' errors on
split 0, the chart shows those too.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark_steps import hold_to_avx2
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from minnet import MinnetClassifier
from minnet.runs.report import canvas

ABLATIONS = {
    "the default": {},
    "one network": {"model.members": 1},
    "no pilots": {"model.pilots": 0},
    "no bins": {"model.bins": 0},
    "no components": {"model.components": False},
    "no input scale": {"model.input_scale": False},
    "standard scaling": {"model.scaling": "standard"},
    "no label smoothing": {"training.label_smoothing": 0},
    "effort 0.25": {"model.effort": 0.25},
    "effort 4": {"model.effort": 4},
}
WHOLE = {"adult": 32_561, "letter": 16_000}  # the customary training rows


def pipeline(model):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = (numbers, make_column_selector(dtype_include="number"))
    return make_pipeline(make_column_transformer(columns, remainder=categories), model)


MODELS = {
    "minnet": lambda: MinnetClassifier(random_state=0),
    "sklearn-mlp": lambda: pipeline(MLPClassifier(random_state=0)),
    "sklearn-hgb": lambda: pipeline(HistGradientBoostingClassifier(random_state=0)),
}


def read(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={"target": str})


def try_model(model, train, test):
    start = time.perf_counter()
    model.fit(train.drop(columns="target"), train["target"])
    seconds = time.perf_counter() - start
    p = model.predict_proba(test.drop(columns="target"))
    truth = test["target"].to_numpy()[:, None] == model.classes_
    error = 1 - truth[np.arange(len(p)), p.argmax(1)].mean()
    time.sleep(0.15)  # Idle BLAS and OpenMP threads spin for a while, which would slow the next.
    return {
        "error": error,
        "log_loss": -np.log((p * truth).sum(1).clip(1e-15)).mean(),
        "seconds": seconds,
    }


def compare(folder, models, splits):
    for classes in (2, 3):  # Fill the compile cache.
        MinnetClassifier(engine="compiled", epochs=1).fit(np.eye(30), np.arange(30) % classes)
    results = []
    for path in sorted(folder.glob("*.csv.gz")):
        table = read(path)
        size = min(len(table) // 3, 5000)
        for split in splits:
            rows = table.iloc[np.random.RandomState(split).permutation(len(table))]
            for name, make in models.items():
                figures = try_model(make(), rows[size : size + 5000], rows[:size])
                results.append({"table": path.name[:-7], "model": name, **figures})
    return pd.DataFrame(results)


def score(errors):
    return np.exp(np.log(errors + 0.01).mean())


def chart(errors, path):
    """Each peer's error over minnet's, table by table: right of the line, minnet wins."""
    ratios = (errors + 0.01).div(errors["minnet"] + 0.01, axis=0).drop(columns="minnet")
    ratios = ratios.loc[ratios.min(axis=1).sort_values().index]
    figure, axes = canvas.new_figure(9, 9.5)
    for (peer, column), marker in zip(ratios.items(), "osD^", strict=False):
        name = f"{peer} ({score(errors[peer]):.4f})"
        axes.plot(column.clip(upper=3), range(len(column)), marker, ms=6, alpha=0.85, label=name)
    axes.axvline(1, color="black", label=f"minnet ({score(errors['minnet']):.4f})")
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks([0.7, 1, 1.5, 2, 3], ["0.7", "1", "1.5", "2", "3 or more"])
    axes.set_yticks(range(len(ratios)), [f"{t} ({errors['minnet'][t]:.1%})" for t in ratios.index])
    axes.set(xlabel="(peer's error + 0.01) / (minnet's + 0.01)", ylabel="table (minnet's error)")
    axes.set_title("Right of the line, minnet makes fewer errors", size=14)
    axes.legend(title="score", loc="lower right")
    canvas.save(figure, path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, nargs="+", default=[0])
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--ablate", action="store_true", help="switch each ingredient off in turn")
    parser.add_argument("--whole", action="store_true", help="use all of adult and letter")
    parser.add_argument("--avx2", action="store_true", help="hide AVX-512 from every library")
    options = parser.parse_args()
    if options.avx2:
        hold_to_avx2()
    warnings.simplefilter("ignore")
    if options.whole:
        for name, rows in WHOLE.items():
            table = read(options.folder / f"{name}.csv.gz")
            figures = try_model(MODELS["minnet"](), table[:rows], table[rows:])
            print(f"{name}: accuracy {1 - figures['error']:.4f} in {figures['seconds']:.1f} s")
        return
    variants = {k: lambda s=s: MinnetClassifier(settings=s) for k, s in ABLATIONS.items()}
    results = compare(options.folder, variants if options.ablate else MODELS, options.splits)
    errors = results.pivot_table("error", "table", "model", sort=False)
    if options.splits == [0] and (published := options.folder / "peers.csv").exists():
        others = pd.read_csv(published).pivot_table("test_error", "table", "peer")
        errors = errors.join(others[others.columns.difference(errors.columns)])
    print(errors.round(4).to_string(), end="\n\n")
    totals = results.groupby("model", sort=False).agg(
        score=("error", score), log_loss=("log_loss", "mean"), seconds=("seconds", "sum")
    )
    totals["seconds"] /= len(options.splits)
    print(totals.round(4).to_string())
    if options.chart:
        chart(errors, options.chart)


if __name__ == "__main__":
    main()
