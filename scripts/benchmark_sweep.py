"""Seconds for a 24-setting, 5-fold sweep on digits: minnet beside scikit-learn's GridSearchCV.

    python scripts/benchmark_sweep.py [--epochs 200] [--rounds 3]

Both sides train the same networks with Adam, in float32, on batches of 32, for every epoch, and
then refit the winner and score it on the test rows. minnet also writes its tables and figures.
Each time is that of a whole process, held to one core or two (which needs Linux), with minnet's
compile cache warm, and Python's bytecode cached for both sides as after a pip install. The best
of the rounds counts.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HIDDEN = [[32], [64], [128], [64, 64]]
RATES = [0.0003, 0.001, 0.003]
PENALTIES = [1e-5, 1e-3]
BATCH, FOLDS = 32, 5


def minnet_config(epochs, engine="auto"):
    grid = {"model.hidden": HIDDEN, "training.learning_rate": RATES, "training.l2": PENALTIES}
    return {
        "data": {"source": "digits", "test": 0.2, "validation": 0},
        "training": {"batch_size": BATCH, "epochs": epochs, "patience": 0, "engine": engine},
        "sweep": {"grid": grid, "folds": FOLDS},
    }


def grid_search(epochs):
    from sklearn.datasets import load_digits
    from sklearn.model_selection import GridSearchCV, train_test_split
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    x, y = load_digits(return_X_y=True)
    x, test_x, y, test_y = train_test_split(
        x.astype("float32"), y, test_size=0.2, stratify=y, random_state=0
    )
    net = MLPClassifier(batch_size=BATCH, max_iter=epochs, n_iter_no_change=epochs, random_state=0)
    grid = {
        "net__hidden_layer_sizes": HIDDEN,
        "net__learning_rate_init": RATES,
        "net__alpha": [l2 * BATCH for l2 in PENALTIES],  # It divides alpha by the batch size.
    }
    steps = Pipeline([("scale", StandardScaler()), ("net", net)])
    search = GridSearchCV(steps, grid, cv=FOLDS, n_jobs=-1).fit(x, y)
    return {"test": {"accuracy": search.score(test_x, test_y)}}


def timed(arguments, cores, folder):
    """A Python process's seconds, and the test accuracy that it prints."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    environment = os.environ | {
        "PYTHONWARNINGS": "ignore",  # Every scikit-learn fit warns that it reached max_iter.
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(Path(folder, "bytecode")),
    }
    start = time.perf_counter()
    output = subprocess.check_output(
        [sys.executable, *arguments],
        cwd=folder,
        env=environment,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    return time.perf_counter() - start, json.loads(output)["test"]["accuracy"]


def compare(epochs=200, rounds=3):
    if len(os.sched_getaffinity(0)) < 2:
        raise SystemExit("this benchmark needs two cores")
    sweep = ["-m", "minnet", "sweep", "--json"]
    peer = [str(Path(__file__).resolve()), "--grid-search", "--epochs"]
    sides = {
        "minnet": ([*sweep, "digits.json"], 2),
        "minnet_one_core": ([*sweep, "digits.json"], 1),
        "scikit_learn": ([*peer, str(epochs)], 2),
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "digits.json").write_text(json.dumps(minnet_config(epochs)))
        Path(folder, "warm.json").write_text(json.dumps(minnet_config(1, "compiled")))
        timed([*sweep, "warm.json"], 2, folder)
        timed([*peer, "1"], 2, folder)
        runs = [{name: timed(*side, folder) for name, side in sides.items()} for _ in range(rounds)]
    seconds = {name: min(run[name][0] for run in runs) for name in sides}
    return {
        "epochs": epochs,
        "seconds": seconds,
        "test_accuracy": {name: runs[0][name][1] for name in sides},
        "times_as_fast_as_scikit_learn": seconds["scikit_learn"] / seconds["minnet"],
        "times_as_fast_on_two_cores": seconds["minnet_one_core"] / seconds["minnet"],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--epochs", type=int, default=200, help="200 is both libraries' default")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--grid-search", action="store_true", help="run only scikit-learn's side")
    given = parser.parse_args()
    figures = (
        grid_search(given.epochs) if given.grid_search else compare(given.epochs, given.rounds)
    )
    print(json.dumps(figures, indent=2))
