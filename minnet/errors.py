"""What minnet raises and warns about. The command line prints each as one line."""

import difflib
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The data, the config or an argument is at fault."""


class DivergenceError(ArithmeticError):
    """Training blew up."""


class MinnetWarning(UserWarning):
    """The job goes on, but the user should know."""


_listeners: list[list[str]] = []


@contextmanager
def noting_warnings() -> Iterator[list[str]]:
    """A list that gets each different warning from now on, in whatever thread it is raised."""
    noted: list[str] = []
    _listeners.append(noted)
    try:
        yield noted
    finally:
        _listeners[:] = [each for each in _listeners if each is not noted]


def warn(message: str) -> None:
    for noted in _listeners:
        if message not in noted:
            noted.append(message)
    warnings.warn(message, MinnetWarning, stacklevel=3)


def suggest(name: str, choices: Iterable[str]) -> str:
    """The likely fix for a name that is not among the choices, as the end of a message."""
    spellings = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(name.lower(), spellings, n=1):
        return f"did you mean '{spellings[close[0]]}'?"
    shown = list(spellings.values())
    return "choose from " + ", ".join(shown[:20]) + (", ..." if len(shown) > 20 else "")


def choose(name: object, choices: Iterable[str], what: str) -> str:
    """The choice that is meant: `Leaky-ReLU` and `leaky_relu` are one name."""
    spellings = {re.sub(r"[\s_-]", "", choice.lower()): choice for choice in choices}
    key = re.sub(r"[\s_-]", "", str(name).lower())
    if key not in spellings:
        raise InputError(f"unknown {what} '{name}'; {suggest(str(name), spellings.values())}")
    return spellings[key]
