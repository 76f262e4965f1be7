"""How coarsely a lossy codec rounded an image's coefficients."""

from dataclasses import dataclass, replace

import numpy as np

from selfsr_cli.core.dct import SIDE, Blocks, Floats
from selfsr_cli.core.frame import Compression, Plane, Size


@dataclass(frozen=True, eq=False)
class Quantisation:
    luma: Floats  # (8, 8) steps
    chroma: Floats
    subsampling: Size = (1, 1)
    origin: Size | None = None  # where a block starts, if the steps are exactly those of JPEG's blocks

    @property
    def step(self) -> float:
        """The typical step: the mean over the low frequencies, which hold most of what was coded."""
        return round(float(self.luma[:4, :4].mean()), 1)

    def with_step(self, step: float) -> "Quantisation":
        return self.times(step / self.step)

    def times(self, factor: float) -> "Quantisation":
        return replace(self, luma=self.luma * np.float32(factor), chroma=self.chroma * np.float32(factor))


def quantisation_of(compression: Compression | None) -> Quantisation:
    """A JPEG's own steps. Of other codecs only the shape is known: steps of 1, to be scaled by `with_step`."""
    if compression and compression.tables:
        luma, chroma = (np.maximum(compression.tables[i], 1).astype(np.float32) for i in (0, -1))
        return Quantisation(luma, chroma, compression.subsampling, compression.origin)
    ones = np.ones((SIDE, SIDE), np.float32)
    return Quantisation(ones, ones, (2, 2) if compression and compression.codec == "webp" else (1, 1))


def quantised(plane: Plane, steps: Floats) -> Plane:
    """With the coefficients of its blocks rounded to (8, 8) `steps`, as by JPEG."""
    blocks = Blocks((plane.shape[0], plane.shape[1]))
    return blocks.plane(np.round(blocks.coefficients(plane) / blocks.tiled(steps)) * blocks.tiled(steps))
