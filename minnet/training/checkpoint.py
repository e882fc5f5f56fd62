"""A file from which an interrupted run goes on exactly where it left off."""

import time
from pathlib import Path

from minnet.errors import InputError
from minnet.files import read_archive, write_archive
from minnet.training.history import History
from minnet.training.trainer import Snapshot, Trainer

SECONDS = 2.0  # between saves


class Checkpoint:
    def __init__(self, path: Path, trainer: Trainer, job: str | None = None) -> None:
        """Resume from the file, if it exists. `job` is a hash of the data and the settings."""
        self.path, self.trainer, self.job = path, trainer, job or trainer.identify()
        self.saved = time.monotonic()
        if path.exists():
            self._load()

    def save_if_due(self, snapshot: Snapshot) -> None:
        if snapshot.is_at_rest and time.monotonic() - self.saved > SECONDS:
            self.save()

    def save(self) -> None:
        state = self.trainer.state
        arrays = {f"memory.{i}": slot for i, slot in enumerate(state.memory)}
        arrays["flat"] = self.trainer.network.flat
        if state.best is not None:
            arrays["best"] = state.best
        header = {**vars(state), "history": vars(state.history), "run": self.job}
        header.update(memory=len(state.memory), best=None, latest=None)
        write_archive(self.path, "checkpoint", header, arrays)
        self.saved = time.monotonic()

    def _load(self) -> None:
        header, arrays = read_archive(self.path, "checkpoint")
        job, _ = header.pop("run"), header.pop("version")
        if job != self.job and job != self.trainer.identify():
            cause = "the data, the network or the settings have changed"
            raise InputError(f"cannot resume from {self.path}: {cause}")
        self.trainer.network.flat[:] = arrays["flat"]
        header["history"] = History(**header["history"])
        header["memory"] = tuple(arrays[f"memory.{i}"] for i in range(header["memory"]))
        vars(self.trainer.state).update(header, best=arrays.get("best"))
