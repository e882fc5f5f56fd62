"""Fills in the templates. HTML ones escape every value unless told not to."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2


def fill(template: str, filters: Mapping[str, Callable[..., Any]] = {}, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=template.endswith(".html"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(filters)
    return environment.get_template(template).render(values).strip() + "\n"
