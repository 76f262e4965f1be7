"""How coarsely a lossy codec rounded an image's coefficients."""

from dataclasses import dataclass, replace

import numpy as np

from selfsr_cli.core.blind.dct import SIDE, Blocks, Floats
from selfsr_cli.core.blind.sample import Sample
from selfsr_cli.core.frame import Compression, Plane, Size

_CANDIDATES = np.geomspace(1, 64, 7, dtype=np.float32)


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


def step_from_size(sample: Sample, bits: float) -> float:
    """The step at which coding these pixels takes `bits` for each, or 0 if that is next to lossless.

    A coefficient c costs about log2(1 + (c / step)^2) bits. Metadata and alpha add bits, and so only lower the step.
    """
    if not bits or len(sample) == 0:
        return 0
    power = np.square(sample.coefficients[:, 1:])
    costs = np.array([np.log2(1 + power / step**2).mean() for step in _CANDIDATES])
    if costs[0] <= bits:
        return 0
    return round(float(np.exp(np.interp(-np.log(bits), -np.log(costs), np.log(_CANDIDATES)))), 1)
