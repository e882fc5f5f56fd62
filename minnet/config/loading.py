"""YAML and `--set` overrides in, a checked `Config` out; and errors that point at the line."""

import io
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from minnet import limits
from minnet.config.idle import idle_settings, locate
from minnet.config.schema import Config, home_of
from minnet.config.section import UNKNOWN, plain
from minnet.data.named import named_source
from minnet.errors import InputError

Places = dict[tuple[str, ...], str]  # where each key was set, for messages
FILE_KEYS = ("source", "test", "validation")
ALWAYS_WRITTEN = (
    *(("data", key) for key in ("samples", "noise")),
    *(("model", key) for key in ("effort", "dtype")),
    *(("training", key) for key in ("warmup", "step_every", "step_gamma")),
)
# These are names and markers, so `007` and `true` stay as they were typed.
TEXT_KEYS = ("target", "group", "time", "weight", "missing")


def load_config(
    path: str | Path | None, overrides: Iterable[str] = (), values: Mapping[str, Any] | None = None
) -> Config:
    """Read a YAML file; then set `values` by dotted key, and overrides like `training.epochs=5`."""
    settings: Any = {}
    places: Places = {}
    if path is not None:
        try:
            with open(path, "rb") as file:
                content = file.read(limits.CONFIG_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        if len(content) > limits.CONFIG_BYTES:
            raise InputError(f"{path} is past the limit of {limits.CONFIG_BYTES:,} bytes")
        settings = _read_yaml(content, str(path), places)
        if not isinstance(settings, dict):
            raise InputError(f"{path}: expected sections such as data:, model: and training:")
        _forget_filled_in(settings)
    for key, value in [*(values or {}).items(), *map(parse_override, overrides)]:
        _assign(settings, key, value)
        keys = tuple(map(plain, key.split(".")))
        places = {at: place for at, place in places.items() if at[: len(keys)] != keys}
        places[keys] = "--set"
    config = parse_config(settings, places)

    # A path in a file is relative to the file, and one on the command line to the current folder.
    files = {}
    for key in FILE_KEYS:
        if isinstance(name := getattr(config.data, key), str) and not named_source(name):
            typed = path is None or places.get(("data", key), "--set") == "--set"
            folder = Path() if typed else Path(str(path)).parent
            files[key] = str((folder / os.path.expanduser(name)).absolute())
    return config.model_copy(update={"data": config.data.model_copy(update=files)})


def parse_override(override: str) -> tuple[str, Any]:
    """`KEY=VALUE` as a dotted key and a value, which is read as YAML."""
    key, equals, text = override.partition("=")
    if not equals:
        raise InputError(f"--set {override}: expected KEY=VALUE, such as training.epochs=50")
    key = key.strip()
    if text[:1].isalnum() or (len(text) > 1 and text[0] in " [{\"'-+."):
        return key, _read_yaml(text, f"--set {key}", {}, tuple(map(plain, key.split("."))))
    return key, text or None  # A lone comma or a leading % would be no valid YAML.


def parse_config(settings: Mapping[str, Any], places: Places | None = None) -> Config:
    """Check nested settings, such as `{"training": {"epochs": 50}}`."""
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        raise InputError(_explain(error, places or {})) from None


def with_settings(config: Config, changes: Mapping[str, Any]) -> Config:
    """A copy with some dotted keys changed, such as `{"model.hidden.0.units": 32}`."""
    settings = config.model_dump(exclude_unset=True)
    for key, value in changes.items():
        _assign(settings, key, value)
    return parse_config(settings)


def as_data(config: Config) -> dict[str, Any]:
    """Nested settings, without those that do not apply."""
    settings = config.model_dump(exclude_none=True)
    _remove(settings, idle_settings(parse_config(settings)))
    return settings


def dump_yaml(settings: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(settings, text)
    return text.getvalue()


def without_idle(config: Config) -> Config:
    """The config without the settings that have no effect."""
    settings, idle = config.model_dump(exclude_unset=True), idle_settings(config)
    _remove(settings, idle)
    return parse_config(settings) if idle else config


def _forget_filled_in(settings: dict[str, Any]) -> None:
    """Release 0.1.0 wrote every setting into a run's config, needed or not. All had classes."""
    with suppress(InputError, LookupError, TypeError):  # Any fault is reported later, by line.
        if all(key in settings[section] for section, key in ALWAYS_WRITTEN):
            _remove(settings, idle_settings(parse_config(settings)))
            settings["data"].setdefault("task", "classification")


def _remove(settings: dict[str, Any], keys: Iterable[str]) -> None:
    for key in keys:
        section, name = locate(settings, key)
        del section[name]


def _assign(settings: Any, key: str, value: Any) -> None:
    parts = key.replace("[", ".").replace("]", "").split(".")
    for depth, part in enumerate(parts, 1):
        slot: Any = part
        if isinstance(settings, list):
            if not part.isdecimal() or int(part) >= len(settings):
                raise InputError(
                    f"{key}: '{part}' is no place in a list of {len(settings)}, from 0"
                )
            slot = int(part)
        elif isinstance(settings, dict):
            slot = (
                part if part in settings else {plain(k): k for k in settings}.get(plain(part), part)
            )
            settings.setdefault(slot, None)
        else:
            raise InputError(f"{key}: '{parts[depth - 2]}' is one value, and has no '{part}'")
        if depth == len(parts):
            settings[slot] = value
        elif settings[slot] is None:
            settings[slot] = [] if parts[depth].isdecimal() and part == "hidden" else {}
        elif isinstance(settings, list) and isinstance(settings[slot], int):
            settings[slot] = {"units": settings[slot]}
        settings = settings[slot]


def _read_yaml(content: bytes | str, name: str, places: Places, root: tuple[str, ...] = ()) -> Any:
    """Plain data only. Walking the nodes here notes their lines, and bounds what aliases add."""
    yaml, count = YAML(typ="safe", pure=True), 0
    yaml.max_depth = limits.CONFIG_DEPTH + 1

    def read(node: Any, path: tuple[str, ...]) -> Any:
        nonlocal count
        count += 1
        if count > limits.CONFIG_VALUES:
            raise InputError(f"{name} expands past the limit of {limits.CONFIG_VALUES:,} values")
        if len(path) > limits.CONFIG_DEPTH:
            raise InputError(f"{name} is nested past the limit of {limits.CONFIG_DEPTH} levels")
        places.setdefault(path, f"{name}, line {node.start_mark.line + 1}")
        if isinstance(node, ScalarNode):
            is_text = path[:1] == ("data",) and path[1:2] and path[1] in TEXT_KEYS
            if str(node.tag).endswith(":timestamp") or (is_text and "null" not in str(node.tag)):
                return node.value
            try:
                return yaml.constructor.construct_object(node)
            except (ValueError, KeyError, IndexError):
                raise InputError(f"{places[path]}: cannot read '{node.value[:40]}'") from None
        if not isinstance(node, MappingNode):
            return [read(item, (*path, str(i))) for i, item in enumerate(node.value)]
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            place = f"{name}, line {key.start_mark.line + 1}"
            if not isinstance(key, ScalarNode):
                raise InputError(f"{place}: a key must be a plain name")
            if key.value in mapping:
                raise InputError(f"{place}: '{key.value}' is set twice; keep one")
            places[(*path, plain(key.value))] = place
            mapping[key.value] = read(value, (*path, plain(key.value)))
        if isinstance(mapping.get("<<"), dict):
            return mapping.pop("<<") | mapping
        return mapping

    try:
        document = yaml.compose(content)
        return None if document is None else read(document, root)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}, line {mark.line + 1}" if mark else name
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        if "depth" in problem:
            problem = f"nested past the limit of {limits.CONFIG_DEPTH} levels"
        elif not mark:
            problem += "; save the config as UTF-8 text"
        elif "\\t" in problem:
            problem += "; indent with spaces, not tabs"
        elif "mapping values" in problem or "block" in problem:
            problem += "; check the indentation, and the space after each colon"
        raise InputError(f"{place}: {problem}") from None
    except InputError:
        raise
    except (AssertionError, KeyError, ValueError, OverflowError) as error:
        raise InputError(f"{name}: a directive or an escape is not valid YAML ({error})") from None


def _explain(error: ValidationError, places: Places) -> str:
    # A value that fits no member of a union gets an error from each; the deepest says the most.
    first = error.errors()[0]["loc"][:2]
    fault = max((e for e in error.errors() if e["loc"][:2] == first), key=lambda e: len(e["loc"]))
    path = [str(part) for part in fault["loc"] if "[" not in str(part)]
    if cause := fault.get("ctx", {}).get("error"):
        message = str(cause)
        path += [cause.key] if hasattr(cause, "key") else []
        if message.startswith(UNKNOWN) and home_of(cause.key):
            message = f"{UNKNOWN}it belongs under '{home_of(cause.key)}'"
    elif fault["type"] == "model_type":
        message = f"expected settings as `name: value`, not {fault['input']!r:.60}"
    else:
        expected = fault["msg"].split(", unable")[0].replace("Input should be", "expected")
        message = f"{expected}, not {fault['input']!r:.60}"
        if fault["type"] == "float_parsing" and "," in str(fault["input"]):
            message += "; write a decimal point"
    keys = tuple(map(plain, path))
    near = [places[keys[:n]] for n in range(len(keys), 0, -1) if keys[:n] in places]
    near = [place for at, place in places.items() if at[: len(keys)] == keys][:1] or near
    return ": ".join(filter(None, [*near[:1], ".".join(path), message]))
