"""From a preset, a file and overrides to validated settings."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from selfsr_cli.config import keys, sources
from selfsr_cli.config.presets import DEFAULT, presets
from selfsr_cli.config.schema import Settings
from selfsr_cli.config.sources import EXTENDS, Layer, Written
from selfsr_cli.errors import SettingsError

Config = str | os.PathLike[str] | Mapping[str, Any] | None


@dataclass(frozen=True)
class Chosen:
    settings: Settings
    asked: str  # canonical JSON of the preset's name and the user's own values: it outlasts a change to the presets


def load_settings(config: Config = None, overrides: Sequence[str] = (), **options: object) -> Chosen:
    """`options` beat `overrides` (KEY=VALUE), which beat `config`, which beats the preset that it extends.

    `options` are the keys that have a command-line option of their own, such as `method`. None states nothing.
    """
    preset, own = _own_values(config)
    for text in overrides:
        own |= sources.from_assignment(text)
    given = {key: Written(str(value), f"--{key}") for key, value in options.items() if value is not None}
    own |= given
    settings = _validate(_preset_values(preset) | own)
    settings._insisted = frozenset({"sharpen", "denoise"} & set(given))
    asked = {EXTENDS: preset} | {key: attrgetter(key)(settings) for key in own}
    return Chosen(settings, json.dumps(asked, sort_keys=True, separators=(",", ":")))


def _own_values(config: Config) -> tuple[str, Layer]:
    """Follow `extends` down to a preset; return its name and the values laid over it."""
    own: Layer = {}
    base: Written | None = Written(DEFAULT, "")
    if isinstance(config, Mapping):
        own = sources.from_mapping(config, "config")
        base = own.pop(EXTENDS, base)
    elif isinstance(config, str | os.PathLike):
        base = Written(os.fspath(config), "")
    elif config is not None:
        raise SettingsError(f"config is {config!r}. Give a preset's name, the path of a YAML file or a mapping.")

    folder, visited = Path(), set()
    while base is not None:
        name, where = str(base.value), f"{base.place}: " if base.place else ""
        if name.lower() in presets():
            return name.lower(), own
        path = folder / name
        if not name or not os.path.exists(path):
            raise SettingsError(f"{where}{name!r} is neither a file nor a preset. Use {keys.listed(presets())}.")
        if os.path.realpath(path) in visited:
            raise SettingsError(f"{where}{name} ends up extending itself. Extend a preset instead.")
        visited.add(os.path.realpath(path))
        layer = sources.from_file(path)
        base, folder = layer.pop(EXTENDS, None), path.parent
        own = layer | own
    return DEFAULT, own


@cache  # a loop over icons in Python would otherwise spend most of its time on YAML
def _preset_values(name: str) -> Layer:
    layer = sources.from_file(presets()[name])
    base = layer.pop(EXTENDS, Written(DEFAULT, ""))
    return layer if name == DEFAULT else _preset_values(str(base.value)) | layer


def _validate(layer: Layer) -> Settings:
    tree: dict[str, Any] = {}
    for key, written in layer.items():
        *sections, name = key.split(".")
        branch = tree
        for section in sections:
            branch = branch.setdefault(section, {})
        branch[name] = _chosen(written.value, keys.choices(key))
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        # A value that fits no side of a union is reported for each side.
        raise SettingsError("\n".join(dict.fromkeys(_explain(problem, layer) for problem in error.errors()))) from None


def _chosen(value: str | list[str], choices: dict[str, object]) -> object:
    """The choice that a value spells in any letter case; other text is left for pydantic to read."""
    if isinstance(value, list):
        return [_chosen(item, choices) for item in value]
    return choices.get(value.lower(), value)


def _explain(problem: Mapping[str, Any], layer: Layer) -> str:
    parts = [str(part) for part in problem["loc"]]
    while parts and ".".join(parts) not in keys.fields():
        parts.pop()
    key = ".".join(parts)
    rule = str(problem["ctx"]["error"]).rstrip(".") if problem["type"] == "value_error" else ""
    if key not in layer:
        return f"{key or 'settings'}: {rule or problem['msg']}."
    value, place = layer[key]
    shown = f"[{', '.join(value)}]" if isinstance(value, list) else value or "empty"
    shown = shown if shown.isprintable() and shown.isascii() else ascii(shown)
    return f"{place}: {key} is {shown}, but {rule or f'it must be {keys.allowed(key)}'}."
