"""On a large table, work follows gain: held-out rows say whether more epochs and members pay.

Pilots climb a ladder whose every rung trains three times as long as the last, so all the rungs
below one cost only half as much as it does. The clock takes no part.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from minnet.model.members import Conditions, Prepared, Trained, Trainee, estimate, train_together
from minnet.model.pilots import HeldOut, Verdict, be_linear, weigh
from minnet.model.recipe import Recipe
from minnet.nn.arrays import Array

RISE = 3
RUNGS = 3
LEAST_WORK = 50_000  # rows visited; a shorter fit would tell little
WIDER_AT = 0.15  # A rung that gains this much shows a clean table, which rewards wider layers too.


class Pilot(NamedTuple):
    recipe: Recipe
    trained: Trained
    estimates: Array
    error: float


def rungs(recipe: Recipe) -> list[int]:
    """The epochs of each, up to the recipe's own."""
    epochs = recipe.settings.epochs
    lower = [epochs // RISE**n for n in range(RUNGS - 1, 0, -1)] if recipe.epoch_gain else []
    return [each for each in lower if each * recipe.rows >= LEAST_WORK] + [epochs]


def climb(recipe: Recipe, data: Prepared, conditions: Conditions) -> Verdict:
    holdout = data.holdouts[0] if data.holdouts else None
    rows = Trainee(recipe, data, 0, holdout).validation
    assert rows is not None
    weights, pilots = weigh(rows, recipe, data), list[Pilot]()

    def error(estimates: Array) -> float:
        return data.target.error(estimates, rows.y, weights)

    def fly(kinds: list[Recipe], stage: Conditions) -> list[Pilot]:
        trainees = [Trainee(kind, data, n, holdout) for n, kind in enumerate(kinds, flown)]
        trained = train_together(trainees, replace(stage, watch=None))
        found = [estimate([member], rows, data.target) for member, _ in trained]
        return list(map(Pilot, kinds, trained, found, map(error, found)))

    wider = _wider(recipe)
    steps, done, flown, variety = rungs(recipe), 0, 0, 0.0
    for epochs in steps:
        kinds = (2 * recipe.with_training(epochs=epochs).variants())[:2]
        if not pilots and recipe.members > 2:
            kinds.append(be_linear(kinds[0]))
        stage = conditions.for_stage(done / sum(steps), (done + epochs) / sum(steps))
        new, before = fly(kinds, stage), min((pilot.error for pilot in pilots), default=None)
        done, flown = done + epochs, flown + len(kinds)
        best = min(pilot.error for pilot in new)
        if before is None or best < before:
            apart = (new[0].error + new[1].error) / 2
            variety = 1 - error((new[0].estimates + new[1].estimates) / 2) / (apart or 1)
        pilots = _best_together(pilots + new, error)
        gain = None if before is None else 1 - best / (before or 1)
        if not best or (gain is not None and gain < recipe.epoch_gain):
            break
        if gain and gain > WIDER_AT:
            recipe = wider

    members = _count_members(recipe, variety)
    kept = pilots[: min(members, 2)]
    count = members - len(kept)
    if recipe.member_gain:  # Two take no longer than one.
        count -= count % 2
    wanted = list(islice(cycle([kept[0].recipe, *(pilot.recipe for pilot in kept)]), count))
    blend = np.mean([pilot.estimates for pilot in kept], 0)
    target = data.target.calibrate(blend, rows.y, weights)
    trained = [pilot.trained for pilot in reversed(kept)]
    return Verdict(target, wanted, trained, [], HeldOut(rows, blend), flown)


def _best_together(pilots: list[Pilot], error: Callable[[Array], float]) -> list[Pilot]:
    """The best, and then one by one those that improve the average."""
    left, chosen, lowest = list(range(len(pilots))), list[Pilot](), np.inf
    while left:
        total = sum(pilot.estimates for pilot in chosen)
        errors = [error((total + pilots[n].estimates) / (len(chosen) + 1)) for n in left]
        if chosen and min(errors) >= lowest:
            break
        lowest = min(errors)
        chosen.append(pilots[left.pop(int(np.argmin(errors)))])
    return chosen


def _count_members(recipe: Recipe, variety: float) -> int:
    """`variety` is the share of the error that averaging two networks takes off.

    Averaging m takes off 2 · variety · (1 - 1/m), so it is known what two more would gain.
    """
    members = 2
    while 2 * variety * (1 / members - 1 / (members + 2)) >= recipe.member_gain > 0:
        members += 2
    return min(members, recipe.members) if recipe.member_gain else recipe.members


def _wider(recipe: Recipe) -> Recipe:
    *hidden, output = recipe.design.layers
    wider = (replace(layer, units=2 * layer.units) for layer in hidden)
    return recipe.with_design(layers=(*wider, output))
