"""The schema seen as dotted keys, and what each key allows in words."""

from collections.abc import Iterable, Iterator
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from selfsr_cli.config.schema import Settings
from selfsr_cli.config.section import Section


@cache
def fields() -> dict[str, FieldInfo]:
    """Every section and setting by its dotted key, in the schema's order."""

    def walk(section: Any, prefix: str) -> Iterator[tuple[str, FieldInfo]]:
        for name, field in section.model_fields.items():
            yield prefix + name, field
            if _holds_settings(field):
                yield from walk(field.annotation, f"{prefix}{name}.")

    return dict(walk(Settings, ""))


def is_section(key: str) -> bool:
    return key in fields() and _holds_settings(fields()[key])


def members(section: str) -> list[str]:
    """The names directly inside a section; "" is the top level."""
    return [name for parent, _, name in (key.rpartition(".") for key in fields()) if parent == section]


def spelling(value: object) -> str:
    """A value as YAML spells it, in the lower case that every choice has."""
    return "null" if value is None else str(value).lower()


def choices(key: str) -> dict[str, object]:
    """The fixed values that a setting or its items may take, by spelling."""

    def walk(kind: Any) -> Iterator[object]:
        if kind is NoneType:
            yield None
        elif get_origin(kind) is Literal:
            yield from get_args(kind)
        else:
            for part in get_args(kind):
                yield from walk(part)

    return {spelling(value): value for value in walk(fields()[key].annotation)}


def allowed(key: str) -> str:
    """For example "a number from 0 to 32, or auto"."""
    field = fields()[key]
    return _describe(field.annotation, field.metadata)


def listed(words: Iterable[str], conjunction: str = "or") -> str:
    *most, last = words
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def _holds_settings(field: FieldInfo) -> bool:
    return isinstance(field.annotation, type) and issubclass(field.annotation, Section)


def _describe(kind: Any, limits: list[Any]) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _describe(parts[0], [limit for part in parts[1:] for limit in getattr(part, "metadata", [part])])
    if origin in (Union, UnionType):
        return ", or ".join(_describe(part, limits) for part in parts)
    if origin is Literal:
        return listed(map(spelling, parts))
    if origin in (tuple, list):
        return f"a list in which each is {_describe(parts[0], [])}"
    if kind not in (int, float):
        return {bool: "true or false", NoneType: "null"}.get(kind, "text")
    words = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
    bounds = {name: f"{getattr(limit, name):g}" for name in words for limit in limits if hasattr(limit, name)}
    noun = "a whole number" if kind is int else "a number"
    if bounds.keys() == {"ge", "le"}:
        return f"{noun} from {bounds['ge']} to {bounds['le']}"
    return f"{noun} {' and '.join(f'{words[name]} {bound}' for name, bound in bounds.items())}".strip()
