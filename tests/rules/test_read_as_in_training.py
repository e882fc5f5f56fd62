"""Rule 2: prediction reads what training read, in the same way, and names what it cannot."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import minnet
from minnet import InputError, MinnetClassifier, MinnetWarning
from minnet.data.encoding.encoder import Encoder
from minnet.data.reading.frames import from_memory

STRICT = pytest.mark.filterwarnings("error::minnet.MinnetWarning")


@pytest.mark.filterwarnings("ignore::minnet.MinnetWarning")
@pytest.mark.parametrize("seed", range(10))
def test_any_few_training_rows_are_encoded_as_they_were_in_training(make_table, seed):
    rng, rows = np.random.default_rng(seed), make_table(seed).drop(columns="label")
    rows.loc[:2, "weight"] = ["about 4", "47,5", "n.k."]
    rows.loc[:1, "joined"] = ["never", "soon"]
    rows["price"] = [f"{n:,}".replace(",", ".") + ",5" * (n % 2) for n in range(900, 2900, 10)]
    rows.loc[5, "price"] = "1.234,5"
    table = from_memory(rows)
    encoder = Encoder.fit(table)
    for chosen in [[0, 2], [0, 1], *(rng.choice(len(rows), size) for size in (1, 1, 2, 3, 20))]:
        again = encoder.encode(from_memory(rows.iloc[chosen], table.columns))
        np.testing.assert_array_equal(again, encoder.encode(table)[chosen])


@STRICT
def test_frequent_words_and_bounds_stay_distinct():
    cells = [*map(str, range(60)), *["some", "lots", "", "<42", ">42"] * 5]
    table = from_memory({"x": cells})
    new = from_memory({"x": ["some", "lots", "", "<42", ">42", "42", "<7", "SOME"]}, table.columns)
    inputs = Encoder.fit(table).encode(new)
    assert len(np.unique(inputs[:-1], axis=0)) == 7
    np.testing.assert_array_equal(inputs[0], inputs[-1])
    np.testing.assert_array_equal(new.numbers[3:7, 0], [42, 42, 42, 7])


@STRICT
@pytest.mark.parametrize("trained", [[True, False], ["TRUE", "false"], [1, 0], ["1", "0"]])
@pytest.mark.parametrize("new", [[True, False], ["True", "False"], [1.0, 0.0]])
def test_true_is_1_and_false_is_0(trained, new):
    table = from_memory({"x": trained})
    encoder = Encoder.fit(table)
    again = encoder.encode(from_memory({"x": new}, table.columns))
    np.testing.assert_array_equal(again, encoder.encode(table))


ZONED = pd.to_datetime(["2024-01-01 10:00+09:00", "2024-03-01 11:00+09:00"])


@pytest.mark.parametrize(
    ("trained", "new", "change"),
    [
        (["20.5", "3"], ["27.5%"], "has a % sign"),
        (["20.5%", "3%"], [27.5], "has no % sign"),
        (["$20", "$3"], ["€4"], "has a € sign"),
        (ZONED.astype(str), ["2024-01-01 10:00"], "has no time zone offset"),
        (ZONED, ZONED.tz_localize(None), "has no time zone offset"),
        (ZONED.tz_localize(None), ZONED.astype(str), "has a time zone offset"),
    ],
)
def test_a_change_of_notation_is_refused_by_name(trained, new, change):
    columns = from_memory(pd.DataFrame({"x": trained})).columns
    with pytest.raises(InputError, match=f"column 'x'.* {change}"):
        from_memory(pd.DataFrame({"x": new}), columns)


@STRICT
def test_a_currency_sign_may_come_and_go():
    for trained, new in [(["$20", "$3"], [4]), ([20, 3], ["$4"])]:
        assert from_memory({"x": new}, from_memory({"x": trained}).columns).numbers == 4


def test_a_short_year_that_may_come_first_is_not_guessed():
    days = pd.date_range("2023-01-01", periods=400)
    with pytest.raises(InputError, match="year first or last"):
        from_memory({"x": list(days.strftime("%y-%m-%d"))})
    with pytest.raises(InputError, match="year first or last"):
        from_memory({"x": ["24-01-15"]}, from_memory({"x": days}).columns)
    assert np.ptp(from_memory({"x": list(days.strftime("%d-%m-%y"))}).dates) == 399


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rows", [1, 100])
@pytest.mark.parametrize("factor", [1000, 0.001, np.nan])
def test_a_column_in_another_unit_or_all_blank_is_named(seed, rows, factor, recwarn):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"mass": rng.normal(50, 9, 400), "pay": rng.lognormal(8, 1, 400)})
    model = MinnetClassifier(2, epochs=1).fit(frame[:300], rng.random(300) < 0.5)
    new = frame[300 : 300 + rows]
    model.predict(new)
    assert not recwarn
    with pytest.warns(MinnetWarning, match="column 'mass'"):
        model.predict(new.assign(mass=new["mass"] * factor))


def test_dates_that_have_collapsed_to_1970_are_named():
    days = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=400)})
    model = MinnetClassifier(2, epochs=1).fit(days, np.arange(400) % 2)
    with pytest.warns(MinnetWarning, match="'day'.*1970-01-01"):
        model.predict({"day": ["1970-01-01"]})


@pytest.mark.slow
def test_a_row_of_a_new_class_counts_as_wrong(make_table, fit, minnet_cli):
    table = make_table(0)
    fit(table)
    table[:20].to_csv("known.csv", index=False)
    pd.concat([table[:20], table[:5].assign(label="mid")]).to_csv("more.csv", index=False)
    known, more = (minnet_cli("evaluate", "run", f"{n}.csv", "--json") for n in ("known", "more"))
    assert more["accuracy"] == pytest.approx(known["accuracy"] * 20 / 25)
    assert more["roc_auc"] == known["roc_auc"]
    assert "'mid'" in minnet_cli("evaluate", "run", "more.csv").stderr


def test_new_rows_are_read_in_the_training_files_code_page_and_with_its_units(minnet_cli):
    towns = ["Århus", "Køge, près de la côte", "Ærø"]
    rows = [f'"{towns[i % 3]}",{i % 7},{"été" if i % 3 else "hiver"}' for i in range(90)]
    Path("a.csv").write_bytes("\n".join(["town,mass,y", "name,kg,", *rows]).encode("cp1252"))
    minnet_cli("train", "a.csv", "--target=y", "--out=run", "--set=model.hidden=[8]")
    for encoding in ("cp1252", "utf-8"):
        Path("b.csv").write_bytes("town,mass\nname,kg\nÅrhus,3\n".encode(encoding))
        result = minnet_cli("predict", "run", "b.csv")
        assert "not seen" not in result.stderr
        assert [line[:5] for line in result.stdout.splitlines()[1:]] == ["hiver"]


@pytest.mark.slow
def test_a_model_file_holds_no_path_and_no_value_that_it_does_not_use(fit, here):
    rng = np.random.default_rng(0)
    emails = [f"person{n}@example.com" for n in rng.integers(0, 300, 600)]
    fit(pd.DataFrame({"email": emails, "x": rng.random(600), "label": rng.random(600) < 0.5}))
    content = Path("run/model.safetensors").read_bytes()
    assert str(here).encode() not in content
    assert content.count(b"@example.com") == 32
    with pytest.warns(MinnetWarning, match="'email' has values not seen"):
        minnet.load("run").predict({"email": list(map(str, range(50))), "x": [0.5] * 50})


def test_a_category_keeps_its_values_however_many_rows_there_are():
    rng = np.random.default_rng(0)
    table = {f"flag{i}": pd.Categorical(rng.integers(0, 2, 150_000)) for i in range(20)}
    table["shop"] = pd.Categorical(rng.integers(0, 500, 150_000))
    assert Encoder.fit(from_memory(pd.DataFrame(table))).width == 540
