"""Numbers as people type them: 2,5 and 1 234.50 and (12) and $3 and 40%."""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from unicodedata import normalize

import numpy as np

from minnet.data.spelling import TRUTHS

BOUNDS = ("<", "<=", "≤", ">", ">=", "≥", "~")
CURRENCIES = ("R$", *"$€£¥₹₩₽")
SIGN = re.compile(r"R\$|[%％$€£¥₹₩₽]")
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
    text, signs = CURRENCY.subn(r"\1", normalize("NFKC", text).replace("−", "-").replace("–", "-"))
    if signs and text.strip() == "-":  # An accountant's zero
        return 0.0
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    percent = text.endswith("%")
    if not (match := GRAMMARS[decimal].fullmatch(text.removesuffix("%").rstrip())):
        return math.nan
    digits = match[0].replace(match["mark"] or " ", "").replace(",", ".")
    try:
        number = float(f"{digits}e-2" if percent else digits)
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
    return np.array([parse_number(TRUTHS.get(text.lower(), text), decimal) for text in texts])


def is_number(text: str) -> bool:
    return any(not math.isnan(parse_number(text, decimal)) for decimal in ".,")


def is_padded(text: str) -> bool:
    return text[0] == "0" and len(text) > 1 and text.isdigit()


def notations(texts: Sequence[str]) -> list[str]:
    """Each text's percent sign or currency, or else nothing."""
    if not SIGN.search("".join(texts)):
        return [""] * len(texts)
    signs = (SIGN.search(normalize("NFKC", text)) for text in texts)
    return [sign[0] if sign else "" for sign in signs]


def split_bounds(texts: list[str], allowed: Collection[str]) -> tuple[list[str], list[str | None]]:
    """The texts without the signs of bounds such as <42, and those signs."""
    numbers, signs = list(texts), list[str | None]([None] * len(texts))
    for place, text in enumerate(texts):
        if text[0] in "<>≤≥~":
            sign = text[:2] if text[1:2] == "=" else text[0]
            if sign in allowed and is_number(number := text[len(sign) :].strip()):
                numbers[place], signs[place] = number, sign
    return numbers, signs
