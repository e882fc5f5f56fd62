import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from minnet import ACTIVATORS, load_config

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_code_blocks_run_and_links_lead_somewhere(
    page, minnet_cli, orchard, houses, customers, here
):
    shutil.copytree(ROOT / "configs", "configs")
    text, namespace, activators = (
        page.read_text("utf-8"),
        {"__name__": "__main__"},
        dict(ACTIVATORS),
    )
    try:
        for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            if language == "python":
                exec(block, namespace)
            elif language == "yaml":
                (here / "block.yaml").write_text(block)
                assert load_config("block.yaml")
            elif language == "sh":
                for line in re.findall(r"^minnet (.*)", block, re.MULTILINE):
                    minnet_cli(*shlex.split(line, comments=True))
    finally:
        ACTIVATORS.clear()
        ACTIVATORS.update(activators)
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists()


def test_the_config_reference_is_current():
    script = runpy.run_path(ROOT / "scripts" / "make_config_reference.py")
    assert script["PAGE"].read_text("utf-8") == script["reference"]()
