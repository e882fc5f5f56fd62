"""The shipped configs: `configs/` in a clone, which a wheel carries inside the package."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def example_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def example_path(name: str) -> Path | None:
    name = name.lower().replace("-", "_")
    return FOLDER / f"{name}.yaml" if name in example_names() else None
