"""From a preset, a file and overrides to validated settings."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from selfsr_cli.config import keys, sources
from selfsr_cli.config.presets import DEFAULT, presets
from selfsr_cli.config.sources import EXTENDS, Layer, Written
from selfsr_cli.core.settings import KernelFile, Settings
from selfsr_cli.errors import SettingsError

Config = str | os.PathLike[str] | Mapping[str, Any] | None
_KERNEL, _BLUR = "degradation.kernel", "degradation.blur"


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
    values = _values(_preset_values(preset) | own)
    settings = replace(_built(Settings, "", values), insisted=frozenset({"sharpen", "denoise"} & set(given)))
    asked = {EXTENDS: preset} | {key: values[key] for key in own}
    if isinstance(kernel := asked.get(_KERNEL), KernelFile):  # its values shape the output, wherever it lies
        asked[_KERNEL] = hashlib.sha256(repr(kernel.taps).encode()).hexdigest()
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

    visited = set()
    while base is not None:
        name, where = base.value, f"{base.place}: " if base.place else ""
        if name.lower() in presets():
            return name.lower(), own
        path = base.folder / name
        if not name or not os.path.exists(path):
            raise SettingsError(f"{where}{name!r} is neither a file nor a preset. Use {keys.listed(presets())}.")
        if os.path.realpath(path) in visited:
            raise SettingsError(f"{where}{name} ends up extending itself. Extend a preset instead.")
        visited.add(os.path.realpath(path))
        layer = sources.from_file(path)
        base = layer.pop(EXTENDS, None)
        own = layer | own
    return DEFAULT, own


@cache  # a loop over icons in Python would otherwise spend most of its time on YAML
def _preset_values(name: str) -> Layer:
    layer = sources.from_file(presets()[name])
    base = layer.pop(EXTENDS, Written(DEFAULT, ""))
    return layer if name == DEFAULT else _preset_values(base.value) | layer


def _values(layer: Layer) -> dict[str, object]:
    values, problems = {}, []
    for key in (key for key in keys.fields() if key in layer):
        text, place, folder = layer[key]
        try:
            values[key] = keys.value_of(key, text)
            if key == _KERNEL and values[key]:
                from selfsr_cli.config.kernel_file import read_kernel

                values[key] = read_kernel(folder / text)
        except ValueError as error:
            shown = text if text.isprintable() and text.isascii() else ascii(text)
            problems.append(f"{place}: {key} is {shown or 'empty'}, but {error}.")
    if values.get(_KERNEL) and values.get(_BLUR, "auto") not in ("auto", 0):
        problems.append(f"{layer[_KERNEL].place}: {_KERNEL} takes the place of {_BLUR}. Set that to auto.")
    if problems:
        raise SettingsError("\n".join(problems))
    return values


def _built(section: Any, prefix: str, values: dict[str, object]) -> Any:
    stated = {}
    for name in keys.members(prefix.removesuffix(".")):
        if keys.is_section(key := prefix + name):
            stated[name] = _built(keys.fields()[key].kinds[0], f"{key}.", values)
        elif key in values:
            stated[name] = values[key]
    return section(**stated)
