"""The rules that every section of a config follows."""

from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator, model_validator

from minnet.errors import choose, suggest

UNKNOWN = "unknown setting; "


class SettingError(ValueError):
    """A fault in one key of the section that is being checked."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def plain(name: str) -> str:
    """`Leaky-ReLU` and `leaky_relu` are one name."""
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def _kinds(annotation: Any) -> list[Any]:
    """An annotation and everything nested in it."""
    return [annotation, *(kind for inner in get_args(annotation) for kind in _kinds(inner))]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        settings = {}
        for key, value in given.items():
            name = plain(str(key))
            if name not in cls.model_fields:
                raise SettingError(name, f"{UNKNOWN}{suggest(name, cls.model_fields)}")
            if name in settings:
                raise SettingError(name, "it is set twice; keep one")
            settings[name] = value
        return settings

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        kinds = _kinds(cls.model_fields[str(info.field_name)].annotation)
        if isinstance(value, bool) and bool not in kinds:  # pydantic would read `true` as 1.
            raise ValueError(f"{str(value).lower()} is not valid here; give a number or a name")
        if isinstance(value, str) and str not in kinds:
            names = [
                name for kind in kinds if get_origin(kind) is Literal for name in get_args(kind)
            ]
            return choose(value, names, "value") if names else value
        return value
