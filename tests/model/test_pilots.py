import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from minnet import Config, MinnetClassifier
from minnet.data.targets import Classes
from minnet.model.defaults import Size
from minnet.model.pilots import be_cautious, share_seats
from minnet.model.recipe import resolve


@pytest.mark.parametrize(
    ("misses", "seats"),
    [([1, 2, 3], [6, 0, 0]), ([1, -2, 9], [4, 2, 0]), ([3, -3, 0.0], [0, 0, 6])],
)
def test_seats_go_to_the_kinds_whose_average_misses_least(misses, seats):
    estimates = np.array(misses, float).reshape(3, 1, 1)
    assert share_seats(6, estimates, lambda blend: (blend**2).sum()).tolist() == seats


def test_a_cautious_recipe_is_short_has_dropout_and_leaves_the_long_one_alone():
    long = resolve(Config(), Size(1000, 5, Classes(np.arange(2))))
    cautious = be_cautious(long)
    assert (cautious.settings.epochs, cautious.design.dropouts) == (12, (0.3, 0.3))
    assert (long.settings.epochs, long.design.dropouts) == (100, (0, 0))


@pytest.mark.slow
def test_pilots_choose_caution_for_noise_and_keep_probabilities_honest():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3300, 8))
    y = rng.random(3300) < 1 / (1 + np.exp(-1.5 * x[:, 0]))
    model = MinnetClassifier(engine="numpy").fit(x[:300], y[:300])
    ideal = LogisticRegression().fit(x[:300], y[:300])
    assert np.median([history.epochs for history in model.histories_]) < 30
    ours, best = (log_loss(y[300:], m.predict_proba(x[300:])) for m in (model, ideal))
    assert ours < best + 0.05


@pytest.mark.slow
def test_pilots_choose_a_long_fit_for_a_clean_pattern_on_any_number_of_cores():
    x = np.random.default_rng(0).uniform(0, 3, (1600, 2))
    y = np.floor(x).sum(1) % 2
    results = []
    for cores in (1, 2):
        model = MinnetClassifier(n_jobs=cores).fit(x[:600], y[:600])
        results.append(model.predict_proba(x))
    np.testing.assert_array_equal(*results)
    assert {(h.epochs, h.engine) for h in model.histories_} == {(100, "compiled")}
    assert model.score(x[600:], y[600:]) > 0.95
