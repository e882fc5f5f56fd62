"""Rule 1: a row's prediction depends on that row and the model alone."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import minnet
from minnet import InputError, MinnetClassifier
from minnet.data.reading.files import read_chunks, read_dataset
from minnet.data.table import Column
from minnet.escaping import cell

pytestmark = pytest.mark.filterwarnings("ignore::minnet.MinnetWarning")
ODD_CELLS = ["", "47,5", "1,234", "1.234,5", "unknown", "some", "<3", "NA", "true"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_row_gets_one_answer_alone_in_any_company_and_in_any_container(
    make_table, fit, predict, seed
):
    fit(make_table(seed))
    rng = np.random.default_rng(seed)
    rows = make_table(seed + 100, 30).drop(columns="label")
    for row in range(0, 30, 3):
        rows.loc[row, rng.choice(["weight", "years", "level", "visits"])] = rng.choice(ODD_CELLS)
    rows.loc[rng.choice(30, 2)] = ""
    model = minnet.load("run")
    alone = np.array([model.predict_proba(rows[i : i + 1])[0, 0] for i in range(30)])

    order, columns = rng.permutation(30), rng.permutation(rows.columns)
    rows, alone = rows.loc[order, columns], alone[order]
    for separator in ",\t":
        np.testing.assert_allclose(predict(rows.replace("1,234", "1234"), sep=separator)[0], alone)
    rows.to_parquet("new.parquet")
    typed = rows.assign(member=rows["member"].map({"True": 1, "False": 0}))
    containers = [rows.to_dict("list"), rows.to_dict("records"), pl.read_parquet("new.parquet")]
    for container in [rows, typed, *containers]:
        np.testing.assert_allclose(model.predict_proba(container)[:, 0], alone, atol=1e-12)


@pytest.mark.parametrize(
    ("lines", "rows"),
    [
        (["red,1,2", ",,", "", "blue,2,3", ",,"], 4),
        ([",unknown,pending", "red,1,2", "red,1,2", "red,2,2", "red,3,2"], 5),
        (["red,1,2", "red,1,2", "red,1,2", ",,", "blue,,"], 5),
        ([",(120),(35)", "red,1,2"], 2),
        (["red,1,2", "blue", "red,1,2"], 3),
        (["(colour),(kg),(cm)", "red,1,2", "# checked", ",,", "Source: our own scales,,"], 1),
    ],
)
@pytest.mark.slow
def test_whatever_may_be_a_row_keeps_its_place(fit, minnet_cli, lines, rows):
    numbers = np.random.default_rng(0).integers(0, 9, (2, 60))
    table = {"shade": ["red", "blue"] * 30, "a": numbers[0], "b": numbers[1]}
    fit(pd.DataFrame(table | {"label": numbers[0] > 4}))
    Path("new.csv").write_text("\n".join(["shade,a,b", *lines, ""]))
    assert minnet_cli("predict", "run", "new.csv").stdout.count("\n") == 1 + rows


@pytest.mark.parametrize("stray", ["47,5", "1.047,5"])
@pytest.mark.parametrize("column", [0, 1])
def test_a_stray_comma_changes_no_other_cell_in_training(here, stray, column):
    rows = [[f"{40 + i / 7:.3f}", str(i % 9), "ab"[i % 2]] for i in range(60)]
    expected = np.array([row[:2] for row in rows], float)
    rows[0][column] = stray
    pd.DataFrame(rows, columns=["x", "n", "y"]).to_csv("rows.csv", index=False)
    np.testing.assert_array_equal(read_dataset("rows.csv", "y").table.numbers[1:], expected[1:])


@pytest.mark.parametrize("trained", [[0, 1], [1, 0], [5, 2]])
def test_numbered_columns_are_matched_by_their_numbers(trained, minnet_cli):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=trained)
    model = MinnetClassifier(4, epochs=3).fit(frame, frame.iloc[:, 0] > 0)
    swapped = frame[trained[::-1]]
    np.testing.assert_array_equal(model.predict_proba(swapped), model.predict_proba(frame))
    model.save("model")
    frame.rename(columns=str)[list(map(str, trained[::-1]))].to_parquet("rows.parquet")
    found = minnet_cli("predict", "model", "rows.parquet").stdout
    if trained == [0, 1]:
        frame.to_csv("rows.csv", index=False)
        assert minnet_cli("predict", "model", "rows.csv").stdout == found
    assert [line.split(",")[0] for line in found.split()[1:]] == list(
        map(str, model.predict(frame))
    )


def test_other_rows_never_turn_a_number_into_thousands(here):
    columns = (Column("x", "number"), Column("z", "number"))
    Path("rows.csv").write_text("x;z\n1.234;1\n2,5;1\n")
    with pytest.raises(InputError, match=r"data\.decimal"):
        list(read_chunks("rows.csv", columns))


def test_durations_and_days_are_read_alike_from_any_container():
    days = pd.Categorical(pd.to_datetime(["2024-01-01", "2024-02-01"] * 5))
    frame = pd.DataFrame({"wait": pd.to_timedelta(np.arange(10) ** 2, "h"), "day": days})
    model = MinnetClassifier(2, epochs=1).fit(frame, np.arange(10) % 2)
    for rows in (frame.to_dict("list"), frame.assign(day=days.astype(str))):
        np.testing.assert_allclose(model.predict_proba(rows), model.predict_proba(frame))


def test_one_column_does_not_serve_for_two():
    model = MinnetClassifier(2, epochs=1).fit({"t": [1, 2, 4], "T": [3, 1, 2]}, [0, 1, 1])
    with pytest.raises(InputError, match="'t' and 'T' are both needed"):
        model.predict({"T": [1]})


def test_labels_are_written_as_given_unless_a_spreadsheet_would_run_them():
    for label in ["-ve", "+ve", "-5%", "@home", "-1.5", "--", "A+", "-5 to 0"]:
        assert cell(label) == label
    for label in ["=1+1", "-1+1", "+A1", "@SUM(A1)", "-cmd|'/c calc'!A0", "\tx", " =A"]:
        assert cell(label) == f"'{label}"


def test_many_classes_are_predicted_in_little_memory():
    x = np.random.default_rng(0).normal(size=(40_000, 2))
    model = MinnetClassifier(2, epochs=1).fit(x[:2500], np.arange(2500) % 500)
    tracemalloc.start()
    model.predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000 * 500 * 8 / 3


@pytest.mark.slow
def test_a_forked_process_reads_large_files_too(here):
    table = pd.DataFrame({"x": np.arange(150_000) / 7, "y": np.arange(150_000) % 2})
    table.to_csv("large.csv", index=False)
    table.to_parquet("large.parquet")
    script = (
        "import os; from minnet.data.reading.files import read_dataset\n"
        "read = lambda: [len(read_dataset(f'large.{end}', 'y')) for end in ('csv', 'parquet')]\n"
        "read()\n"
        "if os.fork(): os.wait()\n"
        "else: print(*read(), flush=True); os._exit(0)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert result.stdout.split() == [b"150000"] * 2


@pytest.mark.parametrize("seed", range(10))
def test_a_parquet_file_with_a_damaged_page_never_gives_some_of_its_rows(here, seed):
    table = pd.DataFrame({"x": np.arange(3000) / 7, "y": np.arange(3000) % 2})
    table.to_parquet("rows.parquet", row_group_size=1000)
    content = bytearray(Path("rows.parquet").read_bytes())
    place = int(len(content) * np.random.default_rng(seed).uniform(0.2, 0.5))
    content[place : place + 9000] = bytes(9000)
    Path("rows.parquet").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_dataset("rows.parquet", "y")
