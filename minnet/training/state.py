"""All that a run needs, beside the network, to go on exactly where it left off."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minnet.nn.arrays import Array
from minnet.nn.network import Network
from minnet.training.history import History


@dataclass
class TrainingState:
    history: History = field(default_factory=History)
    steps: int = 0
    memory: tuple[Array, ...] = ()  # the optimizer's
    shuffler: Any = None  # the state of the generator that shuffles the rows
    first_loss: float | None = None  # before any update: the yardstick for divergence
    best_score: float = np.inf
    best: Array | None = None  # the parameters that early stopping will return
    latest: Array | None = None  # those that training had reached when it returned the best

    def hand_over(self, network: Network) -> None:
        """Leave the network with its best weights, and remember where training really was."""
        if self.best is not None:
            self.latest = network.flat.copy()
            network.flat[:] = self.best

    def take_up(self, network: Network, patience: int | None) -> None:
        """Undo `hand_over`, unless the caller has since set weights of their own."""
        if self.latest is not None and (network.flat == self.best).all():
            network.flat[:] = self.latest
        self.latest = None
        if patience is None:
            self.best, self.best_score, self.history.best_epoch = None, np.inf, None
