"""Folders for results: never an earlier run's, and never shared by two processes."""

import hashlib
import itertools
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from minnet.config import Config
from minnet.config.loading import FILE_KEYS
from minnet.errors import DivergenceError, InputError
from minnet.files import write_atomically
from minnet.model.loading import Partition

UNFINISHED = "unfinished"  # the subfolder that holds a job's checkpoints until it is done
HASH_VERSION = "2:"
JOB, LOCK = ".job", ".lock"


def new_folder(parent: Path, name: str) -> Path:
    """`name`, or else `name-2`, `name-3`... Making it is what claims it."""
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(max(_numbered(parent, name), default=0) + 1):
        folder = parent / (name if number == 1 else f"{name}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _numbered(parent: Path, name: str) -> dict[int, Path]:
    pattern = re.compile(re.escape(name) + r"(?:-([0-9]+))?")
    matches = ((pattern.fullmatch(path.name), path) for path in parent.glob("*"))
    return {int(match[1] or 1): path for match, path in matches if match}


def identify(config: Config, readings: Iterable[Partition]) -> str:
    """A hash that changes if the settings or any row does, but not if a file moves."""
    paths = {key for key in FILE_KEYS if isinstance(getattr(config.data, key), str)}
    digest = hashlib.sha256(config.model_dump_json(exclude={"data": paths}).encode())
    for data in (data for rows in readings for data in rows if data):
        table, texts = data.table, data.table.texts.values()
        levels = [text.levels.tolist() for text in texts]
        digest.update(repr((table.columns, levels, data.target.describe(data.y))).encode())
        others = (table.numbers, table.dates, data.y, data.groups, data.times, data.weights)
        for array in (*others, *(text.codes for text in texts)):
            digest.update(b"" if array is None else np.ascontiguousarray(array).ravel().data)
    return digest.hexdigest()


def is_finished(folder: Path) -> bool:
    return (folder / JOB).exists() and not (folder / UNFINISHED).exists()


@contextmanager
def claim(name: str, job: str, out: Path | None = None, resume: bool = False) -> Iterator[Path]:
    """Hold a folder for the job with this hash. Leaving without an error marks it finished.

    With `resume` it is the folder that this job had, and may be finished already.
    """
    job = HASH_VERSION + job
    folder = out or (_to_resume(name, job) if resume else None) or new_folder(Path("runs"), name)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; --out needs a folder")
    is_ours = out is None or not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    _check(folder, job, resume)
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another minnet is working in {folder}") from None
    try:
        with lock:
            _check(folder, job, resume)  # Another process may have come and gone meanwhile.
            if is_new := _job_of(folder) is None:
                (folder / UNFINISHED).mkdir(exist_ok=True)
                write_atomically(folder / JOB, job)
            try:
                yield folder
            except (InputError, DivergenceError):
                if is_new:  # It would only fail again, so there is nothing to resume.
                    (folder / JOB).unlink()
                    shutil.rmtree(folder / UNFINISHED)
                raise
            for leftover in folder.glob(".*.partial"):
                leftover.unlink()
            shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
    finally:
        with suppress(OSError):
            if not (folder / UNFINISHED).exists():
                (folder / LOCK).unlink(missing_ok=True)
            if is_ours:
                folder.rmdir()  # only if it is empty


def _job_of(folder: Path) -> str | None:
    return (folder / JOB).read_text("latin-1") if (folder / JOB).is_file() else None


def _check(folder: Path, job: str, resume: bool) -> None:
    earlier = _job_of(folder)
    if earlier is None:
        # A kill at the very start leaves at most a lock, an empty subfolder and a partial file.
        files = (path for path in folder.rglob("*") if path.name != UNFINISHED)
        if any(path.name != LOCK and path.suffix != ".partial" for path in files):
            raise InputError(
                f"{folder} is not empty, and minnet never overwrites; name a new --out"
            )
    elif not resume:
        fix = "name a new --out" if is_finished(folder) else "add --resume, or name a new --out"
        raise InputError(f"{folder} holds an earlier run, which minnet never overwrites; {fix}")
    elif earlier != job and not _is_from_first_release(folder):
        raise InputError(
            f"cannot resume {folder}: the data or the config has changed since it started, or "
            "minnet has; put it back, or start a new run without --resume"
        )


def _is_from_first_release(folder: Path) -> bool:
    """Its hash is of another kind, but each checkpoint knows its own rows and settings."""
    has_checkpoints = any((folder / UNFINISHED).glob("*.safetensors"))
    return has_checkpoints and not str(_job_of(folder)).startswith(HASH_VERSION)


def _to_resume(name: str, job: str) -> Path | None:
    """The latest of this job, unfinished if any is; or else another's, for `_check` to refuse."""
    folders = [path for _, path in sorted(_numbered(Path("runs"), name).items()) if _job_of(path)]
    same = [path for path in folders if _job_of(path) == job]
    unfinished = [path for path in same or folders if not is_finished(path)]
    return next(reversed(unfinished or same), None)
