import numpy as np
import pytest
from scipy import special

from minnet import ACTIVATORS, ELU, GELU, LeakyReLU, ReLU, Sigmoid, SiLU, Softmax, Tanh

Z = np.linspace(-6, 6, 24)
EVERY = [kind() for kind in ACTIVATORS.values()]
ELEMENTWISE = [f for f in EVERY if not isinstance(f, Softmax)]


@pytest.mark.parametrize(
    ("activator", "expected", "tolerance"),
    [
        (Sigmoid(), special.expit(Z), 1e-15),
        (Tanh(), np.sinh(Z) / np.cosh(Z), 1e-15),
        (ReLU(), (Z + abs(Z)) / 2, 0),
        (LeakyReLU(0.1), np.maximum(Z, 0.1 * Z), 0),
        (ELU(2), [z if z > 0 else 2 * (np.exp(z) - 1) for z in Z], 1e-15),
        (GELU(), Z * special.ndtr(Z), 5e-4),
        (SiLU(), Z * special.expit(Z), 1e-15),
        (Softmax(), special.softmax(Z), 1e-15),
    ],
)
def test_values(activator, expected, tolerance):
    np.testing.assert_allclose(activator(Z), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("f", ELEMENTWISE, ids=repr)
def test_slopes_match_central_differences(f):
    np.testing.assert_allclose(f.derivative(Z), (f(Z + 1e-6) - f(Z - 1e-6)) / 2e-6, atol=1e-8)


def test_softmax_jacobian_matches_central_differences():
    z, f = np.array([[0.3, -1.0, 2.0], [1.0, 1.0, 0.0]]), Softmax()
    columns = [(f(z + step) - f(z - step)) / 2e-6 for step in np.eye(3) * 1e-6]
    np.testing.assert_allclose(f.jacobian(z), np.stack(columns, -1), atol=1e-9)


def test_softmax_rows_are_independent():
    expected = [[0.8808, 0.1192], [0.1192, 0.8808]]
    np.testing.assert_allclose(Softmax()([[900, 898], [1, 3]]), expected, atol=1e-4)


def test_softmax_backward_uses_the_whole_jacobian():
    a = np.array([[0.5, 0.3, 0.2]])
    delta = Softmax().backward(np.log(a), a, np.array([[1.0, 0, 0]]))
    np.testing.assert_allclose(delta, [[0.25, -0.15, -0.10]])


@pytest.mark.parametrize("f", EVERY, ids=repr)
@pytest.mark.parametrize("z", [2, 0.5, [1, -2], [[1, 2, 3], [-1, 0, 1]]], ids=str)
def test_scalars_lists_integers_and_read_only_arrays(f, z):
    frozen = np.array(z, float)
    frozen.flags.writeable = False
    assert np.shape(f(z)) == np.shape(z)
    np.testing.assert_array_equal(f(z), f(frozen))
    np.testing.assert_array_equal(f.derivative(z), f.derivative(frozen))
    np.testing.assert_array_equal(frozen, z)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("f", EVERY, ids=repr)
def test_extremes_stay_finite_and_float32(f):
    z = np.float32([-1e30, -800, -120, 0, 120, 800, 1e30])
    for result in (f(z), f.derivative(z)):
        assert result.dtype == np.float32
        assert np.isfinite(result).all()


def test_relu_slope_at_zero_is_zero():
    assert ReLU().derivative(0) == 0
