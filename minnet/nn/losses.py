"""Losses: how wrong each row's output is, and the delta that starts the backward pass."""

from dataclasses import dataclass

import numpy as np

from minnet.nn.activators import Activator
from minnet.nn.arrays import Array, elementwise, row_max, row_sum
from minnet.nn.part import Part


class Loss(Part):
    """To add one, write `value` and `slope` for one output. A row's loss sums its outputs'."""

    def value(self, a: Array, y: Array) -> Array:
        raise NotImplementedError(f"{type(self).__name__} needs a method value(self, a, y)")

    def slope(self, a: Array, y: Array) -> Array:
        """dL/da"""
        raise NotImplementedError(f"{type(self).__name__} needs a method slope(self, a, y)")

    def per_row(self, output: Activator, z: Array, y: Array) -> Array:
        """Each row's loss, as a column, from the last layer's z and its activator."""
        return row_sum(self.value(output.forward(z), y))

    @elementwise
    def gradient(self, a: Array, y: Array) -> Array:
        return self.slope(a, y)

    def delta(self, output: Activator, z: Array, a: Array, y: Array) -> Array:
        # dL/dz: dL/da, taken back through the last activator
        return output.backward(z, a, self.gradient(a, y))


class SquaredError(Loss):
    def value(self, a: Array, y: Array) -> Array:
        # L = (a - y)² / 2
        return (a - y) ** 2 / 2

    def slope(self, a: Array, y: Array) -> Array:
        # dL/da = a - y
        return a - y


class AbsoluteError(Loss):
    """A wild target pulls no harder than a near one, so the network learns the median."""

    def value(self, a: Array, y: Array) -> Array:
        # L = |a - y|
        return np.abs(a - y)

    def slope(self, a: Array, y: Array) -> Array:
        # dL/da = 1 above the target and -1 below it; 0 on the kink
        return np.sign(a - y)


@dataclass(repr=False)
class Huber(Loss):
    """Squared error near the target, and a straight line beyond the threshold."""

    threshold: float = 1.0

    def __post_init__(self) -> None:
        self.require(0 < self.threshold < np.inf, "the threshold must be a number above 0")

    def value(self, a: Array, y: Array) -> Array:
        # L = (a - y)² / 2 up to the threshold t, and t (|a - y| - t / 2) beyond it
        miss = np.abs(a - y)
        beyond = self.threshold * (miss - self.threshold / 2)
        return np.where(miss <= self.threshold, miss**2 / 2, beyond)

    def slope(self, a: Array, y: Array) -> Array:
        # dL/da = a - y, held between -t and t
        return np.clip(a - y, -self.threshold, self.threshold)


class CrossEntropy(Loss):
    """For a softmax output. It works from z, where no probability has yet rounded to 0."""

    def per_row(self, output: Activator, z: Array, y: Array) -> Array:
        # L = -Σ y log a, where log a = z - log Σ e^z
        z = z - row_max(z)
        return np.log(row_sum(np.exp(z))) - row_sum(y * z)

    def delta(self, output: Activator, z: Array, a: Array, y: Array) -> Array:
        # dL/da = -y / a, and the activator's derivative cancels the division: dL/dz = a - y
        return a - y


class BinaryCrossEntropy(CrossEntropy):
    """For a sigmoid output. Its delta comes to a - y as well."""

    def per_row(self, output: Activator, z: Array, y: Array) -> Array:
        # L = -y log a - (1 - y) log(1 - a) = max(z, 0) - y z + log(1 + e^-|z|)
        return row_sum(np.maximum(z, 0) - y * z + np.log1p(np.exp(-np.abs(z))))


LOSSES: dict[str, type[Loss]] = {
    "cross_entropy": CrossEntropy,
    "squared_error": SquaredError,
    "absolute_error": AbsoluteError,
    "huber": Huber,
}
