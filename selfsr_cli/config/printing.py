"""Settings as YAML that explains itself and can be loaded again."""

from operator import attrgetter

from selfsr_cli.config import keys
from selfsr_cli.config.schema import Settings

COMMENT_COLUMN = 28


def as_yaml(settings: Settings) -> str:
    """Every setting, so the result does not depend on any preset."""
    lines = []
    for key, field in keys.fields().items():
        line = "  " * key.count(".") + key.rpartition(".")[2] + ":"
        notes = [" ".join(field.description.split())] if field.description else []
        if not keys.is_section(key):
            line += " " + _value(attrgetter(key)(settings))
            notes.append(f"({keys.allowed(key)})")
        elif "." not in key:
            lines.append("")
        lines.append(f"{line:<{COMMENT_COLUMN}} # {' '.join(notes)}" if notes else line)
    return "\n".join(lines)


def _value(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return keys.spelling(value).removesuffix(".0")
