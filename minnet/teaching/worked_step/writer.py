"""Writes a trace's values into lines and tables, and picks the units worth showing."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from minnet.nn.arrays import Array
from minnet.nn.layers import Dense
from minnet.nn.part import Part
from minnet.teaching.subjects import name_of, size
from minnet.teaching.worked_step.formulas import LETTERS
from minnet.teaching.worked_step.trace import Trace
from minnet.teaching.writing.document import Grid, Line
from minnet.teaching.writing.notation import SYMBOL

WHOLE, ABRIDGED = 4, 3  # A layer of up to 4 units is shown whole, and a wider one by 3 of them.
# A term carries its symbol and its number, so one expression gives the formula and the sum.
_TERM = re.compile("⟦(.*?)¦(.*?)⟧")


class Named:
    """An array with a symbol. Indexing it gives a term."""

    def __init__(self, symbol: str, values: Array, row: bool = True) -> None:
        self.symbol, self.shape = symbol, values.shape
        self.values = values[0] if row else values

    def __getitem__(self, place: Any) -> str:
        counted = ",".join(str(i + 1) for i in np.atleast_1d(place))
        return term(f"{self.symbol}[{counted}]", self.values[place])


def term(symbol: str, value: Any) -> str:
    return f"⟦{symbol}¦{float(value)!r}⟧"


def settings_of(part: Part) -> dict[str, str]:
    values = {name: getattr(part, name, None) for name in LETTERS}
    return {
        name: term(LETTERS[name], v) for name, v in values.items() if isinstance(v, int | float)
    }


class Writer:
    def __init__(self, trace: Trace, digits: int, weight: Sequence[int] = ()) -> None:
        self.trace, self.digits, self.layers = trace, digits, trace.network.layers
        self.y = Named("y", trace.y)
        self.a = [Named(f"a{i}" if i else "x", x) for i, x in enumerate(trace.xs)]
        self.z = [Named(f"z{i + 1}", z) for i, z in enumerate(trace.zs)]
        self.delta = [Named(f"δ{i + 1}", delta) for i, delta in enumerate(trace.deltas)]

        # Units that are off or have no gradient would fill the page with zeros.
        scores = [np.abs(x[0]) for x in trace.xs]
        for i, delta in enumerate(trace.deltas, 1):
            scores[i] = np.abs(delta[0]) * (1 + scores[i]) + 1e-12 * scores[i]
        if weight:
            layer, source, unit = weight
            scores[layer][source] = scores[layer + 1][unit] = np.inf
        for i in reversed(range(len(self.layers))):
            if self.one_to_one(i):
                both = scores[i] * np.abs(trace.xs[i + 1][0]).clip(1e-12)
                scores[i] = np.where(np.isinf(scores[i + 1]), np.inf, both)
        self.shown: list[list[int]] = []
        for i, score in enumerate(scores):
            best = np.argsort(-score, kind="stable")[: ABRIDGED if len(score) > WHOLE else WHOLE]
            same = i and self.one_to_one(i - 1)
            self.shown.append(self.shown[-1] if same else sorted(best.tolist()))

    def one_to_one(self, i: int) -> bool:
        same_width = self.a[i].shape == self.a[i + 1].shape
        return same_width and not isinstance(self.layers[i], Dense)

    def number(self, value: Any, digits: int = 0) -> str:
        text = f"{float(value) + 0.0:.{digits or self.digits}g}"  # Adding 0 turns -0 into 0.
        return re.sub("^-", "−", text)

    def line(self, goal: str, expression: str, shape: Sequence[int] = (), digits: int = 0) -> Line:
        def put_in(match: re.Match[str]) -> str:
            number = self.number(match[2], digits)
            return f"({number})" if number[0] == "−" else number

        terms = _TERM.findall(goal + expression)
        lit: dict[str, str] = {}
        for symbol, value in terms:
            if part := _part_of(symbol):
                short = re.sub(r"\d*\[.*", "", symbol).replace("∂L/∂", "d")
                lit.setdefault(part, f"{short}={self.number(value, 3)}")
        name, result = terms[0]
        formula, numbers = _TERM.sub(r"\1", expression), _TERM.sub(put_in, expression)
        if numbers.strip("()") == self.number(result):
            numbers = ""
        where = f"{name.split('[')[0]}: {size(shape)}" if shape else "scalar"
        return Line(name, formula, numbers, self.number(result), where, lit)

    def total(self, column: int, terms: list[str], values: Array) -> str:
        """The shown units' terms, and then as one number all the other `values`."""
        shown = self.shown[column]
        rest = [term("…", np.delete(values, shown).sum())] if len(shown) < len(values) else []
        return " + ".join(terms + rest)

    def table(self, array: Named, rows: Sequence[int], columns: Sequence[int]) -> Grid:
        heading = [f"{array.symbol} ({size(array.shape)})", *(f"column {j + 1}" for j in columns)]
        cells = np.atleast_2d(array.values)
        body = [[f"row {i + 1}", *map(self.number, cells[i, list(columns)])] for i in rows]
        return Grid([heading, *body])

    def drawing(self) -> dict[str, Any]:
        tallest, gap = max(map(len, self.shown)), 160 if len(self.shown) < 4 else 110
        places = [
            {
                j: (50 + gap * c, 60 + 32 * (tallest - len(shown)) + 64 * k)
                for k, j in enumerate(shown)
            }
            for c, shown in enumerate(self.shown)
        ]
        units = [(f"u{c}-{j + 1}", *at, j + 1) for c, p in enumerate(places) for j, at in p.items()]
        edges = [
            (f"e{c + 1}-{1 if self.one_to_one(c) else i + 1}-{j + 1}", *start, *end)
            for c in range(len(self.layers))
            for i, start in places[c].items()
            for j, end in places[c + 1].items()
            if i == j or not self.one_to_one(c)
        ]
        names = ["input", *(f"{i}: {name_of(layer)}" for i, layer in enumerate(self.layers, 1))]
        columns = [
            (50 + gap * c, names[c], f"{len(p)} of {a.shape[1]}" if len(p) < a.shape[1] else "")
            for c, (p, a) in enumerate(zip(places, self.a, strict=True))
        ]
        extent = {"width": 105 + gap * len(self.layers), "height": 36 + 64 * tallest}
        return {"units": units, "edges": edges, "columns": columns, **extent}


def _part_of(symbol: str) -> str | None:
    """The id of the unit or the edge that a symbol belongs to."""
    for letter, layer, _, place in SYMBOL.findall(symbol):
        places = place.split(",")
        if place and letter in "WDg" and (letter != "g" or len(places) == 2):
            return "-".join([f"e{layer}", *["1", *places][-2:]])
        if place and letter not in "yJ":
            return f"u{layer or 0}-{place}"
    return None
