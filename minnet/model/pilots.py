"""Pilot networks find out, on held-out rows, how to train and how sure to be.

Clean tables reward a long fit, and noisy ones punish it. Once that is known, the other networks
need no early stopping, and so can train on every row.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from minnet.cores import one_blas_thread
from minnet.data.targets import Target
from minnet.data.weights import weigh_classes
from minnet.model.members import Conditions, Prepared, Trained, Trainee, train_together
from minnet.model.recipe import Recipe
from minnet.nn.arrays import Array
from minnet.training.history import History

CAUTIOUS_EPOCHS, CAUTIOUS_SHARE, CAUTIOUS_DROPOUT = 12, 0.4, 0.3
# Averaging helps long fits more than cautious ones. So the cautious ones' share of the ensemble
# rises from none, where the pilots tie, to all, where the long pilots are this much worse.
CLEARLY_WORSE = 0.2
NEARLY_PERFECT = 0.002  # Added to both errors, it keeps two tiny ones from looking far apart.


class Verdict(NamedTuple):
    target: Target  # calibrated
    wanted: list[Recipe]  # one for each network that is still to be trained
    kept: list[Trained]  # the pilots that join the ensemble
    shown: list[History]  # a pilot's curves, for the plot, if none is kept


def fly_pilots(recipe: Recipe, data: Prepared, conditions: Conditions) -> Verdict:
    count, cautious_recipe = recipe.pilots, be_cautious(recipe, len(data.rows))
    holdouts = [
        data.holdouts[n % len(data.holdouts)] if data.holdouts else None for n in range(count)
    ]
    trainees = [Trainee(recipe, data, n, holdouts[n]) for n in range(count)]
    trainees += [Trainee(cautious_recipe, data, count + n, holdouts[n]) for n in range(count)]
    trained = train_together(trainees, replace(conditions, watch=None))
    long, y, weights = _held_out(trainees[:count], trained[:count])
    cautious, _, _ = _held_out(trainees[count:], trained[count:])

    errors = (data.target.error(predictions, y, weights) for predictions in (long, cautious))
    cautious_seats = count_cautious_seats(recipe.members, *errors)
    kept, wanted = [], []
    for own_recipe, pilots, seats in [
        (recipe, trained[:count], recipe.members - cautious_seats),
        (cautious_recipe, trained[count:], cautious_seats),
    ]:
        joining = pilots[: seats // 3]  # They saw fewer rows, so they take few of the seats.
        kept += joining
        wanted += [own_recipe] * (seats - len(joining))
    share = cautious_seats / recipe.members
    target = data.target.calibrate((1 - share) * long + share * cautious, y, weights)
    typical = trained[count] if share > 0.5 else trained[0]
    return Verdict(target, wanted, kept, [] if kept else [typical.history])


def be_cautious(recipe: Recipe, rows: int) -> Recipe:
    """The same network for a noisy table: a short fit, with dropout."""
    epochs = min(max(CAUTIOUS_EPOCHS, rows // 1500), round(CAUTIOUS_SHARE * recipe.settings.epochs))
    dropouts = tuple(max(rate, CAUTIOUS_DROPOUT) for rate in recipe.design.dropouts)
    recipe = replace(recipe, design=replace(recipe.design, dropouts=dropouts))
    return recipe.with_training(epochs=max(epochs, 1))


def count_cautious_seats(members: int, long_error: float, cautious_error: float) -> int:
    ratio = (long_error + NEARLY_PERFECT) / (cautious_error + NEARLY_PERFECT)
    return round(members * np.clip((ratio - 1) / CLEARLY_WORSE, 0, 1))


def _held_out(trainees: list[Trainee], trained: list[Trained]) -> list[Array]:
    """The pilots' predictions for their validation rows, the true values, and the weights."""
    found = []
    for trainee, (member, _) in zip(trainees, trained, strict=True):
        rows, target = trainee.validation, trainee.data.target
        assert rows is not None
        with one_blas_thread():
            predictions = member.predict(rows.copy(member.network.inputs), target)
        class_weight, seen = trainee.recipe.settings.class_weight, trainee.data.rows.y
        weights = weigh_classes(rows.weights, rows.y, class_weight, seen, target.width)
        found.append((predictions, rows.y, np.ones(len(rows)) if weights is None else weights))
    return [np.concatenate(arrays) for arrays in zip(*found, strict=True)]
