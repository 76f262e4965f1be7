"""Decide each `auto` of the degradation settings for one image."""

from selfsr_cli.config.degradation import DegradationSettings
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.frame import Frame


def estimate(frame: Frame, scale: float, stated: DegradationSettings) -> Degradation:
    """Stated values are used as given. For now `auto` stands for clean bicubic."""
    blur = 0 if stated.blur == "auto" else stated.blur * (scale if stated.blur_unit == "input" else 1)
    return Degradation(
        blur,
        "bicubic" if stated.resample == "auto" else stated.resample,
        0 if stated.noise == "auto" else stated.noise,
        0 if stated.compression == "auto" else stated.compression,
        stated.hard_edges is True,
    )
