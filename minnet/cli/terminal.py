"""What every command shares: results on standard output, and all else on standard error."""

import atexit
import gc
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from minnet.errors import DivergenceError, InputError, MinnetWarning
from minnet.escaping import printable


class Program(click.Group):
    """Ends every failure with one line, and an exit status that says whose fault it is."""

    def invoke(self, context: click.Context) -> Any:
        # Searching the libraries' many objects for cycles would only delay the start and the exit.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):  # An ASCII locale shows other letters as codes.
                stream.reconfigure(errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _warner()
                warnings.simplefilter("always", MinnetWarning)
                return super().invoke(context)
        except KeyboardInterrupt:
            status, message = 130, "interrupted"
            if context.invoked_subcommand in ("train", "cv", "sweep"):
                message += "; the same command with --resume goes on from here"
        except BrokenPipeError:
            raise  # click ends quietly.
        except (InputError, DivergenceError, ImportError) as error:
            status, message = 2 if isinstance(error, InputError) else 1, str(error)
        except MemoryError as error:
            status, message = 1, f"out of memory. {error}".strip()
        except OSError as error:
            status, message = 1, f"{error.filename or 'output'}: {error.strerror or error}"
            if error.filename is None:  # Python would try the stream again on exit, and complain.
                sys.stdout = open(os.devnull, "w")  # noqa: SIM115
        note(f"Error: {message}")
        compiler = sys.modules.get("minnet.training.compiler")
        if status == 130 and compiler and compiler.is_compiling():
            os._exit(status)  # A normal exit would wait for LLVM, which cannot be stopped.
        context.exit(status)


def _warner() -> Callable[..., None]:
    seen: set[str] = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        # Each chunk of a file may raise the same warning with another example.
        if (topic := str(message).split(", such as")[0]) not in seen:
            seen.add(topic)
            note(f"Warning: {message}")

    return show


def say(text: str = "") -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def say_json(result: dict[str, Any]) -> None:
    click.echo(json.dumps(result, indent=2))


def table(rows: Sequence[Sequence[Any]], left: int = 1, most: int | None = None) -> str:
    """Aligned columns: the first `left` of them to the left, and the others to the right."""
    if most and len(rows) > 1 + most:
        more = len(rows) - 1 - most
        return f"{table(rows[: 1 + most], left)}\n  ...and {more:,} more, which --json lists"
    cells = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
    width: Callable[[str], int] = len
    if not all(cell.isascii() for row in cells for cell in row):
        from rich.cells import cell_len as width
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]

    def pad(cell: str, i: int) -> str:
        gap = " " * (widths[i] - width(cell))
        return cell + gap if i < left else gap + cell

    return "\n".join("".join(f"  {pad(c, i)}" for i, c in enumerate(row)).rstrip() for row in cells)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """A function to call with the share that is done. Only a terminal shows the bar."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1)
        yield lambda done: bar.update(task, completed=done)
