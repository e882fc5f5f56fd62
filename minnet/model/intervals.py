"""How far predicted amounts may miss.

One more network, the gauge, learns from the model's misses where the data is noisy. Held-out rows
then tell how many times its spread an interval must reach. That is split conformal prediction.
"""

from dataclasses import replace

import numpy as np

from minnet.data.targets.amounts import SHARES, Amounts
from minnet.model.members import Conditions, Prepared, Trainee, estimate, train_together
from minnet.model.model import Member, Model
from minnet.model.pilots import HeldOut
from minnet.model.recipe import Recipe
from minnet.nn.activators import ReLU
from minnet.nn.arrays import Array
from minnet.nn.layers import Dense
from minnet.nn.optimizers import AdamW
from minnet.nn.schedules import WarmupCosine
from minnet.training.rows import Rows
from minnet.training.settings import Settings

FEWEST_ROWS, MOST_ROWS = 50, 20_000  # for a gauge to learn from
FEWEST_HELD_OUT = 10
STEPS, MOST_EPOCHS = 600, 40
POWERS = (0.0, 0.5, 1.0, 1.5, 2.0)
NUMBER = 1000  # beyond any member's


def with_intervals(model: Model, recipe: Recipe, data: Prepared, held_out: HeldOut | None) -> Model:
    target = model.target
    assert isinstance(target, Amounts)

    def estimated(rows: Rows) -> HeldOut:
        rows = rows.take(_sample(rows, recipe.settings.seed))
        return HeldOut(rows, estimate(model.members, rows, target))

    def misses(found: HeldOut) -> Array:
        return found.rows.y - np.maximum(
            found.estimates, (target.floor - target.centre) / target.scale
        )

    if held_out is None and data.validation:
        held_out = estimated(data.validation)
    if held_out is None or len(held_out.rows) < FEWEST_HELD_OUT:
        if 1 < len(data.rows) < FEWEST_ROWS:
            return replace(model, target=replace(target, misses=_knowing_nothing(data.rows.y)))
        # The training rows' own misses are too small if the networks overfit.
        return replace(model, target=target.with_misses(misses(estimated(data.rows))))
    counted = _sample(held_out.rows, recipe.settings.seed)
    held_out = HeldOut(held_out.rows.take(counted), held_out.estimates[counted])
    held_misses, seen = misses(held_out), data.rows
    if held_out.rows.matrix is seen.matrix:
        seen = seen.take(np.flatnonzero(~np.isin(seen.places, held_out.rows.places)))
    if len(seen) < FEWEST_ROWS or recipe.preparation.scaling == "none":
        return replace(model, target=target.with_misses(held_misses))

    found = estimated(seen)
    gauge = _train_gauge(recipe, data._replace(rows=found.rows), misses(found))
    logs = estimate([gauge], held_out.rows, target)
    powers = _best_powers(logs, held_misses)
    for array in gauge.network.parameters[-1]:
        array *= powers
    logs = estimate([gauge], held_out.rows, target)
    return replace(
        model, target=target.with_misses(held_misses / target.widening(logs)), gauge=gauge
    )


def _knowing_nothing(y: Array) -> Array:
    """A handful of rows is learned by heart. So take the misses of their mean, by Student's t."""
    from scipy.special import stdtrit

    reach = stdtrit(len(y) - 1, SHARES.clip(5e-4, 1 - 5e-4)) * np.sqrt(1 + 1 / len(y))
    return reach[:, None] * y.std(0, ddof=1)


def _sample(rows: Rows, seed: int) -> Array:
    counted = np.arange(len(rows)) if rows.weights is None else np.flatnonzero(rows.weights)
    return np.random.default_rng([seed, 8]).permutation(counted)[:MOST_ROWS]


def _train_gauge(recipe: Recipe, data: Prepared, misses: Array) -> Member:
    """It learns the logarithm of a miss's size, in which one huge miss counts for little."""
    sizes = np.abs(misses)
    logs = np.log(sizes + 0.1 * sizes.mean(0) + 1e-12)
    rows = replace(data.rows, y=logs - logs.mean(0))
    batch = int(np.clip(len(rows) // 50, 32, 256))
    settings = Settings(
        AdamW(0.01, beta2=0.95, weight_decay=0.07),
        WarmupCosine(),
        seed=recipe.settings.seed,
        batch_size=batch,
        epochs=min(STEPS * batch // len(rows) + 1, MOST_EPOCHS),
        engine=recipe.settings.engine if recipe.is_tuned else "numpy",
    )
    own = replace(recipe, settings=settings).with_design(
        layers=(Dense(32, ReLU()), Dense(misses.shape[1], init="zeros")),
        dropouts=(0.2,),
        starts=(),
        input_scale=not recipe.design.embedding,
        knot_pace=0.3,
        rare_pace=0.3,
        input_l1=min(5 / len(rows), 0.01),
        loss="squared_error",
    )
    trainee = Trainee(own, data._replace(rows=rows, validation=None), NUMBER)
    return train_together([trainee], Conditions(cores=1, is_alone=False))[0].member


def _best_powers(logs: Array, misses: Array) -> Array:
    """How far to trust the gauge, for each amount: 0 gives every row the same width.

    The cost is that of Laplace's distribution, with the best constant factor for each power.
    """
    logs = (logs - logs.mean(0)).clip(-20, 20)
    costs = [np.mean(np.abs(misses) * np.exp(-power * logs), 0) for power in POWERS]
    return np.array(POWERS)[np.argmin(costs, 0)]
