"""Optimizers: how a gradient g becomes a change to a weight w, one weight at a time."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from minnet.nn.arrays import Array
from minnet.nn.part import Part

Memory = tuple[Array, ...]


class Step(NamedTuple):
    """What one update applies to a run of weights."""

    t: float  # the step's number, from 1
    rate: float
    l1: float = 0.0
    l2: float = 0.0
    decay: float = 0.0


@dataclass(repr=False)
class Optimizer(Part):
    """To add one, write `direction`, and say in `slots` how many numbers it keeps per weight."""

    learning_rate: float = 1e-3
    _: KW_ONLY
    weight_decay: float = 0.0
    slots = 0

    def __post_init__(self) -> None:
        for name in ("learning_rate", "weight_decay", "epsilon"):
            self.require(0 <= getattr(self, name, 0) < np.inf, f"{name} must be 0 or more")
        for name in ("momentum", "beta1", "beta2"):
            self.require(0 <= getattr(self, name, 0) < 1, f"{name} must be from 0 to below 1")

    def direction(self, g: Array, memory: Memory, t: float) -> tuple[Array, Memory]:
        """Which way is uphill, and the new memory. The memory starts at zero."""
        raise NotImplementedError(f"{type(self).__name__} needs a method direction")

    def update(self, w: Array, g: Array, memory: Memory, step: Step) -> tuple[Array, Memory]:
        # Penalties l2 · w²/2 and l1 · |w| add their slopes to the gradient.
        if step.l2:
            g = g + step.l2 * w
        if step.l1:
            g = g + step.l1 * np.sign(w)
        direction, memory = self.direction(g, memory, step.t)
        # Decoupled decay shrinks the weight directly, unseen by the memory.
        if step.decay:
            w = w * (1 - step.rate * step.decay)
        # w ← w - rate · direction
        return w - step.rate * direction, memory


@dataclass(repr=False)
class SGD(Optimizer):
    learning_rate: float = 0.01
    momentum: float = 0.0
    nesterov: bool = False
    slots = 1

    def direction(self, g: Array, memory: Memory, t: float) -> tuple[Array, Memory]:
        # v ← μ v + g. With no momentum μ, the direction is the gradient itself.
        (v,) = memory
        v = self.momentum * v + g
        # Nesterov looks one step ahead: g + μ v
        return (g + self.momentum * v if self.nesterov else v), (v,)


@dataclass(repr=False)
class RMSProp(Optimizer):
    beta2: float = 0.9
    epsilon: float = 1e-8
    slots = 1

    def direction(self, g: Array, memory: Memory, t: float) -> tuple[Array, Memory]:
        # v ← β₂ v + (1 - β₂) g², a running mean of the squared gradient
        (v,) = memory
        v = self.beta2 * v + (1 - self.beta2) * g * g
        # g / (√v + ε)
        return g / (np.sqrt(v) + self.epsilon), (v,)


@dataclass(repr=False)
class Adam(Optimizer):
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    slots = 2

    def direction(self, g: Array, memory: Memory, t: float) -> tuple[Array, Memory]:
        # m ← β₁ m + (1 - β₁) g and v ← β₂ v + (1 - β₂) g², running means of g and g²
        m, v = memory
        m = self.beta1 * m + (1 - self.beta1) * g
        v = self.beta2 * v + (1 - self.beta2) * g * g
        # Both start at zero, so early on they are too small by 1 - βᵗ.
        m_hat, v_hat = m / (1 - self.beta1**t), v / (1 - self.beta2**t)
        # m̂ / (√v̂ + ε)
        return m_hat / (np.sqrt(v_hat) + self.epsilon), (m, v)


@dataclass(repr=False)
class AdamW(Adam):
    """Adam with decoupled weight decay switched on."""

    _: KW_ONLY
    weight_decay: float = 0.01


OPTIMIZERS: dict[str, type[Optimizer]] = {
    "sgd": SGD,
    "rmsprop": RMSProp,
    "adam": Adam,
    "adamw": AdamW,
}
