import numpy as np
import pytest

from minnet import InputError
from minnet.data.dataset import Dataset
from minnet.data.reading.frames import from_memory
from minnet.data.splits import folds, split
from minnet.data.targets import Classes


def rows(**extra):
    return Dataset(from_memory(np.ones((60, 1))), Classes(np.arange(2)), np.arange(60) % 2, **extra)


@pytest.mark.parametrize("seed", range(5))
def test_groups_stay_together_and_the_future_stays_out_of_training(seed):
    rng = np.random.default_rng(seed)
    keys = rng.integers(0, 15, 60)
    for kept, held in [split(rows(groups=keys), 0.3, rng), *folds(rows(groups=keys), 3, rng)]:
        assert len(held) and len(kept) + len(held) == 60
        assert not set(keys[kept]) & set(keys[held])
    for kept, held in [split(rows(times=keys), 0.3, rng), *folds(rows(times=keys), 3, rng)]:
        assert keys[kept].max() < keys[held].min()
    with pytest.raises(InputError, match="same group"):
        split(rows(groups=np.zeros(60)), 0.3, rng)


@pytest.mark.parametrize("seed", range(20))
def test_splits_keep_every_class_on_both_sides_and_lone_rows_in_training(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 9, 5)
    labels = rng.permutation(np.repeat(np.arange(5), counts))
    data = Dataset(from_memory(rng.random((len(labels), 2))), Classes(np.arange(5)), labels)
    kept, held = split(data, 1 / 3, rng)
    assert sorted([*kept, *held]) == list(range(len(labels)))
    assert set(labels[kept]) == set(range(5))
    assert set(labels[held]) == set(np.flatnonzero(counts > 1))
    tested = np.concatenate([held for _, held in folds(data, 3, rng)])
    assert sorted(tested) == np.flatnonzero(counts[labels] > 1).tolist()
