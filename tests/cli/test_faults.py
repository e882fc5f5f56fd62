"""Each fault ends in the right result or in one clear line, with nothing lost."""

import errno
import gzip
import json
import os
import random
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import minnet
from minnet import files

pytestmark = pytest.mark.slow

MINNET = [sys.executable, "-m", "minnet"]
# The real program, but writing a checkpoint at every chance, so that kills land on those too.
EAGER = [
    sys.executable,
    "-c",
    "import minnet.training.checkpoint as t, minnet.cli as c; t.SECONDS = 0; c.main()",
]
SHORT = ["train", "wine", "--set", "training.epochs=3"]
PLAIN = ["train", "iris", "--set", "training.epochs=1500", "--set", "training.patience=1500"]
PLAIN += ["--set", "training.batch_size=8", "--set", "model.hidden.0.dropout=0.1"]
TUNED = ["train", "orchard.csv", "--target", "label", "--set", "training.engine=compiled"]
TUNED += ["--set", "model.effort=3"]


def start(command, **options):
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def finish(command, status=0, **options):
    process = start(command, **options)
    output, errors = process.communicate(timeout=120)
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    errors = re.sub("Compiling.*\n", "", errors)
    assert not status or errors.count("\n") == 1, errors
    return errors if status else output


def wait_for(pattern, process):
    while not any(Path().glob(pattern)) and process.poll() is None:
        time.sleep(0.003)


def weights(folder):
    return np.concatenate([network.flat for network in minnet.load(folder).networks])


@pytest.mark.parametrize("job", [PLAIN, TUNED], ids=["plain", "tuned"])
def test_interrupts_and_kills_leave_whole_files_and_resume_exactly(minnet_cli, orchard, job):
    minnet_cli(*job, "--out", "whole")
    chance = random.Random(0)
    process = start([*EAGER, *job])
    wait_for("runs/*/unfinished/network*", process)
    process.send_signal(signal.SIGINT)
    assert "--resume" in process.communicate()[1]
    assert process.returncode == 130
    for moment in ("unfinished/.*partial", "unfinished/.*partial", ".*partial", "metrics.json"):
        process = start([*EAGER, *job, "--resume"])
        wait_for(f"runs/*/{moment}", process)
        time.sleep(chance.random() * 0.02)
        process.kill()
        process.communicate()
        for path in Path("runs").rglob("*.safetensors"):
            kind = "model" if path.name == "model.safetensors" else "checkpoint"
            assert files.read_archive(path, kind)[1]
    folder = minnet_cli(*job, "--resume", "--json")["run"]
    assert len(os.listdir("runs")) == 1
    np.testing.assert_array_equal(weights(folder), weights("whole"))
    assert sorted(os.listdir(folder)) == sorted(os.listdir("whole"))
    assert Path(folder, "history.csv").read_text() == Path("whole/history.csv").read_text()


def test_a_full_disk_is_one_line_and_the_run_resumes_unless_something_changed(minnet_cli, orchard):
    job = ["train", "orchard.csv", "--target", "label", "--set", "model.hidden=[4]"]

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert "runs/orchard" in finish([*MINNET, *job], 1, preexec_fn=fill_disk)
    assert not list(Path("runs").rglob("*.partial"))
    assert "changed" in minnet_cli(*job, "--set", "seed=1", "--resume", status=2).stderr
    original = orchard.read_text()
    orchard.write_text(original.replace("oak", "elm", 1))
    assert "changed" in minnet_cli(*job, "--resume", status=2).stderr
    orchard.write_text(original)
    assert minnet_cli(*job, "--resume", "--json")["run"] == "runs/orchard"


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    files.write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        files.write_atomically(tmp_path / "file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_read_only_output_folder(minnet_cli, monkeypatch):
    def refuse(path, *_, **__):  # Permissions would not stop root, who may be running the tests.
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    monkeypatch.setattr(Path, "mkdir", refuse)
    assert minnet_cli(*SHORT, status=1).stderr == "Error: runs: Read-only file system\n"


def test_two_runs_at_once_get_a_folder_each_or_one_gives_way(here):
    apart = [start([*MINNET, *SHORT, "--json"]) for _ in range(2)]
    assert {json.loads(p.communicate()[0])["run"] for p in apart} == {"runs/wine", "runs/wine-2"}
    together = [start([*MINNET, *SHORT, "--out", "same"]) for _ in range(2)]
    assert not any("Traceback" in process.communicate()[1] for process in together)
    assert sorted(process.returncode for process in together) == [0, 2]
    np.testing.assert_array_equal(weights("same"), weights("runs/wine"))


def test_a_closed_pipe_a_full_output_and_an_ascii_locale(orchard):
    orchard.write_text(orchard.read_text().replace("unripe", "山鸢尾"), "utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    job = ["train", "orchard.csv", "--target", "label", "--set", "model.hidden=[4]"]
    assert "Saved in" in finish([*MINNET, *job], env=ascii_only, encoding="utf-8")
    predict = [*MINNET, "predict", "runs/orchard", "orchard.csv"]
    assert "p_山鸢尾" in finish(predict, env=ascii_only, encoding="utf-8")
    process = start(predict)
    process.stdout.close()
    assert process.stderr.read() == ""
    if os.path.exists("/dev/full"):
        with open("/dev/full", "w") as full:
            errors = subprocess.run(predict, stdout=full, stderr=subprocess.PIPE, text=True).stderr
        assert errors == "Error: output: No space left on device\n"


ALIASES = "a0: &a0 [1, 1]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12)
)
IRIS = "data: {source: iris}\n"
GRID = {key: list(range(1, 101)) for key in ("seed", "training.epochs", "training.batch_size")}


@pytest.mark.parametrize(
    ("command", "content", "limit"),
    [
        ("train c.yaml", ALIASES, "200,000 values"),
        ("train c.yaml", IRIS + "model: {hidden: [90000, 90000]}", "100,000,000"),
        ("sweep c.yaml", IRIS + f"sweep: {{grid: {GRID}}}", "10,000"),
        (
            "train c.csv --target y",
            "x,y\n" + "".join(f"{i},c{i % 2000}\n" for i in range(8000)),
            "1,000",
        ),
        ("train c.csv.gz --target y", gzip.compress(b"1" * 10**7) * 500, "limit"),
    ],
    ids=["aliases", "parameters", "trials", "classes", "decompressed"],
)
def test_past_a_limit_the_refusal_needs_little_time_and_memory(here, command, content, limit):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    (here / command.split()[1]).write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Each thread reserves memory.
    assert limit in finish([*MINNET, *command.split()], 2, preexec_fn=cap, env=one_thread)


def test_ctrl_c_does_not_wait_for_the_compiler(orchard, here):
    process = start([*MINNET, *TUNED], env=os.environ | {"MINNET_CACHE": str(here / "cache")})
    assert process.stderr.readline().startswith("Compiling")
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert "interrupted" in process.stderr.read()
    assert not (here / "cache").exists()  # It would be, had the compiler finished.
