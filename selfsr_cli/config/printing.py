"""Settings as YAML that explains itself and can be loaded again."""

import json
from operator import attrgetter

from selfsr_cli.config import keys
from selfsr_cli.core.settings import KernelFile, Settings

COMMENT_COLUMN = 28


def as_yaml(settings: Settings) -> str:
    """Every setting, so the result does not depend on any preset."""
    lines = []
    for key, field in keys.fields().items():
        line, note = "  " * key.count(".") + key.rpartition(".")[2] + ":", field.meaning
        if not keys.is_section(key):
            line, note = f"{line} {value_text(settings, key)}", f"{note} ({keys.allowed(key)})"
        elif "." not in key:
            lines.append("")
        lines.append(f"{line:<{COMMENT_COLUMN}} # {note}")
    return "\n".join(lines)


def value_text(settings: Settings, key: str) -> str:
    value = attrgetter(key)(settings)
    if isinstance(value, KernelFile):
        return json.dumps(value.path, ensure_ascii=False)
    return keys.spelling(value).removesuffix(".0")
