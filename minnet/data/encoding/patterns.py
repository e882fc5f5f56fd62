"""The rules of `spelling` as regular expressions, since ONNX has no other way to read text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from unicodedata import normalize

from minnet.data.spelling import BLANKS, TRUTHS, loosely, plain_spelling
from minnet.data.table import Column

SPACE = r"[\s\x{A0}\x{200B}\x{FEFF}]"
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?"


def spellings(values: Sequence[str], column: Column) -> Iterator[tuple[str, int | None]]:
    """Patterns, each with the place of its value, or None for a blank. A later one wins."""
    uses = Counter(map(loosely, values))
    if column.kind != "category":  # Among numbers, whatever is no frequent word is blank.
        yield "(?s).*", None
    for place, value in enumerate(values):
        if column.kind == "number" and not value.strip("<>≤≥~="):
            yield _padded([f"{literal(value)}{SPACE}*(?:{NUMBER})?"]), place
        elif uses[loosely(value)] > 1:
            yield _padded([literal(value)]), place
        else:
            yield _padded(_variants(value)), place
    yield _padded([*map(literal, sorted(BLANKS)), *map(_marker, column.missing)]), None


def usual_forms(value: str) -> set[str]:
    return {value.lower(), value.upper(), value.title(), loosely(value)}


def literal(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]|[\x00-\x1f]", lambda match: f"\\x{ord(match[0]):02X}", text)


def _padded(choices: Iterable[str]) -> str:
    return f"{SPACE}*(?:{'|'.join(choices)}){SPACE}*"


def _in_any_case(text: str) -> str:
    forms = dict.fromkeys([text, text.casefold(), normalize("NFD", text)])
    words = (f"{SPACE}+".join(map(literal, form.split())) for form in forms)
    return f"(?i:{'|'.join(words)})"


def _marker(marker: str) -> str:
    return _in_any_case(marker) + r"(?:[.,]0+)?"


def _variants(value: str) -> Iterator[str]:
    yield _in_any_case(value)
    key = loosely(value)
    yield from (_in_any_case(word) for word, digit in TRUTHS.items() if digit == key)
    if whole := re.fullmatch(r"(-?)(\d+)", key):
        yield rf"\+?{whole[1]}0*{whole[2]}(?:[.,]0{{1,2}})?"
    elif plain_spelling(key):
        yield literal(key) + "0*"
