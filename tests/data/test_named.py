import numpy as np
import pytest
from sklearn import datasets

from minnet.data.named import BUNDLED, load_named


@pytest.mark.parametrize("name", [name for name in BUNDLED if name != "diabetes"])
def test_named_datasets_are_what_scikit_learn_loads(name):
    ours, theirs = load_named(name), getattr(datasets, f"load_{name}")()
    np.testing.assert_array_equal(ours.table.numbers, theirs.data)
    assert ours.table.names("number") == list(theirs.feature_names)
    assert (ours.target.labels[ours.y] == theirs.target_names[theirs.target]).all()


def test_diabetes_is_scikit_learns_in_its_own_units():
    ours, theirs = load_named("diabetes"), datasets.load_diabetes(scaled=False)
    np.testing.assert_array_equal(ours.table.numbers, theirs.data)
    np.testing.assert_array_equal(ours.y[:, 0], theirs.target)
    assert ours.table.names("number") == theirs.feature_names
