"""Numbers as people type them: 2,5 and 1 234.50 and (12) and $3 and 40%."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from unicodedata import normalize

import numpy as np

from minnet.data.cells import spell

CURRENCY = re.compile(r"^([-+(]?) ?(?:R\$|US\$|[$€£¥₹₩₽]) ?| ?[$€£¥₹₩₽]$")
GRAMMARS = {
    decimal: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?P<mark>[{thousands} '’])(?:\d{{{group}}}(?P=mark))*\d{{3}})"
        rf"(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?"
    )
    # India groups by two digits: 12,34,567.
    for decimal, thousands, group in [(".", ",", "2,3"), (",", ".", "3")]
}


def parse_number(text: str, decimal: str) -> float:
    """The number that the text spells, or NaN."""
    text = CURRENCY.sub(r"\1", normalize("NFKC", text).replace("−", "-").replace("–", "-"))
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    percent = text.endswith("%")
    if not (match := GRAMMARS[decimal].fullmatch(text.removesuffix("%").rstrip())):
        return math.nan
    digits = match[0].replace(match["mark"] or " ", "").replace(",", ".")
    try:
        number = float(digits + "e-2" * percent)
    except ValueError:  # a sign or a mark alone
        return math.nan
    return number if math.isfinite(number) else math.nan


def parse_plain(texts: Sequence[str], decimal: str) -> np.ndarray | None:
    """All the numbers at once, if none has more than digits, a sign, the mark and an exponent."""
    if re.fullmatch(rf"[-+0-9eE{decimal}]*", "".join(texts)):
        with suppress(ValueError):
            numbers = np.array([float(text.replace(",", ".")) for text in texts])
            return numbers if np.isfinite(numbers).all() else None
    return None


def parse_numbers(texts: Sequence[str], decimal: str) -> np.ndarray:
    if (numbers := parse_plain(texts, decimal)) is not None:
        return numbers
    return np.array([parse_number(text, decimal) for text in texts])


def is_number(text: str) -> bool:
    return any(not math.isnan(parse_number(text, decimal)) for decimal in ".,")


def decimal_mark(texts: Iterable[str]) -> str:
    """The mark that the texts prove, or nothing: 2,5 proves a comma, and 2,500 proves neither."""
    lead = 0
    for text in islice((text for text in texts if "." in text or "," in text), 2000):
        lead += math.isnan(parse_number(text, ",")) - math.isnan(parse_number(text, "."))
        if abs(lead) == 5:
            break
    return "" if lead == 0 else "." if lead > 0 else ","


def is_padded(text: str) -> bool:
    return text[0] == "0" and len(text) > 1 and text.isdigit()


def plain_spelling(text: str) -> str | None:
    """The one spelling that 417, 417.0 and 00417 share, or None for what is no bare number."""
    text = normalize("NFKC", text).replace("−", "-")
    if whole := re.fullmatch(r"\+?(-?)0*([0-9]+)(?:[.,]0{1,2})?", text):
        return whole[1] + whole[2]
    if re.fullmatch(r"[-+]?\d*(\.\d+|,\d\d?|\d(?=[eE][-+]))([eE][-+]?\d+)?", text):
        return spell(float(text.replace(",", ".")))
    return None
