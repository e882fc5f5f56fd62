"""Labels keep their spelling and type."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from minnet import limits
from minnet.data.reading.cells import from_values
from minnet.data.reading.files import read_dataset
from minnet.data.reading.labels import labels_from_text, read_labels
from minnet.data.targets import Classes
from minnet.errors import InputError, MinnetWarning

AWKWARD = ["$5-$10", "<b>x</b>", "[red]", "=1+1", "山鸢尾"]


def typed(target, y):
    return [(label, type(label)) for label in target.labels[y].tolist()]


def check_classes(labels):
    target, y = read_labels(labels)
    target.check(y)


def match_labels(labels, classes):
    return Classes(classes).match(*read_labels(labels), "y")[0]


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.Categorical])
@pytest.mark.parametrize(
    "y", [[8, 3], [1, -1], ["unripe", "ripe"], [True, False], [2.0, 1.0], ["no", "No"], AWKWARD]
)
def test_labels_come_back_as_given(y, form):
    target, codes = read_labels(form(y))
    assert typed(target, codes) == [(label, type(label)) for label in y]
    assert target.labels.tolist() == sorted(y)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["8", "3"], [8, 3]),
        (["+1", "-1", "1.0", "1.000000e+00", "NA"], [1, -1, 1, 1]),
        (["007", "12"], ["007", "12"]),
        (["1.50", "2"], ["1.50", "2"]),
        (["NA", " EU ", "None", "?"], ["NA", "EU", "None"]),
        (["+", "-"], ["+", "-"]),
        (AWKWARD, AWKWARD),
    ],
)
def test_labels_from_a_file(tmp_path, cells, expected):
    rows = [f"{i * i},{cell}" for i, cell in enumerate(cells)]
    (tmp_path / "a.csv").write_text("\n".join(["x,y", *rows]), "utf-8")
    data = read_dataset(tmp_path / "a.csv", "y")
    assert typed(data.target, data.y) == [(label, type(label)) for label in expected]


def test_letter_case_makes_no_class_in_a_file_unless_it_plainly_does():
    def classes(cells):
        return labels_from_text(from_values(cells), merge=True)[0].labels.tolist()

    with pytest.warns(MinnetWarning, match="'YES' and 'Yes' are one value"):
        assert classes(["Yes", "YES", "Yes", "yes", "no"]) == ["Yes", "no"]
    assert len(classes(list("abcdefghABCDEFGH"))) == 16
    assert classes(["Mb", "MB", "kB"]) == ["MB", "Mb", "kB"]
    assert classes(["Polish", "polish"]) == ["Polish", "polish"]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, None], "row 1 is missing"),
        (np.array([1, np.nan]), "row 1 is missing"),
        (pd.Series(["a", None], dtype="string"), "row 1 is missing"),
        ([0.5, 1.5], "continuous"),
        ([1, np.inf], "continuous"),
        ([1, "a"], "all text or all numbers"),
        (np.eye(3), "one label a row"),
        (None, "y is None"),
    ],
)
def test_what_is_no_label_is_refused(y, message):
    with pytest.raises(InputError, match=message):
        read_labels(y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["ok"] * 5, "one class"),
        ([1000 * i for i in range(40)] + [0, 0], "not a set of classes"),
        (list(range(limits.CLASSES + 1)) * 5, "past the limit"),
    ],
)
def test_what_is_no_set_of_classes_is_refused(y, message):
    with pytest.raises(InputError, match=message):
        check_classes(y)


def test_a_lone_row_trains_with_a_warning():
    with pytest.warns(MinnetWarning, match="class 'c' has only one row"):
        check_classes(list("aaaabbbbc"))


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["1", "0"], [0, 1]),
        ([1.0, 0.0], ["0", "1"]),
        (["TRUE", "false"], [False, True]),
        ([1, 0], [False, True]),
        ([417, 12], ["00012", "00417"]),
        (["YES", "no "], ["No", "Yes"]),
        (["hid", "hId"], ["hId", "hid"]),
    ],
)
def test_labels_match_a_models_classes(y, classes):
    assert match_labels(y, np.array(classes)).tolist() == [1, 0]


def test_an_unknown_class_is_named():
    with pytest.raises(InputError, match="no class 'plum'"):
        match_labels(["plum"], np.array(["fig", "pear"]))


@pytest.mark.parametrize("classes", [2, 5])
def test_scores_are_scikit_learns(classes):
    rng = np.random.default_rng(classes)
    p, y = rng.dirichlet(np.ones(classes), 200), rng.integers(0, classes, 200)
    scores = Classes(np.arange(classes)).score(p, y)
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(y, p))
    balanced = metrics.balanced_accuracy_score(y, p.argmax(1))
    assert scores["balanced_accuracy"] == pytest.approx(balanced)
    assert scores["confusion"] == metrics.confusion_matrix(y, p.argmax(1)).tolist()
    if classes == 2:
        assert scores["roc_auc"] == pytest.approx(metrics.roc_auc_score(y, p[:, 1]))


def test_calibration_undoes_a_known_temperature():
    rng = np.random.default_rng(0)
    truth = rng.dirichlet(np.ones(3), 20_000)
    y = (rng.random((20_000, 1)) > truth.cumsum(1)).sum(1)
    too_sure = truth**2 / (truth**2).sum(1, keepdims=True)
    target = Classes(np.arange(3)).calibrate(too_sure, y, np.ones(len(y)))
    np.testing.assert_allclose(target.combine(too_sure), truth, 0.03)
