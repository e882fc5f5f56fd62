import os
import shutil

import pytest


def program(name):
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


@pytest.fixture
def pdflatex():
    return program("pdflatex")


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    from playwright.sync_api import sync_playwright

    quiet = ["background-networking", "component-update", "sync", "quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=[f"--disable-{what}" for what in quiet]
        )


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command line in an empty folder, and checks its exit status."""
    from click.testing import CliRunner

    from minnet.cli import main

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def awkward(tmp_path):
    """A two-feature table whose labels and column names are markup in one format or another."""
    labels = ["$5-$10", "<b>x</b>", "山鸢尾", r"\input{x}_%&#^~é", "</script><script>alert(1)"]
    rows = [
        f"{k + i / 17:.3f},{(i * 7 % 12) / 5},{c}" for i in range(12) for k, c in enumerate(labels)
    ]
    (tmp_path / "odd.csv").write_text("\n".join(["<i>u</i>,</script>v,kind", *rows]), "utf-8")
    return labels, ["odd.csv", "--target", "kind", "--set", "model.hidden=[4]"]
