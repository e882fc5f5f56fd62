"""The model file, which docs/model-format.md describes."""

from dataclasses import asdict, fields
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from pydantic import TypeAdapter

from minnet.data.encoding.blocks import BLOCKS
from minnet.data.encoding.drift import Drift
from minnet.data.encoding.encoder import Encoder
from minnet.data.encoding.scaling import Scaler
from minnet.data.table import Column, Table
from minnet.errors import InputError
from minnet.files import Arrays, read_archive, write_archive
from minnet.migration import from_version_1
from minnet.model import Model
from minnet.nn.activators import ACTIVATORS, Activator
from minnet.nn.layers import Dense, Dropout, Scale
from minnet.nn.losses import CrossEntropy
from minnet.nn.network import Network
from minnet.nn.part import Part

MODEL_FILE = "model.safetensors"
LAYERS = {"dense": Dense, "dropout": Dropout, "scale": Scale}


def save(model: Model, path: str | Path) -> None:
    encoder = model.encoder
    arrays = {"encoder.mean": encoder.mean}
    kinds = {kind: name for name, kind in BLOCKS.items()}
    for n, network in enumerate(model.networks):
        for i, (W, b) in enumerate(network.parameters):
            arrays |= {f"network.{n}.{i}.weights": W, f"network.{n}.{i}.biases": b}
    header = {
        "classes": model.classes.tolist(),
        "columns": [asdict(column) for column in encoder.columns],
        "scaler": _pack(encoder.scaler, "scaler", arrays),
        "blocks": [
            {"kind": kinds[type(block)], **_pack(block, f"block.{n}", arrays)}
            for n, block in enumerate(encoder.blocks)
        ],
        "drift": _pack(encoder.drift, "drift", arrays),
        "networks": [
            {
                "inputs": network.inputs,
                "layers": list(map(_describe, network.layers)),
                "loss": _loss_name(network),
            }
            for network in model.networks
        ],
        "temperature": model.temperature,
        "config": model.config,
    }
    write_archive(Path(path), "model", header, arrays)


def load(path: str | Path) -> Model:
    """Open a model file, or the one in a run folder. Nothing in it is run as code."""
    path = Path(path)
    path = path / MODEL_FILE if path.is_dir() else path
    header, arrays = read_archive(path, "model")
    try:
        return _rebuild(header, arrays)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise InputError(
            f"{path} is not a valid minnet model ({' '.join(str(error).split())[:200]})"
        ) from None


def _pack(value: Any, name: str, arrays: Arrays) -> dict[str, Any]:
    """A dataclass's plain fields. Its arrays go into `arrays`."""
    plain = {}
    for field in fields(value):
        item = getattr(value, field.name)
        if isinstance(item, np.ndarray):
            arrays[f"{name}.{field.name}"] = item
        else:
            plain[field.name] = item
    return plain


def _unpack(kind: Any, plain: dict[str, Any], name: str, arrays: Arrays) -> Any:
    given = {}
    for field, annotation in get_type_hints(kind).items():
        if annotation is np.ndarray:
            given[field] = arrays[f"{name}.{field}"]
        else:
            given[field] = _checker(annotation).validate_python(plain[field])
    return kind(**given)


@cache
def _checker(kind: Any) -> TypeAdapter:
    return TypeAdapter(kind)


def _rebuild(header: dict[str, Any], arrays: Arrays) -> Model:
    if header["version"] == 1:
        header, arrays = from_version_1(header, arrays)
    encoder = Encoder(
        _checker(tuple[Column, ...]).validate_python(header["columns"]),
        _unpack(Scaler, header["scaler"], "scaler", arrays),
        tuple(
            _unpack(BLOCKS[block["kind"]], block, f"block.{n}", arrays)
            for n, block in enumerate(header["blocks"])
        ),
        _unpack(Drift, header["drift"], "drift", arrays),
        arrays["encoder.mean"],
    )
    encoder.encode(Table.blank(encoder.columns))  # Any mismatch shows here.
    networks, classes = [], np.array(header["classes"])
    for n, described in enumerate(header["networks"]):
        layers = [_build(layer, LAYERS) for layer in described["layers"]]
        dtype = arrays[f"network.{n}.0.weights"].dtype
        network = Network(
            min(described["inputs"], encoder.width), layers, loss=described["loss"], dtype=dtype
        )
        for i in range(len(layers)):
            W, b = network.parameters[i]
            W[...] = arrays[f"network.{n}.{i}.weights"].reshape(W.shape)
            b[...] = arrays[f"network.{n}.{i}.biases"].reshape(b.shape)
        networks.append(network)
    if {max(network.outputs, 2) for network in networks} != {len(classes)}:
        raise ValueError("its networks do not match its classes")
    if not header["temperature"] > 0 or not isinstance(header["config"]["data"], dict):
        raise ValueError("its settings are out of range")
    return Model(encoder, tuple(networks), classes, header["config"], float(header["temperature"]))


def _describe(part: Part) -> dict[str, Any]:
    table: Any = ACTIVATORS if isinstance(part, Activator) else LAYERS
    names = [name for name, kind in table.items() if kind is type(part)]
    if not names:
        raise InputError(f"cannot save {part}: it has no name in minnet.ACTIVATORS")
    # A part's attributes are its constructor's arguments.
    settings = {k: _describe(v) if isinstance(v, Part) else v for k, v in vars(part).items()}
    return {"kind": names[0], **settings}


def _build(described: dict[str, Any], table: Any) -> Any:
    settings = dict(described)
    if (kind := settings.pop("kind")) not in table:
        raise InputError(
            f"it uses '{kind}': if that is your own, add it to minnet.ACTIVATORS first"
        )
    if "activator" in settings:
        settings["activator"] = _build(settings["activator"], ACTIVATORS)
    return table[kind](**settings)


def _loss_name(network: Network) -> str:
    return "cross_entropy" if isinstance(network.loss, CrossEntropy) else "squared_error"
