import contextlib

import jsonschema
import pytest
from hypothesis import given, settings, strategies as st
from ruamel.yaml import YAML

from minnet import Config, InputError, load_config
from minnet.config import dump_yaml
from minnet.config.loading import as_data
from minnet.config.shipped import FOLDER, example_names

BASE = "data:\n  source: iris\ntraining:\n"


def read(folder, text, *overrides):
    (folder / "c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(folder / "c.yaml", overrides)


def test_exponents_are_numbers_in_the_file_and_in_overrides(tmp_path):
    assert read(tmp_path, BASE + "  learning_rate: 3e-4").training.learning_rate == 3e-4
    assert read(tmp_path, BASE, "training.learning_rate=3e-4").training.learning_rate == 3e-4


def test_names_stay_as_typed(tmp_path):
    config = read(tmp_path, "data: {target: 007}\ntraining: {class_weight: {yes: 4, no: 1, 01: 2}}")
    assert config.data.target == "007"
    assert config.training.class_weight == {"yes": 4, "no": 1, "01": 2}


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: "---\n\n" + text.replace("leaky_relu", "LeakyReLU").replace("numpy", "NumPy"),
        lambda text: text.replace("learning_rate", "Learning-Rate").replace("model", "MODEL"),
        lambda text: text.replace("0.25", "25%").replace("0.5", '"0.5"'),
    ],
)
def test_ordinary_resavings_give_the_same_config(tmp_path, resave):
    text = (
        "data:\n  test: 0.25\nmodel:\n  hidden:\n    - {units: 3, activator: leaky_relu}\n"
        "training:\n  learning_rate: 0.5\n  engine: numpy\n"
    )
    assert read(tmp_path, resave(text)) == read(tmp_path, text)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("  epochs: 1\n  epochs: 2", "line 5: 'epochs' is set twice"),
        ("  epochs: 1\n  Epochs: 2", "line 5: training.epochs: it is set twice"),
        ("  lerning_rate: 1", "line 4: .*did you mean 'learning_rate'"),
        ("  optimizer: adam\n  momentum: 0.9", "line 5: .*set optimizer: sgd"),
        ("  optimizer: sgd\n  momentum: 1", "line 5: training.momentum: .*below 1"),
        ("  warmup: 2", "line 4: training.warmup: .*below 1"),
        ("  epochs: true", "line 4: training.epochs: true is not valid"),
        ("  epochs: 0", "line 4: training.epochs: expected greater than or equal to 1"),
        ("  learning_rate: .nan", "line 4: .*finite"),
        ("  learning_rate: 0,01", "line 4: .*decimal point"),
        ("  optimizer: adm", "line 4: .*did you mean 'adam'"),
        ("  class_weight: {a: -1}", "line 4: training.class_weight.a"),
        ("  hidden: [3]", "line 4: .*belongs under 'model'"),
        ("model:\n  hidden:\n  - {units: 3}\n  - {units: 3, activator: rleu}", "line 7: .*'relu'"),
        ("\tepochs: 3", "line 4: .*spaces"),
        ("  epochs: !!python/object/apply:os.getcwd []", "line 4"),
        ("  epochs: " + "[" * 5000, "nested past the limit"),
        ("  l2: !!binary YQ==", "line 4"),
        ("%YAML 9.9\n---\n", ""),
        ("  epochs: &a [*a]", "nested past the limit"),
        ("#" * 1_000_000, "past the limit of 1,000,000 bytes"),
    ],
    ids=lambda text: text[:30],
)
def test_errors_give_the_file_the_line_and_the_fix(tmp_path, lines, message):
    with pytest.raises(InputError, match=f"c.yaml.*{message}"):
        read(tmp_path, BASE + lines)


def test_overrides_reach_into_lists_and_name_themselves(tmp_path):
    text = "model: {hidden: [4, {units: 5}]}"
    config = read(tmp_path, text, "model.hidden.0.activator=tanh", "data.decimal=,", "seed=3")
    assert (config.model.hidden[0].activator, config.data.decimal, config.seed) == ("tanh", ",", 3)
    for override, message in [
        ("training.epoch=3", "--set: training.epoch: .*'epochs'"),
        ("model.hidden.2.units=3", "list of 2"),
        ("seed", "KEY=VALUE"),
    ]:
        with pytest.raises(InputError, match=message):
            read(tmp_path, text, override)


def test_paths_are_relative_to_where_they_were_written(here):
    (here / "sub").mkdir()
    data = read(here / "sub", "data: {source: a.csv}", "data.test=b.csv").data
    assert (data.source, data.test) == (str(here / "sub" / "a.csv"), str(here / "b.csv"))


@pytest.mark.parametrize("name", example_names())
def test_shipped_configs_fit_the_json_schema_and_survive_a_round_trip(tmp_path, name):
    path = FOLDER / f"{name}.yaml"
    jsonschema.validate(YAML(typ="safe").load(path), Config.model_json_schema())
    assert (
        read(tmp_path, dump_yaml(as_data(load_config(path)))).model_dump()
        == load_config(path).model_dump()
    )


PIECES = [
    *"{}[]:,-&*!?|>%#'\"\\\n\t ",
    "<<",
    "!!int ",
    "!!binary ",
    "\xff",
    "9" * 30,
    "null",
    "0x",
    "a",
]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 700), st.sampled_from(PIECES)), min_size=1, max_size=4))
def test_a_damaged_config_is_read_or_refused(tmp_path_factory, edits):
    text = (FOLDER / "whiteboard.yaml").read_text()
    for place, piece in edits:
        text = text[:place] + piece + text[place + 1 :]
    with contextlib.suppress(InputError):
        assert isinstance(read(tmp_path_factory.getbasetemp(), text), Config)
