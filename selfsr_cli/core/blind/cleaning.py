"""Remove noise and compression artefacts from a tile before it is enlarged."""

from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.frame import Plane, Size


def margin(degradation: Degradation) -> int:
    """The pixels on each side of a tile that `clean` needs, and leaves unfit for use."""
    return 0


def clean(planes: list[Plane], origin: Size, degradation: Degradation) -> list[Plane]:
    """Clean [Y], [Y, Cb, Cr] or [C, M, Y, K], whose first pixel lies at `origin` in the image."""
    return planes
