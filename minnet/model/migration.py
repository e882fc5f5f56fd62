"""Turns the contents of an older model file into those of the newest."""

from typing import Any

import numpy as np

from minnet.files import Arrays

RANGE_SPREADS = 30  # Version 1 kept no ranges, so numbers this far from the centre count as far.


def from_version_1(header: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Version 1 had one array for each of a fixed list of encodings, in place of blocks."""
    old = {name.removeprefix("encoder."): array for name, array in arrays.items()}
    numbers, dates, categories = (
        [column["name"] for column in header["columns"] if column["kind"] == kind]
        for kind in ("number", "date", "category")
    )
    numbers += dates
    bins = {name: old[name] for name in ("low", "slope", "height")} | {"numbers": old["binned"]}
    blocks: list[tuple[dict[str, Any], Arrays]] = [
        ({"kind": "scaled", "count": len(old["centre"])}, {}),
        ({"kind": "bins"}, bins),
        ({"kind": "gaps"}, {"numbers": old["flagged"]}),
        *((_one_hot(*pair), {}) for pair in zip(categories, header["vocabularies"], strict=True)),
        ({"kind": "components"}, {"axes": old["axes"]}),
    ]

    arrays = dict(arrays)
    for n, (_, own) in enumerate(blocks):
        arrays |= {f"block.{n}.{name}": array for name, array in own.items()}
    centre, factor = old["centre"][: len(numbers)], old["factor"][: len(numbers)]
    with np.errstate(divide="ignore", over="ignore"):
        reach = np.inf if header["scaling"] == "none" else RANGE_SPREADS / factor
    arrays |= {"scaler.centre": old["centre"], "scaler.factor": old["factor"]}
    arrays |= {"drift.low": centre - reach, "drift.high": centre + reach}
    arrays["drift.typical"] = np.full(len(numbers), np.nan)
    arrays["target.odds"] = np.ones(1)
    had_blanks = [numbers[place] for place in old["flagged"] if place < len(numbers)]
    had_blanks += [block["column"] for block, _ in blocks if block.get("blank", -1) >= 0]
    return header | {
        "target": {
            "kind": "classes",
            "labels": header["classes"],
            "temperature": header["temperature"],
            "positive": 1,
            "threshold": 0.5,
        },
        "scaler": {"kind": "scaler", "scaling": header["scaling"]},
        "blocks": [block for block, _ in blocks],
        "drift": {"kind": "drift", "blank_shares": dict.fromkeys(had_blanks, 0.5)},
    }, arrays


def _one_hot(column: str, vocabulary: list[list[Any]]) -> dict[str, Any]:
    slots = dict(vocabulary)
    blank = slots.pop(None, -1)
    known = {"values": list(slots), "slots": list(slots.values()), "other_share": 0}
    return {"kind": "one_hot", "column": column, "blank": blank, "other": -1, **known}
