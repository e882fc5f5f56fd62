"""Which of `.` and `,` is the decimal mark, in a number such as 1,234 that allows both."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from minnet.data.numerals import parse_number
from minnet.data.reading.cells import TWO_WAYS, Cells, counts
from minnet.data.table import Categories, Column

OTHER = {".": ",", ",": "."}
CUSTOMS = {",": ".", ";": ","}  # the decimal mark that usually goes with a separator
SAMPLE = 200
FEW = 20  # Fewer than one cell in this many may be slips, and prove nothing about the others.


def column_mark(texts: Iterable[str]) -> str:
    """The mark that a column's values prove, or nothing: 2,5 proves a comma, and 2,500 neither."""
    proofs: Counter[str] = Counter()
    grouped: Counter[str] = Counter()  # proofs that have thousands too, as 1.234,5 has
    doubtful: Counter[str] = Counter()
    for text in islice((text for text in texts if "." in text or "," in text), SAMPLE):
        readable = [mark for mark in OTHER if not math.isnan(parse_number(text, mark))]
        if len(readable) == 2:
            doubtful["." if "." in text else ","] += 1
        elif readable:
            proofs[readable[0]] += 1
            grouped[readable[0]] += OTHER[readable[0]] in text
        if proofs.total() == FEW and not doubtful:
            break
    mark = max(OTHER, key=proofs.__getitem__)
    lead, thousands = proofs[mark] - proofs[OTHER[mark]], doubtful[OTHER[mark]]
    proves_decimals = lead > 0 and lead * FEW >= doubtful[mark]
    proves_thousands = lead >= thousands or grouped[mark] * FEW >= thousands
    return mark if proves_decimals and proves_thousands else ""


def table_mark(columns: Iterable[Cells]) -> str:
    """The mark that most columns prove, of those that have it in a tenth of their rows."""
    votes: Counter[str] = Counter()
    for text in columns:
        if isinstance(text, Categories) and (mark := column_mark(text.levels)):
            rows = counts(text)[:SAMPLE]
            marked = [mark in level for level in text.levels[:SAMPLE]]
            if 10 * rows[marked].sum() >= rows.sum():
                votes[mark] += 1
    return "" if votes["."] == votes[","] else max(OTHER, key=votes.__getitem__)


def doubtful_mark(text: str) -> str:
    """The mark in a value that can be read both ways, or else nothing."""
    match = TWO_WAYS.fullmatch(text)
    return match[1] if match and not math.isnan(parse_number(text, ".")) else ""


def expected_mark(mark: str, column: Column, separator: str) -> str:
    """The decimal mark for a value in doubt, by training and by custom, but by no other row."""
    suits_the_file = CUSTOMS.get(separator, column.decimal) == column.decimal
    if column.decimal and (mark == column.decimal or column.thousands or suits_the_file):
        return column.decimal
    if separator in (",", "") or (mark == "." and separator != ";"):
        return "."
    return ""
