"""Activators: the function f in a = f(z), each with its derivative."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from minnet.nn.arrays import Array, as_floats, elementwise, row_max, row_sum
from minnet.nn.part import Part


class Activator(Part):
    """To add one, write `value` and `slope`."""

    init = "glorot"  # the starting weights that suit it: see layers.SPREADS

    def value(self, z: Array) -> Array:
        """a = f(z)"""
        raise NotImplementedError(f"{type(self).__name__} needs a method value(self, z)")

    def slope(self, z: Array, a: Array) -> Array:
        """f'(z). It is given a = f(z) too, since many slopes are simplest in terms of a."""
        raise NotImplementedError(f"{type(self).__name__} needs a method slope(self, z, a)")

    def __call__(self, z: ArrayLike) -> Array:
        return self.forward(as_floats(z))[()]

    def derivative(self, z: ArrayLike) -> Array:
        z = as_floats(z)
        return self.backward(z, self.forward(z), np.ones_like(z))[()]

    @elementwise
    def forward(self, z: Array) -> Array:
        return self.value(z)

    @elementwise
    def backward(self, z: Array, a: Array, da: Array) -> Array:
        # The chain rule: dL/dz = dL/da · f'(z)
        return da * self.slope(z, a)


class Sigmoid(Activator):
    def value(self, z: Array) -> Array:
        # σ(z) = 1 / (1 + e^-z). Below zero use its equal e^z / (1 + e^z), which cannot overflow.
        e = np.exp(-np.abs(z))
        return np.where(z >= 0, 1, e) / (1 + e)

    def slope(self, z: Array, a: Array) -> Array:
        # σ' = σ (1 - σ)
        return a * (1 - a)


class Tanh(Activator):
    def value(self, z: Array) -> Array:
        # tanh(z) = (e^z - e^-z) / (e^z + e^-z)
        return np.tanh(z)

    def slope(self, z: Array, a: Array) -> Array:
        # tanh' = 1 - tanh²
        return 1 - a * a


class ReLU(Activator):
    init = "he"

    def value(self, z: Array) -> Array:
        # max(z, 0)
        return np.maximum(z, 0)

    def slope(self, z: Array, a: Array) -> Array:
        # 1 where the unit is on (a > 0), and 0 elsewhere, the kink included
        return a > 0


class Softmax(Activator):
    """Turns each row into probabilities. Every output depends on every input of its row."""

    def forward(self, z: Array) -> Array:
        # a_i = e^z_i / Σ_j e^z_j. Shifting a row by its maximum cancels out, and stops overflow.
        e = np.exp(z - row_max(z))
        return e / row_sum(e)

    def jacobian(self, z: ArrayLike) -> Array:
        # J_ij = da_i/dz_j = a_i (1 - a_j) if i = j, and -a_i a_j otherwise
        a = np.atleast_1d(self(z))
        return a[..., :, None] * (np.eye(a.shape[-1], dtype=a.dtype) - a[..., None, :])

    def derivative(self, z: ArrayLike) -> Array:
        return self.jacobian(z)

    def backward(self, z: Array, a: Array, da: Array) -> Array:
        # dL/dz_j = Σ_i da_i J_ij = a_j (da_j - Σ_i da_i a_i)
        return a * (da - row_sum(da * a))


class Identity(Activator):
    def forward(self, z: Array) -> Array:
        # f(z) = z
        return z

    def backward(self, z: Array, a: Array, da: Array) -> Array:
        # f' = 1
        return da


@dataclass(repr=False)
class LeakyReLU(Activator):
    alpha: float = 0.01
    init = "he"

    def value(self, z: Array) -> Array:
        # z above zero, αz below
        return np.where(z > 0, z, self.alpha * z)

    def slope(self, z: Array, a: Array) -> Array:
        # 1 above zero, α below
        return np.where(z > 0, 1, self.alpha)


@dataclass(repr=False)
class ELU(Activator):
    alpha: float = 1.0
    init = "he"

    def value(self, z: Array) -> Array:
        # z above zero, α (e^z - 1) below
        return np.where(z > 0, z, self.alpha * np.expm1(np.minimum(z, 0)))

    def slope(self, z: Array, a: Array) -> Array:
        # 1 above zero, α e^z = a + α below
        return np.where(z > 0, 1, a + self.alpha)


class GELU(Activator):
    """z times the normal distribution's Φ(z), in the usual tanh approximation."""

    init = "he"

    def value(self, z: Array) -> Array:
        # z (1 + tanh u) / 2
        return z * ((1 + np.tanh(self.inner(z))) / 2)

    def slope(self, z: Array, a: Array) -> Array:
        # (1 + tanh u) / 2 + z (1 - tanh² u) u' / 2, where u' = √(2/π) (1 + 3 · 0.044715 z²)
        t, z = np.tanh(self.inner(z)), np.clip(z, -20, 20)
        return (1 + t + z * (1 - t * t) * 0.7978845608028654 * (1 + 3 * 0.044715 * z * z)) / 2

    def inner(self, z: Array) -> Array:
        # u = √(2/π) (z + 0.044715 z³). Past ±20, tanh u is exactly ±1 and z³ could overflow.
        z = np.clip(z, -20, 20)
        return 0.7978845608028654 * (z + 0.044715 * z * z * z)


class SiLU(Activator):
    init = "he"
    sigmoid = Sigmoid()

    def value(self, z: Array) -> Array:
        # z σ(z)
        return z * self.sigmoid.value(z)

    def slope(self, z: Array, a: Array) -> Array:
        # σ + z σ (1 - σ) = σ + a (1 - σ)
        s = self.sigmoid.value(z)
        return s + a * (1 - s)


ACTIVATORS: dict[str, type[Activator]] = {
    "sigmoid": Sigmoid,
    "tanh": Tanh,
    "relu": ReLU,
    "softmax": Softmax,
    "identity": Identity,
    "leaky_relu": LeakyReLU,
    "elu": ELU,
    "gelu": GELU,
    "silu": SiLU,
}
