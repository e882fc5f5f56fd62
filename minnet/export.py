"""A model as an ONNX graph, from raw columns to probabilities."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from minnet.data.encoding import Encoder
from minnet.data.numbers import FURTHEST, SQUASH
from minnet.data.table import Categories, Table
from minnet.errors import InputError
from minnet.files import write_atomically
from minnet.model import Model
from minnet.nn import activators as act
from minnet.nn.layers import Dense, Dropout, Scale
from minnet.nn.network import Network

try:
    import onnx
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper
except ImportError:
    raise ImportError("export needs ONNX: run pip install '.[onnx]' in minnet's clone") from None

TOLERANCE = 1e-5
OUTPUT = "probabilities"


class Graph:
    """Collects nodes. A value is known by its name, and an array becomes a constant."""

    def __init__(self, taken: list[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._prefix = "_" * max(map(len, taken)) + "_" if any(n[:1] == "_" for n in taken) else "_"

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{self._prefix}{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"{self._prefix}constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


ACTIVATORS: dict[type, Callable[[Graph, str, Any], str]] = {
    act.Identity: lambda op, z, f: z,
    act.Sigmoid: lambda op, z, f: op("Sigmoid", z),
    act.Tanh: lambda op, z, f: op("Tanh", z),
    act.ReLU: lambda op, z, f: op("Relu", z),
    act.Softmax: lambda op, z, f: op("Softmax", z),
    act.LeakyReLU: lambda op, z, f: op("LeakyRelu", z, alpha=float(f.alpha)),
    act.ELU: lambda op, z, f: op("Elu", z, alpha=float(f.alpha)),
    act.GELU: lambda op, z, f: op("Gelu", z, approximate="tanh"),
    act.SiLU: lambda op, z, f: op("Mul", z, op("Sigmoid", z)),
}


def export_onnx(model: Model, path: str | Path) -> float:
    """Write the graph, once onnxruntime agrees with minnet on it. Returns the largest difference.

    Each column is an input of shape (rows,): float64 with NaN for a missing number, or text with
    "" for a missing category.
    """
    content = _build(model).SerializeToString()
    table, feeds = _trial_rows(model.encoder)
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    difference = float(np.abs(session.run(None, feeds)[0] - model.probabilities(table)).max())
    if not difference <= TOLERANCE:
        raise InputError(f"onnxruntime differs from minnet by {difference:.1e} on this model")
    write_atomically(Path(path), content)
    return difference


def _build(model: Model) -> Any:
    names = {
        kind: [column.name for column in model.encoder.columns if column.kind == kind]
        for kind in ("number", "category", "date")
    }
    if names["date"]:
        raise InputError(
            f"ONNX cannot read the dates in column '{names['date'][0]}'; "
            "train with that column ignored (data.kinds), or turn it into numbers first"
        )
    columns = names["number"] + names["category"]
    op = Graph(columns)
    x = _encode(op, model.encoder, names["number"], names["category"])
    total = op("Sum", *(_forward(op, network, x) for network in model.networks))
    total = op("Pow", op("Cast", total, to=TensorProto.DOUBLE), 1 / model.temperature)
    op("Div", total, op("ReduceSum", total, [1]))
    output = op.nodes[-1].output[0] = f"minnet_{OUTPUT}" if OUTPUT in columns else OUTPUT

    types = {"number": TensorProto.DOUBLE, "category": TensorProto.STRING}
    value = helper.make_tensor_value_info
    inputs = [value(name, types[kind], ["rows"]) for kind in types for name in names[kind]]
    outputs = [value(output, TensorProto.DOUBLE, ["rows", len(model.classes)])]
    graph = helper.make_graph(op.nodes, "minnet", inputs, outputs, op.constants)
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 2)]
    built = helper.make_model(graph, opset_imports=opsets, ir_version=9, producer_name="minnet")
    helper.set_model_props(built, {"classes": json.dumps(model.classes.tolist())})
    onnx.checker.check_model(built)
    return built


def _encode(op: Graph, encoder: Encoder, numbers: list[str], categories: list[str]) -> str:
    parts = []
    if numbers:
        raw = op("Concat", *(op("Unsqueeze", name, [1]) for name in numbers), axis=1)
        missing = op("IsNaN", raw)
        x = op("Mul", op("Sub", raw, encoder.centre), encoder.factor)
        if encoder.scaling != "none":
            x = op("Clip", x, -FURTHEST, FURTHEST)
        if encoder.scaling == "robust":
            x = op("Div", x, op("Sqrt", op("Add", op("Div", op("Mul", x, x), SQUASH**2), 1.0)))
        parts.append(x := op("Where", missing, 0.0, x))
        if len(encoder.binned):
            ramps = op("Sub", op("Gather", x, encoder.binned, axis=1), encoder.low)
            ramps = op("Clip", op("Mul", ramps, encoder.slope), 0.0, 1.0)
            parts.append(op("Mul", ramps, encoder.height))
        if len(encoder.flagged):
            parts.append(op("Gather", missing, encoder.flagged, axis=1))
    for name, vocabulary in zip(categories, encoder.vocabularies, strict=True):
        if vocabulary:
            keys, slots = [value or "" for value in vocabulary], list(vocabulary.values())
            known = {"keys_strings": keys, "values_int64s": slots, "default_int64": -1}
            slot = op("LabelEncoder", name, domain="ai.onnx.ml", **known)
            parts.append(op("Equal", op("Unsqueeze", slot, [1]), np.arange(max(slots) + 1)))
    if encoder.axes.size:
        parts.append(op("MatMul", parts[0], encoder.axes))
    x = op("Concat", *(op("Cast", part, to=TensorProto.FLOAT) for part in parts), axis=1)
    return op("Sub", x, encoder.mean) if len(encoder.mean) else x


def _forward(op: Graph, network: Network, x: str) -> str:
    x = op("Slice", x, [0], [network.inputs], [1])
    for layer, pair in zip(network.layers, network.parameters, strict=True):
        W, b = (array.astype(np.float32) for array in pair)
        if type(layer) not in (Dense, Scale, Dropout) or type(layer.activator) not in ACTIVATORS:
            raise InputError(f"ONNX cannot express {layer}")
        if type(layer) is not Dropout:
            x = op("Gemm", x, W, b) if type(layer) is Dense else op("Mul", x, W)
            x = ACTIVATORS[type(layer.activator)](op, x, layer.activator)
    if network.outputs == 1:
        x = op("Clip", x, np.float32(0), np.float32(1))
        return op("Concat", op("Sub", np.float32(1), x), x, axis=1)
    x = op("Max", x, np.float32(1e-12))
    return op("Div", x, op("ReduceSum", x, [1]))


def _trial_rows(encoder: Encoder, rows: int = 256) -> tuple[Table, dict[str, np.ndarray]]:
    """Made-up rows on the scale of the training data, with gaps and new values, in both forms."""
    rng = np.random.default_rng(0)
    spread = 0.5 / np.where(encoder.factor, encoder.factor, 1)
    numbers = encoder.centre + rng.normal(size=(rows, len(spread))) * spread
    numbers[rng.random(numbers.shape) < 0.05] = np.nan
    categories = []
    for vocabulary in encoder.vocabularies:
        levels = np.array([*filter(None, vocabulary), "a value never seen"], object)
        categories.append(Categories(rng.integers(-1, len(levels), rows), levels))
    table = Table(encoder.columns, numbers, np.empty((rows, 0)), tuple(categories))
    feeds = dict(zip(table.names("number"), numbers.T.copy(), strict=True))
    for name, column in zip(table.names("category"), categories, strict=True):
        feeds[name] = np.append(column.levels, "")[column.codes]
    return table, feeds
