import numpy as np
import pytest

from minnet import InputError, MinnetWarning
from minnet.data.reading.files import read_dataset

RNG = np.random.default_rng(0)
ROWS = 600


def read(here, targets, separator=",", **options):
    lines = [separator.join(["x", *targets])]
    for i, row in enumerate(zip(*targets.values(), strict=True)):
        cells = [f'"{cell}"' if separator in str(cell) else str(cell) for cell in row]
        lines.append(separator.join([str(i * 7 % 13), *cells]))
    (here / "t.csv").write_text("\n".join(lines), "utf-8")
    return read_dataset(here / "t.csv", list(targets), **options)


@pytest.mark.parametrize(
    ("name", "values", "task"),
    [
        ("grade", RNG.integers(1, 6, ROWS), "classification"),
        ("price", RNG.integers(0, 4, ROWS), "classification"),
        ("y", RNG.integers(0, 11, ROWS), "classification"),
        ("y", RNG.integers(1, 41, ROWS), "classification"),
        ("y", RNG.choice(RNG.integers(10_000, 99_999, 30), ROWS), "classification"),
        ("y", [f"{n:03}" for n in RNG.integers(1, 60, ROWS)], "classification"),
        ("y", RNG.choice([0.5, 1.5], ROWS), "classification"),
        ("topic_id", RNG.geometric(0.15, ROWS), "classification"),
        ("y", RNG.geometric(0.15, ROWS), "regression"),
        ("y", RNG.poisson(30, ROWS), "regression"),
        ("y", RNG.integers(18, 80, ROWS), "regression"),
        ("y", RNG.integers(1, 9, ROWS) * 100_000, "regression"),
        ("y", RNG.integers(1, 11, ROWS) / 2, "regression"),
        ("y", RNG.exponential(900, ROWS).round() * (RNG.random(ROWS) < 0.05), "regression"),
        ("y", RNG.choice(["$199", "$249", "$1,399"], ROWS), "regression"),
        ("claim", RNG.choice([0, 500, 1000, 2500], ROWS), "regression"),
        ("score", RNG.integers(0, 41, ROWS), "regression"),
        ("y", [f"USD {n}000" for n in RNG.integers(100, 300, ROWS)], "regression"),
        ("y", [f"{n} min" for n in RNG.poisson(60, ROWS)], "regression"),
        ("NumClaims", RNG.poisson(1.8, ROWS), "regression"),
    ],
)
def test_the_task_is_guessed_and_can_be_set(here, name, values, task):
    assert read(here, {name: values}).target.task == task
    other = {"classification": "regression", "regression": "classification"}[task]
    assert read(here, {name: values}, wish=other).target.task == other


@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        (",", ["$1,200.50", "$980.00", "($15.25)", "$2,000"]),
        (";", ["1.200,50", "980", "-15,25", "2.000"]),
        (";", ["1 200,50 €", "980 €", "−15,25 €", "2 000 €"]),
    ],
)
def test_amounts_are_read_as_any_number_is(here, separator, cells):
    data = read(here, {"paid": cells * 5}, separator, wish="regression")
    assert data.y[:4, 0].tolist() == [1200.5, 980, -15.25, 2000]


def test_an_accountants_dash_is_zero(here):
    assert read(here, {"paid": ["$ -", "$5.50", "$7.00"]}).y[:, 0].tolist() == [0, 5.5, 7]


@pytest.mark.parametrize("separator", ",\t")
def test_a_later_file_has_the_decimal_mark_of_training(here, separator):
    trained = read(here, {"paid": ["1.200,50", "7,5", "3"]}, separator, wish="regression")
    later = read(here, {"paid": ["1.200", "2.500"]}, separator, wish=trained.target)
    assert later.y[:, 0].tolist() == [1200, 2500]


def test_rows_whose_amount_is_a_word_or_blank_are_skipped_and_named(here):
    cells = [*(n * 1.5 for n in range(40)), "", "POA", "POA", "POA"]
    with pytest.warns(MinnetWarning, match="words such as 'poa'"):
        data = read(here, {"price": cells})
    assert len(data) == 40
    assert "line 42 and 3 more" in data.notes[-1]


def test_flags_in_any_spelling_keep_their_own_words(here):
    columns = {
        "a": ["Yes", "no", "YES", "Yes", "no"],
        "b": ["x", "", "", "x", ""],
        "c": ["TRUE", "FALSE", "FALSE", "", "TRUE"],
        "d": [0, 1, 1, 0, 0],
    }
    data = read(here, columns)
    assert data.y.tolist() == [[1, 1, 1, 0], [0, 0, 0, 1], [1, 0, 0, 1], [0, 0, 1, 0]]
    assert data.target.labels.tolist() == [["no", "Yes"], ["", "x"], ["FALSE", "TRUE"], ["0", "1"]]


@pytest.mark.parametrize(
    ("columns", "wish", "message"),
    [
        ({"a": ["yes", "no"], "b": [2.5, 7]}, None, "mix: 'a' is yes/no, but 'b' holds"),
        ({"a": ["yes", "no"], "b": ["red", "blue"]}, None, "'b' is neither"),
        ({"a": [0, 1], "b": [1, 2]}, "multilabel", "'b', line 3: '2' is neither yes nor no"),
        ({"a": [0, 1] * 20, "b": ["no"] * 39 + ["maybe"]}, None, "line 41: 'maybe'"),
        ({"a": ["345.000 €", "290.000 €"]}, "regression", "data.decimal"),
        ({"a": [0, 1], "b": [1, 0]}, "classification", "one target, not 2"),
        ({"a": ["red", "blue"] * 5}, "regression", "not amounts"),
    ],
)
def test_what_does_not_fit_one_task_is_refused_by_name(here, columns, wish, message):
    with pytest.raises(InputError, match=message):
        read(here, columns, wish=wish)
