import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from minnet import InputError, MinnetClassifier, MinnetRegressor
from minnet.data.reading.frames import from_memory
from minnet.model.reasons import Reasons

RNG = np.random.default_rng(0)
ROWS = 900
X = pd.DataFrame(RNG.normal(size=(ROWS, 3)), columns=["idle", "up", "bent"])
X["town"] = RNG.choice(["Ely", "Hull", "York"], ROWS)
X["day"] = np.datetime64("2024-01-01") + RNG.integers(0, 700, ROWS)
X.loc[::11, "idle"] = np.nan
PLANTED = {"up": 2 * X["up"], "bent": -np.abs(X["bent"]) * 2, "town": 2.0 * (X["town"] == "Hull")}
PLANTED["day"] = 1.5 * (X["day"].dt.weekday >= 5)
TOTAL = sum(PLANTED.values())
RECIPES = [
    {"effort": 0.4},
    {"hidden": 24, "activator": "tanh", "learning_rate": 0.02, "epochs": 40},
    {"effort": 0.4, "epochs": 15, "settings": {"model.embedding": True}},
]


@pytest.mark.parametrize("options", RECIPES)
@pytest.mark.slow(compiles=False)
def test_planted_reasons_are_found_and_add_up(options):
    model = MinnetRegressor(**options).fit(X, 1000 * TOTAL)
    found = model.contributions(X)
    assert list(found) == list(X)
    for name, truth in PLANTED.items():
        assert np.corrcoef(found[name], truth)[0, 1] > 0.85
        assert found[name].std() == pytest.approx(1000 * truth.std(), 0.25)
    assert np.abs(found["idle"]).mean() < 100
    np.testing.assert_allclose(
        sum(found.values()), model.predict(X) - model.model_.typical, atol=1e-6
    )
    # With nothing to calibrate, the backward pass gets there by itself.
    reasons = Reasons(model.model_)
    raw = reasons._raw(model.model_.inputs(model.model_.read(X), "float32"), np.zeros(ROWS, int))
    np.testing.assert_allclose(raw, np.column_stack(list(found.values())), atol=0.5)


def test_a_linear_models_reasons_are_its_terms():
    x = X[["up", "bent"]]
    y = 3 * x["up"] - x["bent"] + 7
    found = (
        MinnetRegressor([], learning_rate=0.02, epochs=40, validation=0).fit(x, y).contributions(x)
    )
    terms = (x - x.mean()) * LinearRegression().fit(x, y).coef_
    np.testing.assert_allclose(pd.DataFrame(found), terms, atol=0.01)


@pytest.mark.parametrize("cuts", [[1.5], [-2], [-1.5, 1]])
@pytest.mark.slow(compiles=False)
def test_reasons_are_about_the_rarer_class_or_the_predicted_one(cuts):
    y = np.digitize(TOTAL, cuts)
    model = MinnetClassifier(effort=0.3).fit(X, y)
    p, typical = model.predict_proba(X), model.model_.typical
    about = p.argmax(1) if cuts[1:] else np.full(ROWS, np.bincount(y).argmin())
    np.testing.assert_allclose(
        sum(model.contributions(X).values()), p[np.arange(ROWS), about] - typical[about], atol=1e-9
    )
    assert np.corrcoef(model.contributions(X, of=0)["up"], X["up"])[0, 1] < -0.6
    with pytest.raises(InputError, match="does not predict"):
        model.contributions(X, of="cat")


@pytest.mark.parametrize("options", RECIPES)
def test_a_quick_shuffle_predicts_what_the_shuffled_table_does(options):
    model = MinnetClassifier(**options | {"epochs": 3}).fit(X, TOTAL > 0).model_
    shuffled, order = Reasons(model).shuffler(from_memory(X)), RNG.permutation(ROWS)
    for place, name in enumerate(X):
        expected = model.predict_proba(X.assign(**{name: X[name].to_numpy()[order]}))
        np.testing.assert_allclose(shuffled(place, order), expected, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [25_000, 60_000])
def test_the_riskiest_rows_of_a_rare_class_get_their_true_risk(rows):
    """One row in 500 is positive. So few leave much to luck, which several tables even out."""
    ratios = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(rows + 30_000, 6))
        risk = 1 / (1 + np.exp(7.6 - 1.5 * x[:, 0] - 0.8 * x[:, 1]))
        model = MinnetClassifier().fit(x[:rows], rng.random(rows) < risk[:rows])
        p, risk = model.predict_proba(x[rows:])[:, 1], risk[rows:]
        top = p > np.quantile(p, 0.99)
        ratios.append([p[top].mean() / risk[top].mean(), p.mean() / risk.mean()])
    assert np.mean(ratios, 0) == pytest.approx([1, 1], abs=0.35)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow(compiles=False)
def test_a_column_that_decides_sharply_gets_the_credit(seed):
    x = np.random.default_rng(seed).normal(size=(600, 3))
    y = x[:, 0] > 0.05
    model = MinnetClassifier(effort=0.4).fit(x, y)
    assert model.model_.typical[1] == pytest.approx(y.mean(), abs=0.1)
    assert np.median(model.contributions(x, of=True)["col1"][y]) > 0.35
