"""Pilot networks find out, on held-out rows, how to train and how sure to be.

Clean tables reward a long fit, and noisy ones punish it. Once that is known, the other networks
need no early stopping, and so can train on every row.
"""

from typing import NamedTuple

import numpy as np

from minnet.config import Config, with_settings
from minnet.cores import one_blas_thread
from minnet.members import Encoded, Hooks, Task, train_together
from minnet.model import class_probabilities, temper
from minnet.nn.arrays import Array
from minnet.nn.network import Network
from minnet.training.examples import weigh_classes
from minnet.training.history import History

CAUTIOUS_EPOCHS, CAUTIOUS_SHARE, CAUTIOUS_DROPOUT = 12, 0.4, 0.3
# Averaging helps long fits more than cautious ones. So the cautious ones' share of the ensemble
# rises from none, where the pilots tie, to all, where the long pilots are this much worse.
CLEARLY_WORSE = 0.2
TEMPERATURES = 2 ** np.linspace(-1.25, 1.25, 21)


class Verdict(NamedTuple):
    kept: list[tuple[Network, History]]  # the pilots that join the ensemble
    wanted: list[Config]  # a config for each network that is still to be trained
    temperature: float = 1.0
    shown: tuple[History, ...] = ()  # a pilot's curves, for the plot, if none is kept


def fly_pilots(config: Config, data: Encoded, engine: str, hooks: Hooks) -> Verdict:
    count, members = config.model.pilots or 0, config.model.members or 1
    configs, holdouts = (config, _cautious(config, len(data.train.x))), data.holdouts or (None,)
    tasks = [
        Task(configs[n // count], data, n, holdouts[n % count % len(holdouts)])
        for n in range(2 * count)
    ]
    trained = train_together(tasks, engine, hooks)
    with one_blas_thread():
        answers = [_held_out(task, net) for task, (net, _) in zip(tasks, trained, strict=True)]
    long, labels, weights = map(np.concatenate, zip(*answers[:count], strict=True))
    cautious = np.concatenate([probabilities for probabilities, *_ in answers[count:]])

    # The small constant keeps two nearly perfect scores from looking far apart.
    ratio = (_brier(long, labels, weights) + 0.002) / (_brier(cautious, labels, weights) + 0.002)
    cautious_seats = round(members * np.clip((ratio - 1) / CLEARLY_WORSE, 0, 1))
    share, kept, wanted = cautious_seats / members, [], []
    for kind, seats in enumerate((members - cautious_seats, cautious_seats)):
        # Pilots saw fewer rows, so they take at most a third of their kind's seats.
        joining = min(count, seats // 3)
        kept += trained[kind * count :][:joining]
        wanted += [configs[kind]] * (seats - joining)
    temperature = _temperature((1 - share) * long + share * cautious, labels, weights)
    return Verdict(kept, wanted, temperature, () if kept else (trained[round(share) * count][1],))


def _cautious(config: Config, rows: int) -> Config:
    """The same network for a noisy table: a short fit, with dropout."""
    epochs = min(
        max(CAUTIOUS_EPOCHS, rows // 1500), round(CAUTIOUS_SHARE * (config.training.epochs or 1))
    )
    changes = {
        f"model.hidden.{i}.dropout": max(layer.dropout, CAUTIOUS_DROPOUT)
        for i, layer in enumerate(config.model.hidden or ())
    }
    return with_settings(config, changes | {"training.epochs": max(epochs, 1)})


def _held_out(task: Task, network: Network) -> tuple[Array, Array, Array]:
    """The pilot's probabilities for its validation rows, with their labels and weights."""
    rows = task.validation()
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
