"""The settings seen as dotted keys: what each means and allows, and its value from text."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import fields as fields_of
from dataclasses import is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from selfsr_cli.core.settings import ABOVE_ZERO, KernelFile, Settings

_TRUTHS = dict.fromkeys(("true", "yes", "on", "1", "t", "y"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "off", "0", "f", "n"), False)


class Key(NamedTuple):
    kinds: tuple[Any, ...]  # the types that it may have
    meaning: str
    least: float
    most: float


@cache
def fields() -> dict[str, Key]:
    """Every section and setting by its dotted key, in order."""

    def walk(section: Any, prefix: str) -> Iterator[tuple[str, Key]]:
        for field in (field for field in fields_of(section) if field.metadata):
            kinds = get_args(field.type) if get_origin(field.type) in (Union, UnionType) else (field.type,)
            yield prefix + field.name, Key(kinds, **field.metadata)
            if is_dataclass(field.type):
                yield from walk(field.type, f"{prefix}{field.name}.")

    return dict(walk(Settings, ""))


def is_section(key: str) -> bool:
    return key in fields() and is_dataclass(fields()[key].kinds[0])


@cache
def members(section: str) -> list[str]:
    """The names directly inside a section; "" is the top level."""
    return [name for parent, _, name in (key.rpartition(".") for key in fields()) if parent == section]


def spelling(value: object) -> str:
    """A value as YAML spells it."""
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def value_of(key: str, text: str) -> object:
    """Choices may be in any letter case, and a file is given as its path. Raises ValueError if it is not allowed."""
    kinds, _, least, most = fields()[key]
    word = text.lower()
    for kind in kinds:
        if word in get_args(kind) or (kind is bool and word in _TRUTHS):
            return _TRUTHS[word] if kind is bool else word
        if kind in (int, float) and text.isascii():
            with suppress(ValueError):
                if least <= (number := float(text)) <= most and (kind is float or number == math.floor(number)):
                    return kind(number)
    if KernelFile in kinds:
        return None if word in ("", "~", "null") else text
    raise ValueError(f"it must be {allowed(key)}")


def allowed(key: str) -> str:
    """For example "a number from 0 to 32, or auto"."""
    kinds, _, least, most = fields()[key]

    def describe(kind: Any) -> str:
        if get_origin(kind) is Literal:
            return listed(get_args(kind))
        if kind not in (int, float):
            return {bool: "true or false", NoneType: "null", KernelFile: "a path"}[kind]
        limits = "above 0 and at most" if least == ABOVE_ZERO else f"from {least:g} to"
        return f"a {'whole ' * (kind is int)}number {limits} {most:,.15g}"

    return ", or ".join(map(describe, kinds))


def listed(words: Iterable[str], conjunction: str = "or") -> str:
    *most, last = words
    return f"{', '.join(most)} {conjunction} {last}" if most else last
