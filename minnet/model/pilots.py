"""Pilot networks find out, on held-out rows, how to train and how sure to be.

Clean tables reward a long fit, noisy ones punish it, and some are best served by a straight line.
Once that is known, the other networks need no early stopping, and so can train on every row.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from minnet.data.targets import Target
from minnet.data.weights import weigh_classes
from minnet.model.members import Conditions, Prepared, Trained, Trainee, estimate, train_together
from minnet.model.recipe import Recipe
from minnet.nn.arrays import Array
from minnet.nn.layers import Dropout
from minnet.training.history import History
from minnet.training.rows import Rows

CAUTIOUS_EPOCHS, CAUTIOUS_SHARE, CAUTIOUS_DROPOUT = 12, 0.4, 0.3
MANY_MEMBERS = 8  # With fewer seats to share, long fits with and without components go together.
LINEAR_EPOCHS, LINEAR_PACE = 20, 2
PILOTS_SHARE = 0.7  # of their kind's seats, at most: they saw fewer rows than other members do


class HeldOut(NamedTuple):
    """Rows, and the estimates of networks that did not train on them."""

    rows: Rows
    estimates: Array


class Verdict(NamedTuple):
    target: Target  # calibrated
    wanted: list[Recipe]  # one for each network that is still to be trained
    kept: list[Trained]  # the pilots that join the ensemble
    shown: list[History]  # a pilot's curves, for the plot, if none is kept
    held_out: HeldOut | None = None
    flown: int = 0  # how many pilots there were


def candidates(recipe: Recipe) -> list[list[Recipe]]:
    """The kinds of member that compete. The networks of one kind take its recipes in turn."""
    variants = recipe.variants()
    long = [[each] for each in variants] if recipe.members >= MANY_MEMBERS else [variants]
    return [*long, list(map(be_cautious, variants)), [be_linear(recipe)]]


def fly_pilots(recipe: Recipe, data: Prepared, conditions: Conditions) -> Verdict:
    kinds, count = candidates(recipe), recipe.pilots
    holdouts = [
        data.holdouts[n % len(data.holdouts)] if data.holdouts else None for n in range(count)
    ]
    trainees = [
        Trainee(kind[n % len(kind)], data, k * count + n, holdout)
        for k, kind in enumerate(kinds)
        for n, holdout in enumerate(holdouts)
    ]
    trained = train_together(trainees, replace(conditions, watch=None))
    teams = [trained[first : first + count] for first in range(0, len(trained), count)]
    parts = [trainee.validation for trainee in trainees[:count] if trainee.validation]
    estimates = np.array([_estimates(team, parts, data.target) for team in teams])
    rows = Rows.join(parts)
    weights = weigh(rows, recipe, data)

    seats = share_seats(
        recipe.members, estimates, lambda each: data.target.error(each, rows.y, weights)
    )
    kept: list[Trained] = []
    wanted: list[Recipe] = []
    for k in np.argsort(seats, kind="stable"):  # The last network is then a typical one.
        joining = teams[k][: int(PILOTS_SHARE * seats[k])]
        kept += joining
        wanted += islice(cycle(kinds[k]), len(joining), seats[k])
    blend = np.tensordot(seats / recipe.members, estimates, 1)
    shown = [] if kept else [teams[seats.argmax()][0].history]
    target = data.target.calibrate(blend, rows.y, weights)
    return Verdict(target, wanted, kept, shown, HeldOut(rows, blend), len(trainees))


def be_cautious(recipe: Recipe) -> Recipe:
    """The same network for a noisy table: a short fit, with dropout."""
    epochs = min(
        max(CAUTIOUS_EPOCHS, recipe.rows // 1500), round(CAUTIOUS_SHARE * recipe.settings.epochs)
    )
    dropouts = tuple(max(rate, CAUTIOUS_DROPOUT) for rate in recipe.design.dropouts)
    return recipe.with_design(dropouts=dropouts).with_training(epochs=max(epochs, 1))


def be_linear(recipe: Recipe) -> Recipe:
    """No hidden layer. Its weights have further to go, so they take longer steps."""
    (*hidden, output), optimizer = recipe.design.layers, copy(recipe.settings.optimizer)
    kin = (*hidden, Dropout(0.0)) if hidden else ()
    linear = recipe.with_design(layers=(output,), dropouts=(), starts=(), kin=kin, rare_pace=1.0)
    optimizer.learning_rate *= LINEAR_PACE if recipe.design.embedding else 1
    epochs = min(LINEAR_EPOCHS, recipe.settings.epochs)
    return linear.with_training(epochs=epochs, optimizer=optimizer)


def weigh(rows: Rows, recipe: Recipe, data: Prepared) -> Array:
    """How much each held-out row counts."""
    by_class, seen = recipe.settings.class_weight, data.rows.y
    weights = weigh_classes(rows.weights, rows.y, by_class, seen, data.target.width)
    return np.ones(len(rows)) if weights is None else weights


def share_seats(members: int, estimates: Array, error: Callable[[Array], float]) -> Array:
    """Each seat in turn goes to the kind with which the average so far does best."""
    seats, total = np.zeros(len(estimates), int), np.zeros_like(estimates[0])
    for taken in range(1, members + 1):
        best = np.argmin([error((total + each) / taken) for each in estimates])
        seats[best] += 1
        total += estimates[best]
    return seats


def _estimates(team: list[Trained], parts: list[Rows], target: Target) -> Array:
    pairs = zip(team, parts, strict=True)
    return np.concatenate([estimate([member], rows, target) for (member, _), rows in pairs])
