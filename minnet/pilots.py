"""Pilot networks find out, on held-out rows, how long to train and how sure to be.

Clean tables reward a long fit, and noisy ones punish it. Once that is known, the other networks
need no early stopping, and so can train on every row.
"""

from typing import NamedTuple

import numpy as np

from minnet.config import Config, with_settings
from minnet.members import Encoded, Hooks, Task, train_together
from minnet.model import class_probabilities, temper
from minnet.nn.arrays import Array
from minnet.nn.network import Network
from minnet.training import engines
from minnet.training.examples import weigh_classes
from minnet.training.history import History

SHORT_EPOCHS, SHORT_SHARE = 10, 0.25  # the short fit: the fewer of these
# Averaging helps long fits more than short ones, so a long pilot may be this much worse and win.
LONG_ALLOWANCE = 1.08
TEMPERATURES = 2 ** np.linspace(-1.25, 1.25, 21)


class Verdict(NamedTuple):
    config: Config  # with the chosen number of epochs
    trained: list[tuple[Network, History]]  # the pilots that had it
    temperature: float


def fly_pilots(config: Config, data: Encoded, engine: str, hooks: Hooks) -> Verdict:
    count, epochs = config.model.pilots or 0, config.training.epochs or 1
    short = max(min(SHORT_EPOCHS, round(SHORT_SHARE * epochs)), 1)
    configs = config, with_settings(config, {"training.epochs": short})
    holdouts = data.holdouts or (None,)
    tasks = [
        Task(configs[n // count], data, n, holdouts[n % count % len(holdouts)])
        for n in range(2 * count)
    ]
    trained = train_together(tasks, engine, hooks)
    with engines.one_blas_thread():
        answers = [_held_out(task, net) for task, (net, _) in zip(tasks, trained, strict=True)]
    long, brief = (
        [*map(np.concatenate, zip(*half, strict=True))]
        for half in (answers[:count], answers[count:])
    )
    if _brier(*long) <= LONG_ALLOWANCE * _brier(*brief):
        return Verdict(configs[0], trained[:count], _temperature(*long))
    return Verdict(configs[1], trained[count:], _temperature(*brief))


def _held_out(task: Task, network: Network) -> tuple[Array, Array, Array]:
    """The pilot's probabilities for its validation rows, with their labels and weights."""
    rows = task.parts()[1]
    assert rows is not None
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    if class_weight := task.class_weight():
        by_class = weigh_classes(task.data.train.y, len(task.data.classes), class_weight)
        weights = weights * by_class[rows.y]
    return class_probabilities(network, rows.x), rows.y, weights


def _brier(probabilities: Array, labels: Array, weights: Array) -> float:
    # Σ (p - y)² = Σ p² - 2 p_label + 1
    right = probabilities[np.arange(len(labels)), labels]
    return float(np.average((probabilities**2).sum(1) - 2 * right + 1, weights=weights))


def _temperature(probabilities: Array, labels: Array, weights: Array) -> float:
    """The one with the least log loss. A pull towards 1 keeps a handful of rows from deciding."""

    def cost(temperature: float) -> float:
        right = temper(probabilities, temperature)[np.arange(len(labels)), labels]
        loss = np.average(-np.log(right.clip(1e-15)), weights=weights)
        return float(loss + 2 * np.log(temperature) ** 2 / len(labels))

    return float(min(TEMPERATURES, key=cost))
