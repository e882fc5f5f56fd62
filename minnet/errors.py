"""What minnet raises and warns about. The command line prints each as one line."""

import difflib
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
