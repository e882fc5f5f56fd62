import numpy as np
import pytest
from sklearn import metrics

from minnet import InputError, MinnetWarning
from minnet.data.table import Column
from minnet.data.targets import Amounts, Flags
from minnet.data.targets.amounts import tamed

RNG = np.random.default_rng(0)


def amounts(count=1):
    return Amounts(tuple(Column(f"y{n}", "number") for n in range(count)))


def test_scores_of_amounts_are_scikit_learns():
    y = RNG.normal(size=(200, 2)) * [1, 1000] + [5, 0]
    target = amounts(2).fit(y).with_misses(RNG.normal(size=(99, 2)))
    predictions = target.combine(target.encode(y) + RNG.normal(size=y.shape) / 3)
    scores, guessed = target.score(predictions, y), target.decide(predictions)
    assert scores["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, guessed))
    assert scores["mae"] == pytest.approx(metrics.mean_absolute_error(y, guessed))
    assert scores["r2"] == pytest.approx(metrics.r2_score(y, guessed))


def test_scores_of_flags_are_scikit_learns():
    p = RNG.random((300, 3)) ** 2
    y = (RNG.random(p.shape) < p).astype(np.int8)
    scores = Flags(("a", "b", "c"), np.tile([0, 1], (3, 1))).score(p, y)
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(y.ravel(), p.ravel()))
    assert scores["f1"] == pytest.approx(metrics.f1_score(y, p > 0.5, average="micro"))
    assert scores["exact_match"] == pytest.approx(metrics.accuracy_score(y, p > 0.5))
    assert scores["flags"]["b"]["recall"] == metrics.recall_score(y[:, 1], p[:, 1] > 0.5)
    assert scores["flags"]["c"]["roc_auc"] == pytest.approx(metrics.roc_auc_score(y[:, 2], p[:, 2]))


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_intervals_reach_the_quantiles_of_the_misses(level):
    misses = np.random.default_rng(1).uniform(-1, 1, (50_000, 1))
    below, above = amounts().with_misses(misses).reaches(level)
    assert [-below[0], above[0]] == pytest.approx([level, level], abs=0.015)


def test_only_a_few_values_beyond_a_wide_gap_are_wild():
    ordinary = np.arange(1.0, 301)
    assert tamed(np.append(ordinary, [1e7, -1e7]))[-2:].tolist() == [300, 1]
    assert tamed(np.append(ordinary, [20_000, 21_000, 22_000]))[-1] == 22_000
    assert tamed(np.append(ordinary, [999_999_999] * 3))[-1] == 300
    for seed in range(30):
        rng = np.random.default_rng(seed)
        for values in (
            rng.lognormal(0, 1, 2000),
            rng.exponential(size=2000) * (rng.random(2000) < 0.02),
        ):
            assert (tamed(values) == values).all()


def test_a_constant_is_refused_and_a_wild_value_is_named():
    with pytest.raises(InputError, match="'y0' is 7 in every row"):
        amounts().check(np.full((30, 1), 7.0))
    with pytest.warns(MinnetWarning, match=r"wild values, such as 1e\+09"):
        amounts().check(np.append(np.arange(50.0), 1e9)[:, None])
