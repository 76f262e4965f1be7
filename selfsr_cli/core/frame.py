"""One still picture, as the core takes it."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from selfsr_cli.lazy import lazy

Pixels = NDArray[Any]  # (height, width, channels) of uint8, uint16 or float32
Plane = NDArray[np.float32]  # (height, width) in C order, on 0..255
Size = tuple[int, int]  # height, width


@dataclass(frozen=True)
class Compression:
    """What a file says about the lossy codec that its pixels went through, turned upright like the pixels."""

    codec: Literal["jpeg", "webp", "avif", "heic"]
    tables: tuple[
        NDArray[Any], ...
    ] = ()  # JPEG: 8x8 quantisation steps of each stored component, [vertical, horizontal]
    subsampling: Size = (1, 1)  # JPEG: pixels for each chroma sample, down and across
    origin: Size = (0, 0)  # JPEG: a pixel at which a block of every component starts
    bits: float = 0  # the file's bits for each pixel of all its frames; 0 if unknown


@dataclass(frozen=True)
class Frame:
    """Upright pixels with 1 (grey), 3 (RGB) or 4 (CMYK) colour channels, then straight alpha if there is any."""

    pixels: Pixels
    alpha: bool = False
    compression: Compression | None = None

    @property
    def size(self) -> Size:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def colours(self) -> int:
        return int(self.pixels.shape[2]) - self.alpha

    @lazy
    def levels(self) -> tuple[float, float]:
        """The colour values that the core maps to 0 and 255, so that 12 bits in 16 or float data fill its range."""
        colour = self.pixels[..., : self.colours]
        if colour.dtype == np.uint8:
            return 0, 255
        visible = self.pixels[..., -1:] > 0 if self.alpha else True
        if colour.dtype == np.uint16:
            return 0, max(2 ** int(colour.max(initial=0, where=visible)).bit_length() - 1, 255)
        low, high = float(colour.min(initial=np.inf, where=visible)), float(colour.max(initial=-np.inf, where=visible))
        if low > high:
            return 0, 1
        is_unit_range = low >= 0 and 0.25 <= high <= 1
        return (0, 1) if is_unit_range else (low, high if high > low else low + max(abs(low), 1))

    @property
    def opaque(self) -> float:
        """The value of alpha that hides nothing."""
        return 1 if self.pixels.dtype.kind == "f" else int(np.iinfo(self.pixels.dtype).max)
