"""What minnet raises and warns about. The command line prints each as one line."""

import difflib
import re
import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """The data, the config or an argument is at fault."""


class DivergenceError(ArithmeticError):
    """Training blew up."""


class MinnetWarning(UserWarning):
    """The job goes on, but the user should know."""


def warn(message: str) -> None:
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
