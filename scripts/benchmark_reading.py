"""Seconds and peak memory to read and encode a clean CSV: minnet beside pandas and scikit-learn.

    python scripts/benchmark_reading.py [--rows 1000000] [--rounds 3]

The file has 20 columns: 15 of numbers, 4 of categories and the label. "train" reads it whole, fits
an encoder and encodes it. "predict" encodes it with an encoder fitted beforehand, as a prediction
does. Each run has a process of its own, and the best time counts. The clock starts after pandas
and scikit-learn are imported, but before the libraries that minnet imports on demand.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

NUMBERS = [f"x{i}" for i in range(15)]
CATEGORIES = [f"c{i}" for i in range(4)]


def write_table(path, rows):
    import polars as pl

    random = np.random.default_rng(0)
    columns = {name: random.normal(size=rows).round(5) for name in NUMBERS[:12]}
    columns |= {name: random.integers(0, 1000, rows) for name in NUMBERS[12:]}
    towns = ["Aarhus", "Bergen", "Cork", "Delft", "Espoo"]
    columns |= {name: random.choice(towns, rows) for name in CATEGORIES}
    pl.DataFrame(columns | {"label": random.choice(["no", "yes"], rows)}).write_csv(path)


def run_minnet(task, path, sample):
    from minnet.data.encoding.encoder import Encoder
    from minnet.data.reading.files import read_chunks, read_dataset

    if task == "train":
        start = time.perf_counter()
        table = read_dataset(path, "label").table
        shape = Encoder.fit(table).encode(table).shape
    else:
        encoder = Encoder.fit(read_dataset(sample, "label").table)
        start = time.perf_counter()
        rows = sum(len(encoder.encode(table)) for table, _ in read_chunks(path, encoder.columns))
        shape = rows, encoder.width
    return time.perf_counter() - start, peak_megabytes(), shape


def run_peer(task, path, sample):
    import pandas as pd
    from sklearn.compose import make_column_transformer
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    encoder = make_column_transformer((StandardScaler(), NUMBERS), (OneHotEncoder(), CATEGORIES))
    encode = (
        encoder.fit_transform if task == "train" else encoder.fit(pd.read_csv(sample)).transform
    )
    start = time.perf_counter()
    shape = encode(pd.read_csv(path)).shape
    return time.perf_counter() - start, peak_megabytes(), shape


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    readers = {"minnet": run_minnet, "pandas + ColumnTransformer": run_peer}
    with tempfile.TemporaryDirectory() as folder:
        path, sample = Path(folder, "table.csv"), Path(folder, "sample.csv")
        in_new_process(write_table, path, arguments.rows)
        in_new_process(write_table, sample, 1000)
        print(f"{'task':8}{'reader':28}{'seconds':>8}{'peak MB':>9}  encoded shape")
        for task in ("train", "predict"):
            rounds = [
                {name: in_new_process(run, task, path, sample) for name, run in readers.items()}
                for _ in range(arguments.rounds)
            ]
            for name in readers:
                seconds, megabytes, shape = min(results[name] for results in rounds)
                print(f"{task:8}{name:28}{seconds:8.2f}{megabytes:9.0f}  {shape}")


if __name__ == "__main__":
    main()
