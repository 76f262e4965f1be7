"""The ranges of the scale and the DPI, for the command line and the Python interface alike."""

from contextlib import suppress
from typing import Any, Literal

from selfsr_cli.core.settings import MAX_SCALE
from selfsr_cli.errors import SettingsError

MAX_DPI = 65_535  # the most that JPEG can state


def checked_scale(value: Any) -> float:
    with suppress(TypeError, ValueError):
        if 1 < (scale := float(value)) <= MAX_SCALE:
            return scale
    raise SettingsError(f"The scale is {value}, but it must be a number above 1, up to {MAX_SCALE}, such as 2 or 1.5.")


def checked_dpi(value: Any) -> Literal["keep", "scale"] | float:
    if (word := str(value).lower()) in ("keep", "scale"):
        return "keep" if word == "keep" else "scale"
    with suppress(TypeError, ValueError):
        if 1 <= (dpi := float(value)) <= MAX_DPI:
            return dpi
    raise SettingsError(f"dpi is {value!r}, but it must be keep, scale or a number from 1 to {MAX_DPI:,}.")
