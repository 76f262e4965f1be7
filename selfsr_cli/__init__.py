"""Upscale images by learning from each image itself."""

from typing import TYPE_CHECKING, Any

from selfsr_cli.errors import ImageError, SelfsrError, SettingsError

if TYPE_CHECKING:
    from selfsr_cli.interface import upscale, upscale_file

__all__ = ["ImageError", "SelfsrError", "SettingsError", "upscale", "upscale_file"]


def __getattr__(name: str) -> Any:
    """Import the functions on first use: every command passes through here, and `--help` needs no NumPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from selfsr_cli import interface

    return getattr(interface, name)


def __dir__() -> list[str]:
    return __all__
