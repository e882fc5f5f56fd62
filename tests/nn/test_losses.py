import numpy as np
import pytest
from scipy.special import huber

import minnet
from minnet import SGD, AbsoluteError, Dense, Huber, InputError, Network, SquaredError, Tanh, train


@pytest.mark.parametrize("threshold", [0.1, 1, 3.5])
def test_huber_matches_scipy(threshold):
    a, y = np.random.default_rng(0).normal(0, 2, (2, 500))
    np.testing.assert_allclose(Huber(threshold).value(a, y), huber(threshold, a - y))


def test_absolute_error_by_hand():
    a, y = np.array([3.0, 1.0, -2.0]), np.ones(3)
    assert AbsoluteError().value(a, y).tolist() == [2, 0, 3]
    assert AbsoluteError().slope(a, y).tolist() == [1, 0, -1]


@pytest.mark.parametrize("threshold", [0, -1, np.nan, np.inf])
def test_a_threshold_must_be_positive(threshold):
    with pytest.raises(InputError, match="Huber: the threshold"):
        Huber(threshold)


# Huber's: the four near targets pull by 4c - 10, and the wild one by -2.
@pytest.mark.parametrize(
    ("loss", "centre"), [(SquaredError(), 22), (AbsoluteError(), 3), (Huber(2), 3)], ids=repr
)
def test_only_squared_error_follows_a_wild_target(loss, centre):
    net = Network(1, [Dense(1)], loss=loss)
    y = [[1], [2], [3], [4], [100]]
    train(net, np.zeros((5, 1)), y, optimizer=SGD(0.05), epochs=400, batch_size=5)
    assert net([[0]]).item() == pytest.approx(centre, abs=0.02)


@pytest.mark.parametrize("loss", [AbsoluteError(), Huber(0.5)], ids=repr)
def test_the_gradient_checker_passes_them(loss):
    x, y = np.random.default_rng(0).normal(size=(2, 8, 3))
    assert minnet.gradcheck(Network(3, [Dense(4, Tanh()), Dense(3)], loss=loss), x, y).passed
