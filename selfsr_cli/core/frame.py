"""One still picture, as the core takes it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from selfsr_cli.core.levels import Levels, is_masked, levels_of
from selfsr_cli.lazy import lazy

Pixels = NDArray[Any]  # (height, width, channels) of any integer or float type
Plane = NDArray[np.float32]  # (height, width) in C order, on 0..255
Size = tuple[int, int]  # height, width


@dataclass(frozen=True)
class Compression:
    """What a file says about the lossy codec that its pixels went through, turned upright like the pixels."""

    codec: Literal["jpeg", "webp", "avif", "heic", "jxl"]
    tables: tuple[
        NDArray[Any], ...
    ] = ()  # JPEG: 8x8 quantisation steps of each stored component, [vertical, horizontal]
    subsampling: Size = (1, 1)  # JPEG: pixels for each chroma sample, down and across
    origin: Size = (0, 0)  # JPEG: a pixel at which a block of every component starts
    bits: float = 0  # the file's bits for each pixel of all its frames; 0 if unknown


@dataclass(frozen=True)
class Frame:
    """Upright pixels with 1 (grey), 3 (RGB) or 4 (CMYK) colour channels, then any other bands, then straight alpha."""

    pixels: Pixels
    alpha: bool = False
    compression: Compression | None = None
    bands: int = 0
    is_measurement: bool = False  # heights, counts and the like, whose values matter and not their look
    no_data: float | None = None

    @property
    def size(self) -> Size:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def colours(self) -> int:
        return int(self.pixels.shape[2]) - self.bands - self.alpha

    @lazy
    def levels(self) -> Levels:
        visible = self.pixels[..., -1] > 0 if self.alpha and (self.pixels.itemsize > 1 or self.is_measurement) else None
        return levels_of(self.pixels[..., : self.colours], visible, self.no_data, self.is_measurement)

    def is_masked(self, colour: Pixels) -> NDArray[np.bool_]:
        return is_masked(colour, self.levels, self.no_data)

    @property
    def opaque(self) -> float:
        """The value of alpha that hides nothing."""
        return full_scale(self.pixels.dtype)

    def parts(self) -> Iterator["Frame"]:
        """What is worked on apart: the colours, then each band. A measurement's colours are bands too."""
        first, count = 1 if self.is_measurement else self.colours, self.colours + self.bands
        if first == count:
            yield self
            return
        for start, stop in pairwise([0, *range(first, count + 1)]):
            pixels = self.pixels[..., [*range(start, stop), -1] if self.alpha else slice(start, stop)]
            yield replace(self, pixels=pixels, bands=0)

    def joined(self, results: Iterable[Pixels]) -> Pixels:
        """One array from a result for each of `parts`."""
        *others, last = results
        return np.dstack([*(each[..., :-1] if self.alpha else each for each in others), last]) if others else last


def full_scale(dtype: np.dtype[Any]) -> int:
    """The sample that stands for white, or for opaque."""
    return 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)


def stored_as(values: Pixels, dtype: DTypeLike) -> Pixels:
    """Rounded and saturated."""
    if np.dtype(dtype).kind == "f":
        largest = float(np.finfo(np.dtype(dtype).name).max)
        return np.asarray(np.clip(values, -largest, largest), dtype)
    limits = np.iinfo(np.dtype(dtype).name)
    most = limits.max if limits.bits < 64 else np.nextafter(float(limits.max), 0)  # as a float it rounds up
    return np.asarray(np.clip(np.rint(values), limits.min, most), dtype)
