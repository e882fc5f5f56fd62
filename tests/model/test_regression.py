import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import minnet
from minnet import Dense, InputError, MinnetClassifier, MinnetRegressor, Network, Sigmoid, train

pytestmark = pytest.mark.filterwarnings("ignore:.*wild values")
RNG = np.random.default_rng(0)
X = RNG.normal(size=(5000, 3))
NOISE = RNG.normal(size=5000)
SEEN = 1000


def fit(y, rows=SEEN, **options):
    return MinnetRegressor(**{"effort": 0.2} | options).fit(X[:rows], y[:rows])


def r2(model, truth):
    return 1 - np.mean((model.predict(X[SEEN:]) - truth[SEEN:]) ** 2) / truth[SEEN:].var()


def coverage(model, y, rows=slice(None), level=0.9):
    low, high = model.predict_interval(X[SEEN:][rows], level).T
    return np.mean((low <= y[SEEN:][rows]) & (y[SEEN:][rows] <= high))


@pytest.mark.parametrize("options", [{}, {"effort": 1, "hidden": 16, "validation": 0.3}])
def test_intervals_hold_their_share_and_widen_where_the_data_is_noisy(options):
    is_noisy = X[:, 1] > 0
    y = X[:, 0] + NOISE * np.where(is_noisy, 1.0, 0.2)
    model = fit(y, **options)
    widths = np.diff(model.predict_interval(X)).ravel()
    assert widths[is_noisy].mean() > 2 * widths[~is_noisy].mean()
    assert coverage(model, y) == pytest.approx(0.9, abs=0.04)
    assert coverage(model, y, level=0.5) == pytest.approx(0.5, abs=0.07)
    assert min(coverage(model, y, rows[SEEN:]) for rows in (is_noisy, ~is_noisy)) > 0.83


@pytest.mark.parametrize(("factor", "offset"), [(1e10, 0), (1, 1e9), (1e-12, 0), (-3, -1e12)])
def test_units_and_offsets_change_nothing(factor, offset):
    y = X[:, 0] * X[:, 1] + NOISE / 10
    options = {"effort": 1, "hidden": 16, "epochs": 10, "learning_rate": 0.02}
    plain, moved = fit(y, **options), fit(y * factor + offset, **options)
    assert r2(moved, y * factor + offset) == pytest.approx(r2(plain, y), abs=0.05)
    assert moved.histories_[0].rmse[-1] == pytest.approx(
        plain.histories_[0].rmse[-1] * abs(factor), 0.2
    )


def test_one_wild_value_does_little_harm():
    y = 2 * X[:, 0] + NOISE / 5
    y[17] = 1e8
    model = fit(y)
    assert r2(model, y) > 0.97
    assert np.diff(model.predict_interval(X)).mean() < 1.5


@pytest.mark.parametrize("kind", ["skewed", "mostly zero"])
@pytest.mark.slow(compiles=False)
def test_amounts_that_are_never_negative_get_their_mean_and_no_negative_bound(kind):
    mean = np.exp(X[:, 0])
    y = mean * (np.exp(NOISE / 2 - 1 / 8) if kind == "skewed" else 5.0 * (NOISE > 0.8416))
    model = fit(y)
    assert model.predict_interval(X).min() >= 0
    assert model.predict(X).mean() == pytest.approx(y[:SEEN].mean(), 0.15)
    assert r2(model, mean) > 0.5
    assert coverage(model, y) > 0.86


@pytest.mark.slow(compiles=False)
def test_a_straight_line_is_found_as_well_as_least_squares_finds_it():
    y = X @ [1, -2, 0.5] + NOISE
    best = r2(LinearRegression().fit(X[:200], y[:200]), y)
    assert r2(fit(y, 200, effort=1), y) > best - 0.02


def test_several_amounts_have_their_own_scales_also_from_a_file(tmp_path):
    y = pd.DataFrame({"mass": 1e6 * (X[:, 0] + NOISE / 10), "time": X[:, 1] + NOISE / 2})
    model = fit(y, settings={"model.loss": "huber"})
    model.save(tmp_path / "m")
    loaded = minnet.load(tmp_path / "m")
    ends = loaded.predict_interval(X)
    np.testing.assert_array_equal(ends, model.predict_interval(X))
    assert isinstance(loaded.networks[0].loss, minnet.Huber)
    assert np.diff(ends).mean(0).ravel() == pytest.approx([3.3e5, 1.65], 0.35)
    with pytest.raises(InputError, match="no probabilities"):
        loaded.predict_proba(X)


def test_partial_fit_learns_a_stream_and_keeps_its_intervals_honest():
    y, model = 50 + 10 * X[:, 0] + NOISE, MinnetRegressor(16, learning_rate=0.01)
    for _ in range(8):
        model.partial_fit(X[:500], y[:500]).partial_fit(X[500:SEEN], y[500:SEEN])
    assert r2(model, y) > 0.98
    assert coverage(model, y) == pytest.approx(0.9, abs=0.06)


def test_flags_each_get_their_own_probability():
    chances = 1 / (1 + np.exp(-3 * X + [0, 2, 4]))
    y = np.random.default_rng(1).random(X.shape) < chances
    model = MinnetClassifier(effort=0.3).fit(X[:SEEN], y[:SEEN])
    assert np.abs(model.predict_proba(X) - chances).mean() < 0.04
    assert model.predict(X).dtype == bool
    assert (model.predict(X) == (chances > 0.5)).mean() > 0.96


def test_the_history_keeps_the_targets_own_score():
    def one_epoch(net, y):
        return train(net, X[:99], y, epochs=1, optimizer=minnet.SGD(0.0))

    net, y = Network(3, [Dense(1)]), 7.5 * X[:99, 0]
    history = one_epoch(net, y)
    assert history.accuracy == []
    assert history.rmse == pytest.approx([np.sqrt(np.mean((net(X[:99])[:, 0] - y) ** 2))])
    net, y = Network(3, [Dense(3, Sigmoid())]), X[:99] > 0
    assert one_epoch(net, y).accuracy == pytest.approx([np.mean((net(X[:99]) > 0.5) == y)])


@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": "balanced"},
        {"label_smoothing": 0.1},
        {"settings": {"model.output.activator": "relu"}},
    ],
)
def test_settings_for_classes_are_refused_by_name(options):
    with pytest.raises(InputError, match=r"class_weight|label_smoothing|activator"):
        fit(NOISE, **options)


@pytest.mark.parametrize("rows", [6, 12])
def test_a_handful_of_rows_gets_wide_intervals(rows):
    y = 3 * X[:, 0] + NOISE
    assert coverage(fit(y, rows), y) > 0.75


def test_score_reads_what_fit_reads_and_a_stream_may_turn_negative():
    prices = [f"${value:,.2f}" for value in 5000 + 900 * X[:300, 0]]
    model = MinnetRegressor(8, learning_rate=0.02, epochs=30).fit(X[:300], prices)
    assert model.score(X[:300], prices) == model.model_.score(X[:300], prices) > 0.98
    for _ in range(20):
        model.partial_fit(X[:300], 900 * X[:300, 0])
    assert model.predict(X).min() < -1000
