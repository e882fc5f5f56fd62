import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler

from minnet import MinnetWarning
from minnet.data.encoding.encoder import Encoder
from minnet.data.reading.frames import from_memory

RNG = np.random.default_rng(0)


def encode(train, new=None, **options):
    table = from_memory(train)
    encoder = Encoder.fit(table, **options)
    return encoder.encode(table if new is None else from_memory(new, table.columns))


def test_standard_scaling_matches_scikit_learn():
    x = RNG.normal(5, 3, (50, 4))
    np.testing.assert_allclose(encode(x), StandardScaler().fit_transform(x), atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scaling", ["standard", "robust", "range"])
def test_constants_have_no_effect_and_any_other_scale_is_used(scaling):
    x = np.array(
        [[0.7, 2e-12, 2e200, np.nan], [0.7, 5e-12, 5e200, np.nan], [0.7, 8e-12, 8e200, np.nan]]
    )
    seen = encode(x, scaling=scaling)
    np.testing.assert_array_equal(encode(x, x + np.array([0.1, 0, 0, 0]), scaling=scaling), seen)
    np.testing.assert_allclose(seen[:, 1], seen[:, 2], atol=1e-6)
    assert np.ptp(seen[:, 1]) >= 1


def test_a_missing_number_becomes_the_centre_and_a_flag():
    assert encode(np.array([[1], [3], [np.nan]])).tolist() == [[-1, 0], [1, 0], [0, 1]]


def test_outliers_are_squashed():
    x = np.append(RNG.normal(size=500), 1e9)[:, None]
    seen = encode(x, scaling="robust")
    assert seen.max() < 3.1
    assert seen[:-1].std() > 0.5


def test_bins_divide_the_rare_values_of_a_column_that_is_mostly_zero():
    x = np.append(np.zeros(900), np.arange(1.0, 101))[:, None]
    ramps = encode(x, bins=4)[:, 1:]
    assert ramps.shape[1] >= 3
    assert (np.diff(ramps, axis=0) >= 0).all()
    assert (ramps[0] < 1e-6).all()


def test_components_are_uncorrelated():
    x = RNG.normal(size=(300, 3)) @ RNG.normal(size=(3, 3))
    np.testing.assert_allclose(
        np.corrcoef(encode(x, components=True)[:, 3:].T), np.eye(3), atol=1e-5
    )


def test_categories_are_one_hot_and_a_new_value_sets_nothing():
    table = from_memory({"tree": ["oak", "oak", "oak", "elm", "elm", None]})
    encoder, new = (
        Encoder.fit(table),
        from_memory({"tree": ["ELM", "yew", None, "oak"]}, table.columns),
    )
    assert encoder.encode(new).tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 1], [1, 0, 0]]
    with pytest.warns(MinnetWarning, match="'tree'.*'yew'"):
        encoder.warn_of_changes(new)


@pytest.mark.slow
def test_a_column_of_many_values_stays_narrow():
    with pytest.warns(MinnetWarning, match="only 1,000 of 5,000"):
        assert encode({"shop": [f"s{i % 5000}" for i in range(50_000)]}).shape[1] <= 1001


def test_dates_a_week_apart_share_their_weekly_features():
    seen = encode(pd.DataFrame({"day": pd.date_range("2024-01-01", periods=15)}))
    np.testing.assert_allclose(seen[:8, [2, 5]], seen[7:, [2, 5]], atol=1e-6)
    assert (np.diff(seen[:, 0]) > 0).all()
