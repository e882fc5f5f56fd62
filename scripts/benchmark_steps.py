"""Microseconds per training step: minnet's `train` beside scikit-learn, PyTorch and JAX.

    python scripts/benchmark_steps.py [CASE ...] [--avx2] [--draw 1] [--rounds 5] [--json FILE]

Every trainer gets the same float32 network, batch, optimizer and shuffled rows. Each runs in its
own process, on one core and on all, in interleaved rounds after an untimed warm-up. The best
time counts. Each case named near-... has odd sizes, drawn by --draw, near those of its shape.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Case(NamedTuple):
    widths: tuple[int, ...]
    batch: int
    steps: int
    activator: str = "relu"
    optimizer: str = "adam"
    dropout: float = 0.0
    rows: int = 4096

    @property
    def epochs(self):
        return max(self.steps * self.batch // self.rows, 1)

    @property
    def flops(self):
        products = [a * b for a, b in pairwise(self.widths)]
        return 2 * self.batch * (3 * sum(products) - products[0])


SMALL, MEDIUM = Case((64, 64, 10), 32, 6400), Case((32, 128, 128, 8), 128, 1280)
SHAPES = {
    "tiny": Case((4, 16, 3), 16, 12800),
    "small": SMALL,
    "medium": MEDIUM,
    "large": Case((784, 256, 128, 10), 128, 320),
    "wide": Case((256, 512, 512, 10), 512, 64),
}
CASES = {
    **SHAPES,
    "small-sigmoid": SMALL._replace(activator="sigmoid"),
    "small-tanh": SMALL._replace(activator="tanh"),
    "small-binary": SMALL._replace(widths=(64, 64, 1)),
    "small-dropout": SMALL._replace(dropout=0.2),
    "small-sgd": SMALL._replace(optimizer="sgd"),
    "small-odd": Case((50, 72, 7), 24, 6400, rows=4080),
    "small-batch-1": SMALL._replace(batch=1, steps=8192),
    "small-full-batch": SMALL._replace(batch=4096, steps=100),
    "small-long": SMALL._replace(steps=128_000),
    "medium-tanh": MEDIUM._replace(activator="tanh"),
    "medium-sgd": MEDIUM._replace(optimizer="sgd"),
    "medium-odd": Case((37, 100, 150, 5), 100, 1280, rows=4000),
    "large-sgd": SHAPES["large"]._replace(optimizer="sgd"),
}
NEAR = [f"near-{name}" for name in SHAPES]
RATE = 1e-3


def hold_to_avx2():
    """Start this script again with AVX-512 hidden, since libraries choose as they load."""
    if "avx512f" not in Path("/proc/cpuinfo").read_text() or "hide_avx512" in os.environ.get(
        "LD_PRELOAD", ""
    ):
        return
    library = Path(tempfile.mkdtemp(), "hide_avx512.so")
    source = Path(__file__).with_name("hide_avx512.c")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
    environment = os.environ | {"LD_PRELOAD": str(library), "OPENBLAS_CORETYPE": "Haswell"}
    os.execve(sys.executable, [sys.executable, *sys.argv], environment)


def find_case(name, draw):
    if name not in NEAR:
        return CASES[name]
    rng, shape = np.random.default_rng([draw, NEAR.index(name)]), SHAPES[name.removeprefix("near-")]

    def near(size):
        drawn = max(round(size * rng.uniform(0.75, 1.25)), 2)
        return drawn if drawn % 8 else drawn + int(rng.integers(1, 8))

    batch = near(shape.batch)
    widths = tuple(map(near, shape.widths))
    return shape._replace(widths=widths, batch=batch, rows=shape.rows // batch * batch)


def make_data(case):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(case.rows, case.widths[0])).astype(np.float32)
    return x, (x @ rng.normal(size=(case.widths[0], max(case.widths[-1], 2)))).argmax(1)


def with_minnet(case, x, y, engine="compiled"):
    import minnet as m

    activator = {"relu": m.ReLU, "tanh": m.Tanh, "sigmoid": m.Sigmoid}[case.activator]
    layers = []
    for units in case.widths[1:-1]:
        layers += [m.Dense(units, activator())] + [m.Dropout(case.dropout)] * (case.dropout > 0)
    layers.append(m.Dense(case.widths[-1], m.Softmax() if case.widths[-1] > 1 else m.Sigmoid()))
    optimizer = {"adam": m.Adam, "sgd": m.SGD}[case.optimizer](RATE)

    def fit(epochs):
        net = m.Network(case.widths[0], layers)
        m.train(net, x, y, optimizer=optimizer, epochs=epochs, batch_size=case.batch, engine=engine)

    return fit


def with_sklearn(case, x, y):
    from sklearn.neural_network import MLPClassifier

    warnings.simplefilter("ignore")
    model = MLPClassifier(
        case.widths[1:-1],
        activation=case.activator.replace("sigmoid", "logistic"),
        solver=case.optimizer,
        batch_size=case.batch,
        learning_rate_init=RATE,
        alpha=0,
        momentum=0,
        nesterovs_momentum=False,
        n_iter_no_change=10**9,
    )
    return None if case.dropout else lambda epochs: model.set_params(max_iter=epochs).fit(x, y)


def with_torch(case, x, y):
    import torch
    from torch import nn

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    binary = case.widths[-1] == 1
    x, y = torch.from_numpy(x), torch.from_numpy(y[:, None].astype(np.float32) if binary else y)
    activator = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}[case.activator]
    loss = nn.BCEWithLogitsLoss() if binary else nn.CrossEntropyLoss()

    def fit(epochs):
        layers = []
        for pair in pairwise(case.widths[:-1]):
            layers += [nn.Linear(*pair), activator()]
            layers += [nn.Dropout(case.dropout)] * (case.dropout > 0)
        net = nn.Sequential(*layers, nn.Linear(*case.widths[-2:]))
        kind = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[case.optimizer]
        optimizer = kind(net.parameters(), RATE, fused=True)
        for _ in range(epochs):
            for rows in torch.randperm(len(x)).split(case.batch):
                optimizer.zero_grad()
                loss(net(x[rows]), y[rows]).backward()
                optimizer.step()

    return fit


def with_jax(case, x, y):
    import jax
    import optax

    activator = getattr(jax.nn, case.activator)
    optimizer = getattr(optax, case.optimizer)(RATE)
    x, y, rng = jax.device_put(x), jax.device_put(y), np.random.default_rng(0)

    def loss(parameters, a, y, key):
        for i, (W, b) in enumerate(parameters[:-1]):
            a = activator(a @ W + b)
            if case.dropout:
                keep = jax.random.bernoulli(jax.random.fold_in(key, i), 1 - case.dropout, a.shape)
                a = a * keep / (1 - case.dropout)
        z = a @ parameters[-1][0] + parameters[-1][1]
        if case.widths[-1] == 1:
            return optax.sigmoid_binary_cross_entropy(z[:, 0], y).mean()
        return optax.softmax_cross_entropy_with_integer_labels(z, y).mean()

    @jax.jit
    def run(parameters, x, y, batches):
        def step(carry, item):
            (parameters, state), (rows, key) = carry, item
            batch = (x, y) if case.batch == case.rows else (x[rows], y[rows])
            value, gradients = jax.value_and_grad(loss)(parameters, *batch, key)
            updates, state = optimizer.update(gradients, state)
            return (optax.apply_updates(parameters, updates), state), value

        keys = jax.random.split(jax.random.key(0), len(batches))
        return jax.lax.scan(step, (parameters, optimizer.init(parameters)), (batches, keys))

    def fit(epochs):
        parameters = [
            (rng.normal(0, (2 / a) ** 0.5, (a, b)).astype(np.float32), np.zeros(b, np.float32))
            for a, b in pairwise(case.widths)
        ]
        order = np.array([rng.permutation(case.rows) for _ in range(epochs)], np.int32)
        jax.block_until_ready(run(parameters, x, y, order.reshape(-1, case.batch)))

    return fit


TRAINERS = {
    "scikit-learn": with_sklearn,
    "PyTorch": with_torch,
    "JAX": with_jax,
    "minnet NumPy": lambda *arguments: with_minnet(*arguments, engine="numpy"),
    "minnet compiled": with_minnet,
}
PEERS = ("scikit-learn", "PyTorch", "JAX")


@cache
def prepare(trainer, case):
    # The trainers that loop in Python get fewer epochs, or one round would take minutes.
    whole = trainer in ("JAX", "minnet compiled")
    epochs = case.epochs if whole else min(case.epochs, max(1280 * case.batch // case.rows, 1))
    fit = TRAINERS[trainer](case, *make_data(case))
    if fit:
        fit(epochs)
    return fit, epochs


def measure(trainer, case):
    fit, epochs = prepare(trainer, case)
    if not fit:
        return np.inf
    start = time.perf_counter()
    fit(epochs)
    elapsed = time.perf_counter() - start
    time.sleep(0.15)  # Idle BLAS and OpenMP threads spin for a while, which would slow the next.
    return elapsed / (epochs * case.rows // case.batch) * 1e6


def best_sgemm():
    """The most GFLOP/s that NumPy's BLAS reaches on large square matrices, and its kernels."""
    from threadpoolctl import threadpool_info

    rates = []
    for size in (512, 1024, 2048) * 8:
        a, b = np.ones((2, size, size), np.float32)
        start = time.perf_counter()
        a @ b
        rates.append(2 * size**3 / (time.perf_counter() - start) / 1e9)
    blas = threadpool_info()[0]
    return max(rates), f"{blas['internal_api']} {blas['version']} {blas.get('architecture', '')}"


def compare(names, rounds=5, trainers=tuple(TRAINERS), draw=1):
    cores = sorted(os.sched_getaffinity(0))
    pools = []
    for allowed in ({cores[0]}, set(cores)):
        os.sched_setaffinity(0, allowed)  # A child's libraries size their thread pools by this.
        for trainer in trainers:
            pools.append((trainer, ProcessPoolExecutor(1, get_context("spawn"))))
            pools[-1][1].submit(int).result()
    peak, blas = best_sgemm()
    print(f"BLAS: {blas}; best sgemm {peak:.0f} GFLOP/s on {len(cores)} cores")
    print(
        f"{'µs per step':18}"
        + "".join(f"{name:>17}" for name in trainers)
        + "   lead  GFLOP/s  of best"
    )
    results = {}
    for name in names:
        case = find_case(name, draw)
        best = results[name] = dict.fromkeys(trainers, np.inf)
        for trainer, pool in pools * rounds:
            best[trainer] = min(best[trainer], pool.submit(measure, trainer, case).result())
        times = "".join(f"{time:17.2f}" for time in best.values())
        rate = case.flops / best["minnet compiled"] / 1e3
        shape = f"{'-'.join(map(str, case.widths))}, {case.batch}"
        print(
            f"{name:18}{times} {lead(best):5.2f}x {rate:8.0f} {rate / peak:8.0%}  {shape}",
            flush=True,
        )
    for title, five in (("five shapes", SHAPES), ("five shapes near them", NEAR)):
        if set(five) <= results.keys():
            mean = np.exp(np.mean([np.log(lead(results[name])) for name in five]))
            print(f"Geometric mean lead over the fastest peer, {title}: {mean:.2f}x")
    for _, pool in pools:
        pool.shutdown()
    return results


def lead(times):
    return min(times.get(peer, np.inf) for peer in PEERS) / times["minnet compiled"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*SHAPES, *NEAR], help=", ".join(CASES))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--trainers", nargs="+", default=tuple(TRAINERS))
    parser.add_argument("--avx2", action="store_true", help="hold every library to AVX2")
    parser.add_argument("--draw", type=int, default=1)
    parser.add_argument("--json", type=Path)
    arguments = parser.parse_args()
    if arguments.avx2:
        hold_to_avx2()
    found = compare(arguments.cases, arguments.rounds, arguments.trainers, arguments.draw)
    if arguments.json:
        arguments.json.write_text(json.dumps(found))
