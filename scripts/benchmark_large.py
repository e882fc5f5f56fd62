"""The tuned default beside LightGBM on large tables, and beside TF-IDF on text.

    python scripts/benchmark_large.py large FOLDER [--split 0] [--avx2]
    python scripts/benchmark_large.py text FOLDER [--split 0] [--avx2]
    python scripts/benchmark_large.py memory

Each table is a `.csv.gz` with its target in `target`, shuffled by the split's seed. Of a large one,
the first 20,000 rows are the test set, and the rest train; a made-up million rows join them. Text
tables are split as in benchmark_tables.py. Times include encoding, and are the best of --rounds.
LightGBM is not among minnet's dependencies: install it first.
"""

import argparse
import threading
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark_steps import hold_to_avx2
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.pipeline import make_pipeline, make_union

from minnet import MinnetClassifier, MinnetRegressor

TEST_ROWS = 20_000


def made_up_table(rows=1_000_000 + TEST_ROWS):
    """20 numbers, of which 12 matter: through products, a threshold and a wave."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 20))
    logits = (
        x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + (x[:, 3] > 0.5) * x[:, 4] + abs(x[:, 5]) - 0.8
    )
    logits += x[:, 6:12] @ np.linspace(0.6, 0.1, 6)
    table = pd.DataFrame(x, columns=[f"x{n}" for n in range(20)], copy=False)
    table["target"] = rng.random(rows) < 1 / (1 + np.exp(-1.5 * logits))
    return table


def made_up_documents(rows=11_000, words=50_000, classes=20):
    rng = np.random.default_rng(0)
    y, starts = rng.integers(classes, size=rows), np.arange(rows + 1) * 150
    used = (words * rng.random((rows, 150)) ** 3).astype(np.int32)
    used[:, :8] += y[:, None] - used[:, :8] % classes
    return sparse.csr_array((np.ones(used.size), used.ravel(), starts), (rows, words)), y


def minnet(is_amount, effort=1.0):
    return (MinnetRegressor if is_amount else MinnetClassifier)(effort=effort)


def lightgbm(is_amount):
    from lightgbm import LGBMClassifier, LGBMRegressor

    return (LGBMRegressor if is_amount else LGBMClassifier)(verbose=-1)


def tf_idf(columns):
    words = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2))
    pieces = TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(2, 5))
    each = [(make_union(words, pieces), name) for name in columns]
    return make_pipeline(make_column_transformer(*each), LogisticRegression(C=10, max_iter=1000))


def best_time(fit, rounds):
    seconds = []
    for _ in range(rounds):
        time.sleep(0.2)  # Idle threads of the one before spin for a while.
        start = time.perf_counter()
        model = fit()
        seconds.append(time.perf_counter() - start)
    return model, min(seconds)


def split(table, seed, size):
    rows = table.iloc[np.random.RandomState(seed).permutation(len(table))]
    x, y = rows.drop(columns="target"), rows["target"]
    return x[size:], y[size:], x[:size], y[:size]


def compare_large(name, table, seed, rounds):
    x, y, x_test, y_test = split(table, seed, TEST_ROWS)
    is_amount = y.dtype.kind == "f"
    texts = dict.fromkeys(x.select_dtypes(exclude=["number", "bool"]), "category")
    for model_name, fit, rows in [
        ("LightGBM", lambda: lightgbm(is_amount).fit(x.astype(texts), y), x_test.astype(texts)),
        ("minnet", lambda: minnet(is_amount).fit(x, y), x_test),
        ("minnet, effort 0.25", lambda: minnet(is_amount, 0.25).fit(x, y), x_test),
    ]:
        model, seconds = best_time(fit, rounds)
        if is_amount:
            loss = root_mean_squared_error(y_test, model.predict(rows)) / y_test.std(ddof=0)
        else:
            loss = log_loss(y_test, model.predict_proba(rows))
        print(f"{name:16}{model_name:22}loss {loss:.4f} in {seconds:.2f} s", flush=True)


def compare_text(name, table, seed, rounds):
    x, y, x_test, y_test = split(table.fillna(""), seed, min(len(table) // 3, 5000))
    for model_name, make in [("TF-IDF", lambda: tf_idf(x.columns)), ("minnet", MinnetClassifier)]:
        model, seconds = best_time(lambda make=make: make().fit(x, y), rounds)
        error = 1 - model.score(x_test, y_test)
        print(f"{name:16}{model_name:22}error {error:.4f} in {seconds:.2f} s", flush=True)


def peak_memory(case):
    """Megabytes above the loaded data, in a process of its own. It reads Linux's /proc."""

    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6

    def watch():
        while not done.wait(0.002):
            sizes.append(resident())

    if case == "table":
        x = made_up_table(1_000_000)
        y = x.pop("target")
    else:
        x, y = made_up_documents()
    sizes, done = [resident()], threading.Event()
    threading.Thread(target=watch).start()
    start = time.perf_counter()
    MinnetClassifier().fit(x, y)
    done.set()
    return max(sizes) - sizes[0], time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["large", "text", "memory"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--split", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--avx2", action="store_true", help="hide AVX-512 from every library")
    options = parser.parse_args()
    if options.avx2:
        hold_to_avx2()
    warnings.simplefilter("ignore")
    if options.suite == "memory":
        for case in ("table", "documents"):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                megabytes, seconds = pool.submit(peak_memory, case).result()
            print(f"{case}: {megabytes:.0f} MB above the data, in {seconds:.1f} s")
        return
    compare = compare_large if options.suite == "large" else compare_text
    for path in sorted(options.folder.glob("*.csv.gz")):
        compare(path.name[:-7], pd.read_csv(path), options.split, options.rounds)
    if options.suite == "large":
        compare("made-up", made_up_table(), options.split, options.rounds)


if __name__ == "__main__":
    main()
