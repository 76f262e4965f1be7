"""Values as the user wrote them, in a file, after --set or in a mapping, each with its place for messages.

Scalars stay text until the schema types them. YAML's own guesses would read 1e-3 as text, 010 as 8 and yes as 1.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import yaml

from selfsr_cli.config import keys
from selfsr_cli.errors import SettingsError

EXTENDS = "extends"


class Written(NamedTuple):
    value: str
    place: str
    folder: Path = Path()  # from which a path in it starts


Layer = dict[str, Written]  # by dotted key


def from_file(path: Path) -> Layer:
    try:
        with path.open("rb") as file:
            document = _parse(file, str(path))
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}. Give a preset or a YAML file.") from None
    if _is_blank(document):
        return {}
    if not isinstance(document, yaml.MappingNode):
        raise SettingsError(f"{path} holds no settings. Write `key: value` lines, with a space after each colon.")
    layer = _layer(_node_entries("", document, str(path), numbered=True))
    return {key: written._replace(folder=path.parent) for key, written in layer.items()}


def from_assignment(text: str) -> Layer:
    """One `--set KEY=VALUE`."""
    key, _, value = (part.strip() for part in text.partition("="))
    if not key or not value:
        raise SettingsError(f"--set: {text!r} is not KEY=VALUE. For example: --set pyramid.step=1.2")
    if key == EXTENDS:
        raise SettingsError(f"--set: {EXTENDS} belongs in a file. Use -c {value} instead.")
    return _layer(_node_entries(key, _parse(value, f"--set {key}"), "--set", numbered=False))


def from_mapping(mapping: Mapping[str, Any], place: str) -> Layer:
    def entries(key: str, value: Any) -> Iterator[tuple[str, Written]]:
        if isinstance(value, Mapping) and (not key or keys.is_section(key)):
            for name, inner in value.items():
                yield from entries(f"{key}.{name}" if key else str(name), inner)
        else:
            yield key, Written(keys.spelling(value), place)

    return _layer(entries("", mapping))


def _parse(text: BinaryIO | str, place: str) -> yaml.Node | None:
    try:
        # The C loader would save a millisecond, but its messages do not name the character at fault.
        node: yaml.Node | None = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark and not isinstance(text, str) else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise SettingsError(
            f"{place}{line} is not valid YAML: {cause}. Indent with spaces, and put a plain space after each colon."
        ) from None
    except yaml.YAMLError as error:
        cause = str(error).partition("\n")[0]
        raise SettingsError(f"{place} is not UTF-8 text ({cause}). Save it as UTF-8.") from None
    except RecursionError:
        raise SettingsError(f"{place} is nested too deeply to be settings.") from None
    return node


def _is_blank(node: yaml.Node | None) -> bool:
    return node is None or node.value in ("", "~", "null")


def _node_entries(
    key: str, node: yaml.Node | None, source: str, numbered: bool, line: int = 0
) -> Iterator[tuple[str, Written]]:
    place = f"{source}, line {line + 1}" if numbered else source
    if isinstance(node, yaml.MappingNode) and (not key or keys.is_section(key)):
        seen = set()
        for name, inner in node.value:
            inner_key = f"{key}.{_text(name)}" if key else _text(name)
            if inner_key in seen:
                raise _repeated(inner_key, f"{source}, line {name.start_mark.line + 1}" if numbered else source)
            seen.add(inner_key)
            yield from _node_entries(inner_key, inner, source, numbered, name.start_mark.line)
    elif not (keys.is_section(key) and _is_blank(node)):  # a section whose lines are all commented out says nothing
        yield key, Written(_text(node), place)


def _text(node: yaml.Node | None) -> str:
    if isinstance(node, yaml.CollectionNode):
        return "a list" if isinstance(node, yaml.SequenceNode) else "a nested group"
    return str(node.value).strip() if node else ""


def _layer(entries: Iterable[tuple[str, Written]]) -> Layer:
    layer: Layer = {}
    problems = []
    for key, written in entries:
        if key in layer:
            raise _repeated(key, written.place)
        if keys.is_section(key):
            problems.append(
                f"{written.place}: {key} is a section, so it cannot be {written.value!r}. "
                f"Its settings are {keys.listed(keys.members(key), 'and')}."
            )
        elif key != EXTENDS and key not in keys.fields():
            problems.append(f"{written.place}: {key!r} is not a setting. {_advice(key)}")
        layer[key] = written
    if problems:
        raise SettingsError("\n".join(problems))
    return layer


def _repeated(key: str, place: str) -> SettingsError:
    return SettingsError(f"{place}: {key} is given twice. Keep one.")


def _advice(unknown: str) -> str:
    from difflib import get_close_matches

    section, _, name = unknown.rpartition(".")
    section = section if keys.is_section(section) else ""
    misplaced = [key for key in keys.fields() if key.rpartition(".")[2] == name]
    close = misplaced or get_close_matches(unknown.lower(), [*keys.fields(), EXTENDS], n=1, cutoff=0.75)
    guess = f"Did you mean {keys.listed(close)}? " if close else ""
    names = keys.members(section) if section else [EXTENDS, *keys.members("")]
    return f"{guess}{f'Under {section}' if section else 'At the top level'} there are {keys.listed(names, 'and')}."
