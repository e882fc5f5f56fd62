import dataclasses

import numpy as np
import pytest

from minnet import (
    SGD,
    Adam,
    AdamW,
    Dense,
    Dropout,
    InputError,
    ReLU,
    Sigmoid,
    StepDecay,
    load_config,
)
from minnet.config import parse_config
from minnet.data.encoding.encoder import Encoder
from minnet.data.reading.frames import from_memory
from minnet.data.targets import Classes
from minnet.model.defaults import Size
from minnet.model.recipe import resolve


def recipe(*overrides, rows=1000, numbers=5, labels=("no", "yes")):
    return resolve(load_config(None, overrides), Size(rows, numbers, Classes(np.array(labels))))


@pytest.mark.parametrize(
    ("rows", "units", "batch", "rate", "epochs"),
    [
        (300, [64, 128], 64, 0.012, 100),
        (5000, [64, 128], 112, 0.02, 28),
    ],
)
def test_the_tuned_default_is_sized_as_the_manual_says(rows, units, batch, rate, epochs):
    tuned = recipe(rows=rows)
    assert [layer.units for layer in tuned.design.layers] == [*units, 1]
    assert tuned.settings.optimizer == AdamW(rate, beta2=0.95, weight_decay=0.07)
    assert (tuned.settings.batch_size, tuned.settings.epochs) == (batch, epochs)
    assert (tuned.members, tuned.pilots, tuned.is_tuned, tuned.is_trusted) == (6, 2, True, True)


def test_hidden_gives_exactly_that_network():
    plain = recipe("model.hidden=[{units: 7, dropout: 0.2}]")
    network = plain.design.build(Encoder.fit(from_memory(np.eye(3))), seed=0)
    assert repr(network.layers) == repr((Dense(7, ReLU()), Dropout(0.2), Dense(1, Sigmoid())))
    assert (plain.settings.optimizer, plain.members, plain.is_tuned) == (Adam(), 1, False)


def test_what_is_given_wins_and_class_weights_go_by_label():
    given = ["optimizer=sgd", "momentum=0.5", "schedule=step", "step_every=3", "class_weight.YES=4"]
    settings = recipe(*(f"training.{each}" for each in given)).settings
    assert (settings.optimizer, settings.schedule) == (SGD(momentum=0.5), StepDecay(3))
    assert settings.class_weight == {1: 4}


@pytest.mark.parametrize(
    "overrides", [[], ["model.members=2", "training.patience=5"], ["model.hidden=[4]", "seed=3"]]
)
def test_a_recipes_record_resolves_to_the_same_recipe(overrides):
    first = recipe(*overrides)
    again = resolve(parse_config(first.record), Size(1000, 5, Classes(np.array(["no", "yes"]))))
    assert repr(again) == repr(first)


def test_a_recipe_is_frozen_and_its_variants_are_checked():
    with pytest.raises(dataclasses.FrozenInstanceError):
        recipe().members = 2
    with pytest.raises(InputError, match="epochs must be at least 1"):
        recipe().with_training(epochs=0)
