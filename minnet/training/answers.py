"""What a network should give for some rows, and how near it comes."""

from typing import Any

import numpy as np

from minnet.data.weights import weigh_classes
from minnet.errors import InputError
from minnet.nn.activators import Softmax
from minnet.nn.arrays import Array, row_sum
from minnet.nn.losses import CrossEntropy
from minnet.nn.network import Network
from minnet.nn.targets import predicted_classes, smooth
from minnet.training.history import History
from minnet.training.rows import Rows


class Answers:
    """Row i's target is targets[labels[i]]. Beside its loss, each row gets a mark."""

    classes: Array

    def __init__(self, network: Network, rows: Rows, smoothing: float = 0.0) -> None:
        self.network, self.weights, self.units = network, rows.weights, rows.units
        targets, self.labels = network.as_targets(rows.y, len(rows))
        self.classes = self.classify(targets)[self.labels]
        self.targets = smooth(targets, smoothing)

    def classify(self, targets: Array) -> Array:
        return np.zeros(len(targets), np.intp)

    def mark(self, z: Array, y: Array, rows: Array) -> Array:
        raise NotImplementedError

    def record(self, history: History, marks: Array, are_held_out: bool) -> None:
        """Note each epoch's mean mark."""
        (history.validation_accuracy if are_held_out else history.accuracy).extend(marks.tolist())

    def weigh(self, class_weight: Any, training_classes: Array) -> None:
        """Join the class weights to the rows' own, and scale them to average 1."""
        count = max(self.network.outputs, 2)
        weights = weigh_classes(self.weights, self.classes, class_weight, training_classes, count)
        if weights is not None and not weights.any():
            raise InputError("every row's weight is zero")
        self.weights = None if weights is None else weights / weights.mean()

    def score(self, z: Array, rows: Array, with_brier: bool = False) -> list[Array]:
        """Each row's loss, mark and perhaps Brier score, times its weight, from the last z."""
        output, y = self.network.output, self.targets.take(self.labels[rows], 0)
        # NumPy is slow along short rows, unless the columns are what lies together in memory.
        if z.shape[1] <= 32:
            z, y = np.asfortranarray(z), np.asfortranarray(y)
        scores = [self.network.loss.per_row(output, z, y)[:, 0], self.mark(z, y, rows)]
        if with_brier:
            scores.append(row_sum((output.forward(z) - y) ** 2)[:, 0])
        if self.weights is None:
            return scores
        return [score * self.weights[rows] for score in scores]


class ClassAnswers(Answers):
    """The mark is 1 for the right class."""

    def classify(self, targets: Array) -> Array:
        return predicted_classes(targets)

    def mark(self, z: Array, y: Array, rows: Array) -> Array:
        guesses = predicted_classes(z if z.shape[1] > 1 else self.network.output.forward(z))
        return guesses == self.classes[rows]


class FlagAnswers(Answers):
    """The mark is the share of the row's flags that are right."""

    def mark(self, z: Array, y: Array, rows: Array) -> Array:
        return ((self.network.output.forward(z) > 0.5) == (y > 0.5)).mean(1)


class AmountAnswers(Answers):
    """The mark is the row's mean squared miss."""

    def mark(self, z: Array, y: Array, rows: Array) -> Array:
        squares = (self.network.output.forward(z) - y) ** 2
        return (squares if self.units is None else squares * self.units**2).mean(1)

    def record(self, history: History, marks: Array, are_held_out: bool) -> None:
        (history.validation_rmse if are_held_out else history.rmse).extend(np.sqrt(marks).tolist())


def kind_of_answers(network: Network, rows: Rows) -> type[Answers]:
    """As the targets show: one class a row, any number of flags, or else amounts."""
    if rows.units is not None:
        return AmountAnswers
    targets, _ = network.as_targets(rows.y, len(rows))
    are_chances = isinstance(network.loss, CrossEntropy) or np.isin(targets, (0, 1)).all()
    if not (are_chances or isinstance(network.output, Softmax)):
        return AmountAnswers
    is_one_class = network.outputs == 1 or np.allclose(targets.sum(1), 1, atol=1e-4)
    return ClassAnswers if is_one_class or isinstance(network.output, Softmax) else FlagAnswers
