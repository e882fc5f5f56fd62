"""Users' text stays text, wherever it is written."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NEEDS_QUOTES = re.compile('[",\r\n]')
_FORMULA = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
# A sign before a number or plain words, as in -5% and -ve, names no cell and calls nothing.
_WORD = r"[^\W\d]+"
_NUMBER = r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_HARMLESS = re.compile(rf"[+\-@]({_WORD}|{_NUMBER} ?(%|{_WORD})?)( ({_WORD}|{_NUMBER}))*|[+\-/]+")


def printable(value: Any) -> str:
    """With control characters spelled out, so that a terminal shows them and does not obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(value))


def cell(value: Any) -> Any:
    """With an apostrophe in front, if a spreadsheet would run it as a formula."""
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value)
    return f"'{value}" if is_formula else value


def to_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def csv_cell(value: Any) -> str:
    """One cell, as `to_csv` would write it among others."""
    text = str(cell(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
