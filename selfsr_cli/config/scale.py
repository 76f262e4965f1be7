"""The range of scales, for the command line and the Python interface alike."""

from typing import Any

from selfsr_cli.errors import SettingsError

MAX_SCALE = 16


def checked_scale(value: Any) -> float:
    try:
        if 1 < (scale := float(value)) <= MAX_SCALE:
            return scale
    except (TypeError, ValueError):
        pass
    raise SettingsError(f"The scale is {value}, but it must be a number above 1, up to {MAX_SCALE}, such as 2 or 1.5.")
