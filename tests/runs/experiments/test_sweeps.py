"""Cross-validation, sweeps and comparisons on this machine."""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import minnet
from minnet import InputError
from minnet.cli import main
from minnet.config import parse_config, with_settings
from minnet.config.sweep import Sweep
from minnet.nn.activators import ACTIVATORS
from minnet.runs.experiments import folds, studies, workers
from minnet.runs.experiments.folds import prepare_fold
from minnet.runs.experiments.plan import make_plan
from minnet.runs.experiments.ranking import rank
from minnet.runs.experiments.search import list_settings
from minnet.runs.report import canvas
from minnet.runs.report.experiments import plot_effects, plot_folds, plot_overlay

pytestmark = pytest.mark.filterwarnings("ignore:column .x. alone gives the label away")
RATES = {"training.learning_rate": [1e-5, 0.1]}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr(studies, "_draw_sweep", lambda *arguments: None)


def settings(grid=RATES, data=None, **sweep):
    return {
        "data": data or {"source": "iris"},
        "model": {"hidden": [8]},
        "training": {"optimizer": "sgd", "learning_rate": 0.1, "epochs": 15, "engine": "numpy"},
        "sweep": {"grid": grid, "folds": 3, **sweep},
    }


def config(*arguments, **options):
    return parse_config(settings(*arguments, **options))


def command(*arguments, given=None, status=0):
    if given:
        Path("c.json").write_text(json.dumps(given))
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def write_table(change=lambda row: row):
    """Twelve sites, of ten rows each. The sign of x gives the label."""
    x, noise = np.random.default_rng(0).normal(size=(2, 120)).round(3)
    rows = [[x[i], noise[i], f"s{i // 10}", "=up" if x[i] > 0 else "$down$"] for i in range(120)]
    with open("t.csv", "w", newline="") as file:
        csv.writer(file).writerows([["x", "noise", "site", "label"], *map(change, rows)])
    return {"source": "t.csv", "target": "label"}


def test_sweep_ranks_trials_and_its_best_config_trains_anywhere(monkeypatch):
    grid = {"training.learning_rate": [1e6, 1e-5, 0.1], "seed": [5]}
    given = settings(grid, write_table(), metric="log_loss", folds=6)
    results = json.loads(command("sweep", "c.json", "--out", "s", "--json", given=given).stdout)
    ranked = [(t["settings"]["training.learning_rate"], t["verdict"]) for t in results["trials"]]
    assert ranked == [(0.1, "best"), (1e-5, "worse"), (1e6, "diverged")]
    assert results["best"] == results["trials"][0] and results["trials"][2]["score"] is None

    table = list(csv.DictReader(Path("s/trials.csv").read_text().splitlines()))
    folds = list(csv.DictReader(Path("s/folds.csv").read_text().splitlines()))
    losses = [float(row["log_loss"]) for row in folds if row["trial"] == "3"]
    assert len(losses) == 6 and float(table[0]["log_loss"]) == pytest.approx(np.mean(losses))
    assert all(Path("s", name).stat().st_size > 5000 for name in ("loss.png", "effects.png"))
    assert "1 of 3 trials diverged" in command("sweep", "c.json", "--out", "s", "--resume").stdout

    Path("far").mkdir()
    monkeypatch.chdir("far")
    assert minnet.load_config("../s/best.yaml").seed == 0
    assert (
        json.loads(command("train", "../s/best.yaml", "--json").stdout)["test"] == results["test"]
    )


def test_test_rows_take_no_part_in_the_choice(undrawn):
    write_table(lambda row: [-row[0], *row[1:]])
    Path("t.csv").rename("flipped.csv")
    data = write_table()
    usual, flipped = (
        minnet.run_sweep(config(data=data | {"test": name})) for name in ("t.csv", "flipped.csv")
    )
    assert usual["trials"] == flipped["trials"]
    assert usual["test"]["accuracy"] > 0.75 and flipped["test"]["accuracy"] < 0.25


def test_cv_reports_mean_and_spread_and_agrees_with_a_sweep(undrawn):
    results = json.loads(
        command("cv", "c.json", "--repeats", "2", "--json", given=settings()).stdout
    )
    accuracy = results["metrics"]["accuracy"]
    assert (results["folds"], results["rows"], len(accuracy["folds"])) == (6, 120, 6)
    assert accuracy["mean"] == pytest.approx(np.mean(accuracy["folds"])) and accuracy["mean"] > 0.75
    assert accuracy["std"] == pytest.approx(stats.tstd(accuracy["folds"]))
    assert "roc_auc" not in results["metrics"] and Path(results["run"], "loss.png").exists()
    assert minnet.run_sweep(config(repeats=2))["best"]["metrics"] == results["metrics"]


def test_folds_keep_groups_whole_and_fit_their_own_encoding():
    given = config(data=write_table() | {"group": "site", "validation": 0})
    plan = make_plan(given, given.sweep, list_settings(given.sweep, 0))
    batches = list(plan.batches(()))
    assert [len(batch.recipes) for batch in batches] == [2, 2, 2]
    assert len({each.settings.seed for batch in batches for each in batch.recipes.values()}) == 3
    for rows, (kept, held), configs in batches:
        assert not set(rows.train.groups[kept]) & set(rows.train.groups[held])
        prepared, held_out = prepare_fold(configs.popitem()[1], (kept, held), rows)
        numbers = rows.train.table.numbers
        scaled = (numbers[held] - numbers[kept].mean(0)) / numbers[kept].std(0)
        np.testing.assert_allclose(prepared.encoder.encode(held_out.table), scaled, atol=1e-5)


def test_data_keys_seeds_and_layers_can_be_swept(undrawn):
    grid = {"data.kinds.x": ["ignored", "number"], "data.validation": [0, 0.2], "seed": [1, 2]}
    trials = minnet.run_sweep(config(grid, write_table(), metric="log_loss"))["trials"]
    assert [t["settings"]["data.kinds.x"] for t in trials] == ["number"] * 4 + ["ignored"] * 4
    assert len({trial["score"] for trial in trials}) == 8

    given = config({"model.hidden.0.activator": ["tanh", "elu"], "model.hidden": [[4, 5]]})
    trials = make_plan(given, given.sweep, list_settings(given.sweep, 0)).trials
    assert [trial.config.model.hidden[0].activator for trial in trials] == ["tanh", "elu"]
    assert [trial.changes["model.hidden"] for trial in trials] == [[4, 5], [4, 5]]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"grid": {"training.lerning_rate": [1]}}, "did you mean 'learning_rate'"),
        ({"grid": {"model.hidden.0.activator": ["relu", "tanhh"]}}, "did you mean 'tanh'"),
        ({"grid": {"model.output.units": [3, 2]}}, "with model.output.units: 2"),
        ({"grid": {"training.class_weight": [{"rose": 2}]}}, "rose"),
        ({"grid": {"Data.Test": [0.2, 0.3]}}, "data.test cannot be swept"),
        ({"grid": {"data.source": ["iris", "wine"]}}, "data.source cannot be swept"),
        ({"grid": {"sweep.folds": [2, 3]}}, "own keys"),
        ({"grid": {"training.epochs": []}}, "training.epochs: expected a list"),
        ({"grid": {"training.epochs": 5}}, "training.epochs: expected a list"),
        ({"grid": {}}, "nothing to sweep"),
        ({"grid": {f"k{i}": [1, 2] for i in range(60)}}, "past the limit of 10,000"),
        ({"random": {"training.l2": {"low": 0, "high": 1, "log": True}}}, "above 0"),
        ({"random": RATES}, "in the grid too"),
        ({"metric": "roc_auc"}, "needs two classes"),
        ({"folds": 500}, "too few"),
    ],
)
def test_bad_sweeps_get_one_line_before_anything_trains(sweep, message):
    error = command("sweep", "c.json", given=settings(**sweep), status=2).stderr
    assert message in error and error.count("\n") == 1 and not Path("runs").exists()


def test_nothing_but_divergence_is_an_error():
    given = settings({"training.learning_rate": [1e6]})
    assert "diverged" in command("sweep", "c.json", given=given, status=1).stderr
    assert (
        "fold 1" in command("cv", "c.json", "--set", "training.learning_rate=1e6", status=1).stderr
    )
    assert not list(Path("runs").iterdir())


def test_random_search_is_seeded_and_follows_its_ranges():
    ranges = {
        "rate": {"low": 1e-5, "high": 1e-1, "log": True},
        "beta": {"low": 0.999, "high": 0.9999},
        "units": {"low": 1, "high": 3, "integer": True},
        "name": ["a", "b"],
    }
    sweep = Sweep(random=ranges, draws=500)
    drawn = list_settings(sweep, 1)
    assert drawn == list_settings(sweep, 1) != list_settings(sweep, 2)
    rates, betas, units, names = zip(*(each.values() for each in drawn), strict=True)
    assert stats.kstest(np.log10(rates), stats.uniform(-5, 4).cdf).pvalue > 0.01
    assert stats.kstest(betas, stats.uniform(0.999, 0.0009).cdf).pvalue > 0.01
    assert (set(units), set(names)) == ({1, 2, 3}, {"a", "b"})


def test_differences_are_paired_and_allow_for_shared_training_rows():
    best = np.array([0.9, 0.7, 0.8, 0.6, 0.95])
    steady = np.array([0.02, 0.021, 0.019, 0.02, 0.02])
    noisy = np.array([0.01, 0.05, 0.0, 0.04, 0.05])
    outcomes = [
        [{"scores": {"accuracy": score, "log_loss": 1.0}} for score in scores]
        for scores in (best - noisy, best, best - steady)
    ]
    trials = rank([{}] * 3, outcomes, "accuracy", [(np.arange(80), np.arange(20))] * 5)
    assert [(t["trial"], t["verdict"]) for t in trials] == [(2, "best"), (3, "worse"), (1, "tie")]
    plain = stats.ttest_rel(best - noisy, best).confidence_interval()
    assert plain.high < 0  # The plain test is fooled; the correction is √(1 + 5 · 20/80) = 1.5.
    assert trials[2]["margin"] == pytest.approx(1.5 * (plain.high - plain.low) / 2)
    assert trials[2]["difference"] == pytest.approx(-0.03)


def test_resume_runs_only_the_rest(monkeypatch, undrawn):
    def interrupt(done):
        if done > 0.6:
            raise KeyboardInterrupt

    whole = minnet.run_sweep(config(), out="whole")
    with pytest.raises(KeyboardInterrupt):
        minnet.run_sweep(config(), out="cut", progress=interrupt)
    journal = Path("cut", studies.JOURNAL)
    journal.write_bytes(journal.read_bytes()[:-20])  # as if killed while writing the fourth fit
    with pytest.raises(InputError, match="has changed"):
        minnet.run_sweep(config(folds=4), out="cut", resume=True)

    fits, real = [], folds.train_model
    monkeypatch.setattr(folds, "train_model", lambda *given: fits.append(1) or real(*given))
    assert minnet.run_sweep(config(), out="cut", resume=True) == whole | {"run": "cut"}
    assert len(fits) == 3


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
@pytest.mark.slow
def test_results_do_not_depend_on_the_number_of_jobs(engine, undrawn, monkeypatch):
    monkeypatch.setattr("minnet.runs.experiments.plan.BRIEF_SECONDS", 0)
    given = config({"model.members": [1, 2], "model.hidden": [[8], [4, 4]]})
    given = with_settings(given, {"training.optimizer": "adam", "training.engine": engine})
    one, two = (minnet.run_sweep(given, jobs=jobs) for jobs in (1, 2))
    assert one | {"run": ""} == two | {"run": ""} and len(one["trials"]) == 4


def test_a_users_own_activator_reaches_other_processes(undrawn, monkeypatch):
    class Mine(minnet.Tanh):
        pass

    monkeypatch.setattr("minnet.runs.experiments.plan.BRIEF_SECONDS", 0)
    monkeypatch.setitem(ACTIVATORS, "mine", Mine)
    given = config({"model.hidden.0.activator": ["tanh", "mine"]})
    tanh, mine = minnet.run_sweep(given, jobs=2)["trials"]
    assert mine["metrics"] == tanh["metrics"] and mine["verdict"] == "tie"


@pytest.mark.parametrize(("count", "engine"), [(1, "numpy"), (100, "compiled")])
def test_auto_weighs_the_whole_experiment(count, engine):
    given = with_settings(config(), {"training.engine": "auto", "training.epochs": 1000})
    plan = make_plan(given, given.sweep, [{"seed": seed} for seed in range(count)])
    assert {trial.recipe.settings.engine for trial in plan.trials} == {engine}


def test_missing_dask_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match=r"pip install '\.\[cluster\]'"):
        next(workers.run_on_cluster([], "unused"))


def test_compare_lists_only_what_differs():
    first = json.loads(command("train", "c.json", "--out", "a", "--json", given=settings()).stdout)
    command("train", "c.json", "--out", "b", "--set", "model.hidden.0.units=4", "--set", "seed=1")
    result = command("compare", "a", "b", "--json")
    a, b = json.loads(result.stdout)["runs"]
    assert a["settings"] == {"model.hidden.0.units": 8, "seed": 0}
    assert b["settings"] == {"model.hidden.0.units": 4, "seed": 1}
    assert a["test"]["log_loss"] == first["test"]["log_loss"] and "test rows" in result.stderr
    assert Path("runs/compare/loss.png").exists()
    assert "not a finished run" in command("compare", "a", "runs", status=2).stderr
    Path("b/history.csv").write_text("loss\nx")
    assert "damaged" in command("compare", "a", "b", status=2).stderr


def test_bands_hold_a_stopped_network_at_its_last_loss():
    figure = plot_folds({"loss": [[4, 2], [2, 1, 0]], "validation_loss": [[], []]}, "")
    assert [line.get_ydata().tolist() for line in figure.axes[0].lines] == [[3, 1.5, 1]]


def test_users_text_stays_text_in_figures():
    name = r"_$\frac$"  # broken as a formula, and hidden from a legend by default
    overlay = plot_overlay({name: {"loss": [[1, 0.5]], "validation_loss": []}}, "", name)
    trial = {"trial": 1, "settings": {name: name}, "score": 1, "verdict": "best"}
    effects = plot_effects([trial], "accuracy")
    assert canvas.render(overlay, dpi=20) and canvas.render(effects, dpi=20)
    assert r"_\$\frac\$" in overlay.legends[0].get_texts()[0].get_text()
