import numpy as np
import pytest
from sklearn import datasets

from minnet import MinnetWarning
from minnet.data.dataset import Dataset
from minnet.data.leaks import warn_of_leaks
from minnet.data.reading.frames import from_memory
from minnet.data.reading.labels import read_labels


@pytest.mark.parametrize("share", [0.5, 0.002])
@pytest.mark.parametrize("leak", ["word", "amount", "blank"])
def test_a_leak_is_named(leak, share):
    random = np.random.default_rng(0)
    y, noise = random.random(20_000) < share, random.random(20_000)
    leaks = {
        "word": np.where(y, "u", "v"),
        "amount": y + noise,
        "blank": np.where(y, np.nan, noise),
    }
    with pytest.warns(MinnetWarning, match=f"^column '{leak}' alone gives the label away;"):
        warn_of_leaks(Dataset(from_memory({"noise": noise, leak: leaks[leak]}), *read_labels(y)))


def test_honest_sorted_and_tiny_tables_are_left_in_peace(recwarn):
    tables = [load(return_X_y=True) for load in (datasets.load_iris, datasets.load_wine)]
    tables += [([[0], [1]] * 4, [0, 1] * 4), (np.zeros((100, 1)), [0] * 50 + [1] * 50)]
    for X, y in tables:
        warn_of_leaks(Dataset(from_memory(X), *read_labels(y)))
    assert not recwarn
