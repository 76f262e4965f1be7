"""EXIF's eight orientations, applied to sizes, pixels and JPEG's block grid."""

from dataclasses import replace

import numpy as np

from selfsr_cli.core.frame import Compression, Pixels, Size


def _steps(orientation: int) -> tuple[bool, bool, bool]:
    """Whether to swap the axes, then reverse the rows, then reverse the columns. Other values mean as stored."""
    return orientation in (5, 6, 7, 8), orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)


def swaps_axes(orientation: int) -> bool:
    return _steps(orientation)[0]


def upright_size(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if swaps_axes(orientation) else size


def upright_point(x: float, y: float, orientation: int) -> tuple[float, float]:
    """As shares of the width and height."""
    swap, rows, columns = _steps(orientation)
    x, y = (y, x) if swap else (x, y)
    return 1 - x if columns else x, 1 - y if rows else y


def upright_pixels(pixels: Pixels, orientation: int) -> Pixels:
    swap, rows, columns = _steps(orientation)
    swapped = pixels.swapaxes(0, 1) if swap else pixels
    return np.ascontiguousarray(swapped[:: -1 if rows else 1, :: -1 if columns else 1])


def upright_compression(stored: Compression, size: Size, orientation: int) -> Compression:
    """Where an axis is reversed, the partial block that ended it now starts it. `size` is upright."""
    if not stored.tables:
        return stored
    swap, rows, columns = _steps(orientation)
    down, across = upright_size(stored.subsampling, orientation)
    return replace(
        stored,
        tables=tuple(table.T.copy() if swap else table for table in stored.tables),
        subsampling=(down, across),
        origin=(size[0] % (8 * down) if rows else 0, size[1] % (8 * across) if columns else 0),
    )
