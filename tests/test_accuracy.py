import numpy as np
import pytest
from sklearn.datasets import load_iris, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from minnet import MinnetClassifier, load_config
from minnet.examples import example_path
from minnet.fitting import fit
from minnet.runs import score
from minnet.sources import load_rows

FLOORS = {"iris": 0.93, "wine": 0.96, "breast_cancer": 0.96, "digits": 0.97}
FLOORS |= dict.fromkeys(("moons", "circles", "blobs", "xor", "spirals"), 0.95)


@pytest.mark.parametrize("name", FLOORS)
def test_shipped_configs_over_five_seeds(name):
    accuracies = []
    for seed in range(5):
        config = load_config(example_path(name), [f"seed={seed}"])
        rows = load_rows(config)
        accuracies.append(score(fit(config, rows.train).model, rows.test)["accuracy"])
    assert np.mean(accuracies) >= FLOORS[name]


def test_pilots_choose_caution_for_noise_and_keep_probabilities_honest():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3300, 8))
    y = rng.random(3300) < 1 / (1 + np.exp(-1.5 * x[:, 0]))
    model = MinnetClassifier(engine="numpy").fit(x[:300], y[:300])
    ideal = LogisticRegression().fit(x[:300], y[:300])
    assert {history.epochs for history in model.histories_} == {12}
    ours, best = (log_loss(y[300:], m.predict_proba(x[300:])) for m in (model, ideal))
    assert ours < best + 0.05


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


def test_the_default_does_not_compile_for_iris():
    assert MinnetClassifier().fit(*load_iris(return_X_y=True)).histories_[0].engine == "numpy"


@pytest.mark.parametrize(("rows", "columns"), [(20, 2), (120, 1000)])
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
