"""Rewrite the table of keys at the end of docs/settings.md: python scripts/settings_page.py"""

from pathlib import Path

from selfsr_cli.config import keys
from selfsr_cli.config.loading import load_settings
from selfsr_cli.config.printing import value_text

PAGE = Path(__file__).parents[1] / "docs/settings.md"
MARKER = "<!-- The rest is written by scripts/settings_page.py. -->\n"
_HEAD = "\n| Key | Meaning | Takes | Default |\n| --- | --- | --- | --- |\n"


def page() -> str:
    text, defaults = PAGE.read_text().partition(MARKER)[0] + MARKER + _HEAD, load_settings().settings
    for key, field in keys.fields().items():
        if keys.is_section(key):
            text += f"\n### `{key}`\n\n{field.meaning}.\n{_HEAD}"
        else:
            name = key.rpartition(".")[2]
            text += f"| `{name}` | {field.meaning} | {keys.allowed(key)} | {value_text(defaults, key)} |\n"
    return text


if __name__ == "__main__":
    PAGE.write_text(page())
