"""Every speed figure of docs/speed.md, each beside its peer in one run.

    python scripts/benchmark.py [JOB ...] [--avx2] [--chart docs/images/speed.png]

It needs Linux and the `benchmark` extra; `fashion` needs scripts/make_fashion_mnist.py run first.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
import warnings
from pathlib import Path

import benchmark_steps
import numpy as np

HERE = Path(__file__).resolve().parent
MINNET = [str(Path(sys.executable).with_name("minnet"))]
PEER = [sys.executable, str(HERE / "peer_jobs.py")]
# A child inherits its parent's peak memory, so a small process in between does the measuring.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.run(sys.argv[1:], check=True, capture_output=True, text=True).stdout
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
print(*(line for line in output.splitlines() if "accuracy" in line))
"""


def race(commands, rounds=5, **environment):
    """Each whole process's best time, with its peak memory, from interleaved rounds."""
    best = {}
    for name, command in list(commands.items()) * rounds:
        measure = [sys.executable, "-c", MEASURE, *map(str, command)]
        output = subprocess.check_output(measure, env=os.environ | environment, text=True)
        figures, remark = output.split("\n", 1)
        result = (*map(float, figures.split()), remark.strip()[:70])
        best[name] = min(best.get(name, result), result)
    for name, (seconds, megabytes, remark) in best.items():
        print(f"  {name:42}{seconds:8.3f} s{megabytes:7.0f} MB  {remark}", flush=True)


def start():
    python = [sys.executable, "-c"]
    race(
        {
            "import numpy": [*python, "import numpy"],
            "minnet --help": [*MINNET, "--help"],
            "import minnet": [*python, "import minnet"],
            "from minnet import Network, train": [*python, "from minnet import Network, train"],
        },
        rounds=10,
    )


def iris():
    race({"minnet train iris": [*MINNET, "train", "iris"], "scikit-learn": [*PEER, "iris"]})


def first_run():
    jobs = {
        "digits": [],
        "digits, tuned default": ["--set", "model=null", "--set", "training=null"],
    }
    for name, settings in jobs.items():
        command = [*MINNET, "train", "digits", *settings, "--set", "training.engine=compiled"]
        with tempfile.TemporaryDirectory() as cache:
            for state in ("empty", "warm"):
                race({f"{name}, cache {state}": command}, 1, MINNET_CACHE=cache)


def fashion():
    config, data = HERE.parent / "configs" / "fashion_mnist.yaml", HERE.parent / "data"

    def minnet(*settings):
        shared = ("model.hidden=[256, 128]", "training.engine=compiled", "data.validation=0")
        return [*MINNET, "train", config, *(f"--set={each}" for each in (*shared, *settings))]

    quick = ("training.epochs=3", "training.learning_rate=4e-3", "training.beta2=0.95")
    commands = {"minnet train, its recipe": minnet(*quick)}
    commands["minnet library, usual recipe"] = [*PEER, "fashion", data, "minnet"]
    commands |= {
        f"{peer}, usual recipe": [*PEER, "fashion", data, peer] for peer in ("jax", "torch")
    }
    race(commands, rounds=3)


def predict():
    import joblib
    import pandas as pd
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from minnet import MinnetClassifier

    x = np.random.default_rng(0).normal(size=(1_000_000, 20)).round(4)
    y = (x[:2000, :3]).argmax(1)
    models = {
        "minnet": MinnetClassifier(100, epochs=5).fit(x[:2000], y),
        "scikit-learn": make_pipeline(StandardScaler(), MLPClassifier(max_iter=5)).fit(x[:2000], y),
    }
    for rows, number in ((x[:1], 2000), (x, 1)):
        best = dict.fromkeys(models, np.inf)
        for name, model in list(models.items()) * 5:
            seconds = timeit.timeit(lambda m=model, r=rows: m.predict_proba(r), number=number)
            best[name] = min(best[name], seconds / number)
            time.sleep(0.15)
        times = ", ".join(f"{name} {seconds * 1e3:.3f} ms" for name, seconds in best.items())
        print(f"  {len(rows):,} rows: {times}: {best['scikit-learn'] / best['minnet']:.1f}x")
    pd.DataFrame(x, columns=[f"col{i + 1}" for i in range(20)]).to_csv("rows.csv", index=False)
    models["minnet"].save("model.safetensors")
    joblib.dump(models["scikit-learn"], "model.joblib")
    ours = [*MINNET, "predict", "model.safetensors", "rows.csv", "--out", "out.csv"]
    race({"minnet predict": ours, "pandas and scikit-learn": [*PEER, "predict"]}, rounds=3)


def teaching():
    from minnet.teaching.demos import DEMOS

    subprocess.run([*MINNET, "train", "digits", "--out", "digits"], capture_output=True, check=True)
    commands = [
        f"{verb} {name}" for verb in ("explain", "gradcheck") for name in ("iris", "digits")
    ]
    commands += [f"demo {name}" for name in DEMOS]
    commands += ["export digits --out digits.onnx", "train spirals"]
    race({command: [*MINNET, *command.split()] for command in commands}, rounds=1)


def scaling():
    from minnet import MinnetClassifier

    base = {"rows": 20_000, "columns": 30, "classes": 10}
    for tuned in (False, True):
        costs = {}
        for grown in (None, None, *base):  # The first warms up.
            rows, columns, classes = (
                size * (10 if key == grown else 1) for key, size in base.items()
            )
            rng = np.random.default_rng(0)
            x, y = rng.normal(size=(rows, columns)), rng.integers(0, classes, rows)
            model = MinnetClassifier(None if tuned else 64, epochs=2, engine="compiled")
            seconds = min(timeit.repeat(lambda m=model, x=x, y=y: m.fit(x, y), number=1, repeat=2))
            tracemalloc.start()
            model.fit(x, y)
            costs[grown] = np.array([seconds, tracemalloc.get_traced_memory()[1]])
            tracemalloc.stop()
        for key in base:
            slower, larger = costs[key] / costs[None]
            name = "tuned default" if tuned else "one network"
            print(f"  {name}, 10x the {key}: {slower:.1f}x the time, {larger:.1f}x the memory")


def steps(chart=None):
    results = benchmark_steps.compare([*benchmark_steps.CASES, *benchmark_steps.NEAR], rounds=3)
    if chart:
        from minnet.runs.report import canvas

        figure, axes = canvas.new_figure(8, 6.5)
        leads = [benchmark_steps.lead(times) for times in results.values()]
        colours = [canvas.COLOURS[0 if name in benchmark_steps.SHAPES else 5] for name in results]
        axes.bar_label(axes.barh(list(results), leads, color=colours), fmt="%.2fx", padding=3)
        axes.axvline(1, color="black")
        axes.invert_yaxis()
        axes.set_xlabel("the fastest peer's time per step / minnet's")
        axes.set_title("Training steps: right of the line, minnet is faster", size=14)
        canvas.save(figure, chart)


def script(name):
    return lambda: subprocess.run([sys.executable, HERE / name], check=True)


JOBS = {
    job.__name__: job
    for job in (steps, start, iris, first_run, fashion, predict, teaching, scaling)
}
JOBS |= {"reading": script("benchmark_reading.py"), "sweep": script("benchmark_sweep.py")}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=", ".join(JOBS))
    parser.add_argument("--chart", type=lambda path: Path(path).resolve())
    parser.add_argument("--avx2", action="store_true", help="hide AVX-512 from every library")
    options = parser.parse_args()
    if options.avx2:
        benchmark_steps.hold_to_avx2()
    warnings.simplefilter("ignore")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for job in options.jobs:
            print(job, flush=True)
            steps(options.chart) if job == "steps" else JOBS[job]()
