"""Schedules: the factor on the learning rate as training goes on."""

from dataclasses import dataclass

import numpy as np

from minnet.nn.arrays import Array
from minnet.nn.part import Part


class Schedule(Part):
    def factor(self, step: Array, steps_per_epoch: int, epochs: int) -> Array:
        """The factor for each of these steps, which count from 0."""
        raise NotImplementedError(f"{type(self).__name__} needs a method factor")


class Constant(Schedule):
    def factor(self, step: Array, steps_per_epoch: int, epochs: int) -> Array:
        return np.ones(len(step))


@dataclass(repr=False)
class StepDecay(Schedule):
    every: int = 30  # epochs
    gamma: float = 0.1

    def __post_init__(self) -> None:
        self.require(self.every >= 1 and self.gamma > 0, "every and gamma must be positive")

    def factor(self, step: Array, steps_per_epoch: int, epochs: int) -> Array:
        # γ^⌊epoch / every⌋
        return self.gamma ** (step // steps_per_epoch // self.every)


@dataclass(repr=False)
class WarmupCosine(Schedule):
    warmup: float = 0.1  # the share of all steps

    def __post_init__(self) -> None:
        self.require(0 <= self.warmup < 1, "warmup must be at least 0 and below 1")

    def factor(self, step: Array, steps_per_epoch: int, epochs: int) -> Array:
        # A straight rise to 1, then (1 + cos πp) / 2 as the progress p goes from 0 to 1
        steps = steps_per_epoch * epochs
        rising = int(self.warmup * steps)
        progress = (step - rising) / (steps - rising)
        return np.where(
            step < rising, (step + 1) / (rising + 1), (1 + np.cos(np.pi * progress)) / 2
        )


SCHEDULES: dict[str, type[Schedule]] = {
    "constant": Constant,
    "step": StepDecay,
    "warmup_cosine": WarmupCosine,
}
