"""The matrix kernel and the workspace, against NumPy."""

import itertools
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from minnet import SGD, Dense, Layer, Network, Softmax, Tanh, train
from minnet.training.compiler import chores, memory, pipeline, stand_ins

pytestmark = pytest.mark.slow
FENCE = 40  # numbers on each side of a result, which must stay as they are
dot, fused = stand_ins.stand_in(np.dot), chores._product_and_row


def products(a, b, a_flipped, b_flipped, bias, outs):
    dot(a, b, outs[0])
    dot(a_flipped.T, b, outs[1])
    dot(a, b_flipped.T, outs[2])
    with_bias = fused(a, b, bias)
    for i in range(with_bias.size):
        outs[3].flat[i] = with_bias.flat[i]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_edge_size_matches_numpy_and_writes_nowhere_else(dtype):
    compiled, rng = numba.njit(**pipeline.OPTIONS)(products), np.random.default_rng(0)
    edges = itertools.product(range(14), [0, 1, 2, 3, 4, 5, 7, 9], [*range(1, 70), 127, 129])
    large = [(131, 301, 75), (700, 1300, 19), (23, 2000, 3), (1, 500, 500)]
    for height, depth, width in [*edges, *large]:
        a, b = rng.normal(size=(height, depth)), rng.normal(size=(depth, width))
        a, b, bias = a.astype(dtype), b.astype(dtype), rng.normal(size=width).astype(dtype)
        fenced = np.full((4, height * width + 2 * FENCE), 7, dtype)
        outs = tuple(row[FENCE:-FENCE].reshape(height, width) for row in fenced)
        memory.workspace()
        compiled(a, b, a.T.copy(), b.T.copy(), bias, outs)
        error = np.abs(np.array(outs) - [a @ b, a @ b, a @ b, a @ b + bias]).max(initial=0)
        assert error <= np.finfo(dtype).eps * 10 * (depth + 1), (height, depth, width)
        assert (fenced[:, :FENCE] == 7).all() and (fenced[:, -FENCE:] == 7).all()


@pytest.mark.skipif("NUMBA_CPU_NAME" in os.environ, reason="this is the inner run")
@pytest.mark.parametrize("features", ["+avx,+avx2,+fma", ""], ids=["32 bytes", "16 bytes"])
def test_narrower_vectors_are_right_too(features):
    if "+avx2" not in numba.core.codegen.get_host_cpu_features():
        pytest.skip("this processor has one width of vector")
    environment = os.environ | {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "every_edge"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "2 passed" in result.stdout, result.stdout


class Greedy(Layer):
    """Needs far more room than a workspace starts with, and may fail halfway."""

    def forward(self, x, W, b, noise):
        if x[0, 0] > 1e6:
            raise ValueError("too large")
        return x + np.zeros((3_000_000, 2), x.dtype)[-1, 1]

    def backward(self, x, W, b, delta, noise):
        return delta


def test_a_step_may_outgrow_the_workspace_and_an_error_leaves_the_thread_as_it_was():
    x, y = np.random.default_rng(0).normal(size=(12, 3)), np.arange(12) % 3
    nets = [Network(3, [Greedy(), Dense(4, Tanh()), Dense(3, Softmax())]) for _ in "ab"]
    for net, engine in zip(nets, ("numpy", "compiled"), strict=True):
        settings = {"optimizer": SGD(0.1), "epochs": 2, "batch_size": 4, "parallel": False}
        assert train(net, x, y, engine=engine, **settings).engine == engine
    np.testing.assert_allclose(nets[1].flat, nets[0].flat, atol=1e-6)
    with pytest.raises(ValueError, match="too large"):
        train(nets[1], x * 0 + 1e7, y, engine="compiled", **settings)
    assert np.float32(1e-38) / np.float32(100) > 0
    assert memory.workspace()[memory.SPILL] == 0
