import numpy as np
import pytest
from sklearn.neural_network import _stochastic_optimizers as peer

from minnet import SGD, Adam, AdamW, RMSProp, StepDecay, WarmupCosine
from minnet.nn.optimizers import Step


def descend(optimizer, gradients, w):
    memory = (np.zeros_like(w),) * optimizer.slots
    for t, g in enumerate(gradients, 1):
        step = Step(t, optimizer.learning_rate, decay=optimizer.weight_decay)
        w, memory = optimizer.update(w, g, memory, step)
    return w


@pytest.mark.parametrize(
    ("ours", "kind", "settings"),
    [
        (SGD(0.1), peer.SGDOptimizer, {"momentum": 0}),
        (SGD(0.1, 0.9), peer.SGDOptimizer, {"momentum": 0.9, "nesterov": False}),
        (SGD(0.1, 0.9, True), peer.SGDOptimizer, {"momentum": 0.9, "nesterov": True}),
        (Adam(0.1, epsilon=0), peer.AdamOptimizer, {"epsilon": 0}),
    ],
)
def test_against_scikit_learn(ours, kind, settings):
    gradients, w = np.random.default_rng(0).normal(size=(20, 5)), np.ones(5)
    theirs = kind([w], learning_rate_init=0.1, **settings)
    for g in gradients:
        theirs.update_params([w], [g])
    np.testing.assert_allclose(descend(ours, gradients, np.ones(5)), w)


def test_hand_values():
    one = np.ones(1)
    assert descend(RMSProp(0.1, 0.75), [2 * one], one) == pytest.approx(1 - 0.1 * 2 / 1)
    assert descend(AdamW(0.1, weight_decay=0.5), [7 * one], 2 * one) == pytest.approx(2 - 0.1 - 0.1)


def test_schedules():
    steps = np.arange(10)
    assert StepDecay(2, 0.5).factor(steps, 2, 5).tolist() == [1] * 4 + [0.5] * 4 + [0.25] * 2
    factors = WarmupCosine(0.2).factor(steps, 2, 5)
    np.testing.assert_allclose(factors[[0, 1, 2, 6, 9]], [1 / 3, 2 / 3, 1, 0.5, 0.038], atol=1e-3)
