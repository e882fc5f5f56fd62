"""Labels keep their spelling and type, and a column that gives them away is noticed."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from minnet import limits
from minnet.data.leaks import warn_of_leaks
from minnet.data.reading.cells import from_values
from minnet.data.reading.files import read_dataset
from minnet.data.reading.frames import from_memory
from minnet.data.reading.labels import as_labels, check_classes, labels_from_text, match_labels
from minnet.data.table import Dataset
from minnet.errors import InputError, MinnetWarning

AWKWARD = ["$5-$10", "<b>x</b>", "[red]", "=1+1", "山鸢尾"]


def typed(labels):
    return [(label, type(label)) for label in labels.levels[labels.codes].tolist()]


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.Categorical])
@pytest.mark.parametrize(
    "y", [[8, 3], [1, -1], ["unripe", "ripe"], [True, False], [2.0, 1.0], ["no", "No"], AWKWARD]
)
def test_labels_come_back_as_given(y, form):
    labels = as_labels(form(y))
    assert typed(labels) == [(label, type(label)) for label in y]
    assert labels.levels.tolist() == sorted(y)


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
    labels = read_dataset(tmp_path / "a.csv", "y").labels
    assert typed(labels) == [(label, type(label)) for label in expected]


def test_letter_case_makes_no_class_in_a_file_unless_it_plainly_does():
    def classes(cells):
        return labels_from_text(from_values(cells), merge=True).levels.tolist()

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
        as_labels(y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["ok"] * 5, "one class"),
        ([1000 * i for i in range(40)] + [0, 0], "not a set of classes"),
        ([f"{i}.99" for i in range(30)] * 4, "not a set of classes"),
        (list(range(limits.CLASSES + 1)) * 5, "past the limit"),
    ],
)
def test_what_is_no_set_of_classes_is_refused(y, message):
    with pytest.raises(InputError, match=message):
        check_classes(as_labels(y))


def test_a_lone_row_trains_with_a_warning():
    with pytest.warns(MinnetWarning, match="class 'c' has only one row"):
        check_classes(as_labels(list("aaaabbbbc")))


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
    assert match_labels(as_labels(y), np.array(classes)).tolist() == [1, 0]


def test_an_unknown_class_is_named():
    with pytest.raises(InputError, match="no class 'plum'"):
        match_labels(as_labels(["pear", "plum"]), np.array(["fig", "pear"]))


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
        warn_of_leaks(Dataset(from_memory({"noise": noise, leak: leaks[leak]}), as_labels(y)))


def test_honest_sorted_and_tiny_tables_are_left_in_peace(recwarn):
    tables = [load(return_X_y=True) for load in (datasets.load_iris, datasets.load_wine)]
    tables += [([[0], [1]] * 4, [0, 1] * 4), (np.zeros((100, 1)), [0] * 50 + [1] * 50)]
    for X, y in tables:
        warn_of_leaks(Dataset(from_memory(X), as_labels(y)))
    assert not recwarn
