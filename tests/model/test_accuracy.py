import numpy as np
import pytest
from sklearn.datasets import load_iris, make_classification

from minnet import MinnetClassifier, load_config
from minnet.config.shipped import example_path
from minnet.model.fit import fit
from minnet.model.loading import load_partition

FLOORS = {"iris": 0.93, "wine": 0.96, "breast_cancer": 0.96, "digits": 0.97}
FLOORS |= dict.fromkeys(("moons", "circles", "blobs", "xor", "spirals"), 0.95)


@pytest.mark.parametrize("name", FLOORS)
@pytest.mark.slow
def test_shipped_configs_over_five_seeds(name):
    accuracies = []
    for seed in range(5):
        config = load_config(example_path(name), [f"seed={seed}"])
        rows = load_partition(config)
        accuracies.append(fit(config, rows.train).model.evaluate(rows.test)["accuracy"])
    assert np.mean(accuracies) >= FLOORS[name]


def test_the_default_does_not_compile_for_iris():
    assert MinnetClassifier().fit(*load_iris(return_X_y=True)).histories_[0].engine == "numpy"


@pytest.mark.parametrize(("rows", "columns"), [(20, 2), (120, 1000)])
@pytest.mark.slow
def test_the_default_copes_with_few_rows_and_with_many_columns(rows, columns):
    x, y = make_classification(
        rows + 200,
        columns,
        n_informative=2,
        n_redundant=0,
        n_clusters_per_class=1,
        class_sep=3,
        random_state=0,
    )
    assert MinnetClassifier().fit(x[:rows], y[:rows]).score(x[rows:], y[rows:]) > 0.85
