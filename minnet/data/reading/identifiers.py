"""Finding the columns that only tell rows apart. One may follow the label, and flatter a score."""

import re
from collections.abc import Container, Mapping
from functools import cache

import numpy as np

from minnet.data.copies import hash_rows
from minnet.data.reading.conversion import Reading
from minnet.data.reading.raw import RawTable

# These are matched against a name's words, in lower case and parted by spaces.
THING = (
    "account|acct|application|booking|case|claim|client|customer|cust|employee|emp|encounter"
    "|invoice|loan|member|order|participant|passenger|patient|person|policy|product|receipt|record"
    "|respondent|row|sample|serial|student|subject|ticket|tracking|transaction|user"
)
NUMBER = "no|nr|num|nbr|n°|nº|number|nummer|n[uú]m[eé]ro|#"
ID_NAME = re.compile(rf"\b(id|uuid|guid)\d*\b|^index level|\b({THING}) ?(id|key|{NUMBER})$")
# An amount may have such a name too, as claim and price_index do.
LIKELY_NAME = re.compile(
    rf"\b({NUMBER}|index|idx|key|code|ref|reference|seqn?|sequence|pk|sku|ssn|phone|mrn|isbn|ean)$"
    rf"|(number|nummer|identifier|barcode|(?<!pa|al|ac|qu|ip|ol)(?<![bu])id)$|^({THING})$"
)
ENOUGH_ROWS = 20  # Fewer can all differ by chance.
DISTINCT = 0.9  # An ID differs in at least this share of the rows.


def find(raw: RawTable, readings: Mapping[int, Reading], forced: Container[int]) -> dict[int, str]:
    """The places of such columns, each with what it is."""
    used = {place: each for place, each in readings.items() if each.column.kind != "ignored"}

    @cache
    def distinct_rows() -> np.ndarray:
        hashes = hash_rows([_values(reading) for reading in used.values()])
        return np.sort(np.unique(hashes, return_index=True)[1])

    found = {}
    for place, reading in used.items():
        if place in forced or place in raw.categorical:
            continue
        name = reading.column.name
        is_saved_index = name == "col1" and raw.has_header and "col2" not in raw.names[:2]
        name = "id" if is_saved_index else words_of(name)
        has_company = len(raw.names) > 2
        reason = _why(reading, name, slice(None), has_company)
        if not reason and len(used) > 2 and (ID_NAME.search(name) or LIKELY_NAME.search(name)):
            # A row that is repeated whole repeats its ID, and so counts once.
            rows = distinct_rows()
            if len(rows) > max(len(_values(reading)) / 10, ENOUGH_ROWS):
                reason = _why(reading, name, rows, has_company)
        if reason:
            found[place] = reason
    return found


def _why(reading: Reading, name: str, rows: np.ndarray | slice, has_company: bool) -> str:
    column, values, text = reading
    if column.kind == "number" and values is not None:
        return _why_numbers(name, values[rows], has_company)
    if column.kind != "category" or text is None:
        return ""
    codes = text.codes[rows]
    count = np.count_nonzero(codes >= 0)
    is_enough = count >= (2 if ID_NAME.search(name) else ENOUGH_ROWS)
    return "an ID or a name" if is_enough and len(text.levels) >= DISTINCT * count else ""


def _values(reading: Reading) -> np.ndarray:
    if reading.values is not None:
        return reading.values
    assert reading.text is not None
    return reading.text.codes


def words_of(name: str) -> str:
    """EmployeeNumber and employee_number are both `employee number`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+°?|#", name.lower()))


def _why_numbers(name: str, values: np.ndarray, has_company: bool) -> str:
    top = values[:100][~np.isnan(values[:100])]
    is_named = ID_NAME.search(name) or LIKELY_NAME.search(name)
    if (top % 1).any() or not (is_named or (np.diff(top) > 0).all()):
        return ""  # This spares most columns a full pass.
    values = values[~np.isnan(values)]
    if len(values) < 2 or (values % 1).any():
        return ""
    steps = np.diff(values)
    is_many = len(values) >= ENOUGH_ROWS
    # A bare 1, 2, 3... may be the one measurement of a made-up table, so it needs company.
    is_unnamed_counter = has_company and is_many and values[0] in (0, 1)
    if (steps == 1).all() and (is_unnamed_counter or is_named or name.endswith("id")):
        return "an ID" if ID_NAME.search(name) else "a row number"
    # IDs are handed out in turn or at random, while amounts crowd round a typical one.
    low, lower_quarter, upper_quarter, high = np.quantile(values, [0, 0.25, 0.75, 1])
    is_even = upper_quarter - lower_quarter > 0.35 * (high - low) or (steps > 0).all()
    if ID_NAME.search(name) or (is_many and is_named and is_even):
        return "an ID" if len(np.unique(values)) >= DISTINCT * len(values) else ""
    # Sorted amounts that lay this close together would sometimes be equal.
    is_counter_with_gaps = (
        len(values) >= 2 * ENOUGH_ROWS
        and steps.min() == 1
        and steps.max() > 1
        and np.median(steps) <= 2
    )
    return "an ID" if is_counter_with_gaps and has_company else ""
