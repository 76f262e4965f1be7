"""Low-resolution images, made by the operator that upscaling inverts."""

import math
from typing import Literal

import numpy as np

from selfsr_cli.core.colour import Colour
from selfsr_cli.core.degradation.kernels import Kernel
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.operator import ForwardOperator
from selfsr_cli.core.degradation.quantisation import quantised
from selfsr_cli.core.degradation.sharpening import masked
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.grid import Axis, grid_of, resized, scale_between
from selfsr_cli.core.masks import restore_masked
from selfsr_cli.core.tiles import cut


def degrade(
    frame: Frame, size: Size, degradation: Degradation, edges: Literal["mirror", "wrap"] = "mirror", seed: int = 0
) -> Pixels:
    """Blur, resample to `size`, sharpen, add seeded Gaussian noise, quantise, and round to the frame's depth."""
    parts = enumerate(frame.parts(), seed)
    return frame.joined(_degraded(part, size, degradation, edges, own_seed) for own_seed, part in parts)


def _degraded(frame: Frame, size: Size, degradation: Degradation, edges: str, seed: int) -> Pixels:
    (height, width), colour = frame.size, Colour(frame)
    scale, psf = scale_between(size, frame.size), degradation.psf
    reach = math.ceil(4 * degradation.blur + (3 + (psf.reach if psf else 0)) * scale) * (edges == "wrap")
    pixels = cut(frame.pixels, range(-reach, height + reach), range(-reach, width + reach), edges == "wrap")
    high = Axis(height + 2 * reach, 1, -reach), Axis(width + 2 * reach, 1, -reach)
    kernel = Kernel(degradation.resample, 0 if psf else degradation.blur, degradation.aliasing)
    operator = ForwardOperator(high, resized(grid_of(frame.pixels), size), kernel)
    planes = [operator.forward(psf.convolved(plane, scale) if psf else plane) for plane in colour.split(pixels)]
    planes[: frame.colours] = (masked(plane, degradation.sharpening) for plane in planes[: frame.colours])
    if degradation.noise:
        noise = np.random.default_rng(seed).normal(0, degradation.noise, (*size, frame.colours)).astype(np.float32)
        as_bytes = Colour(Frame(np.zeros((1, 1, frame.colours), np.uint8)))  # noise is stated on 0..255
        for plane, part in zip(planes, as_bytes.split(noise), strict=False):
            plane += part
    if codec := degradation.quantisation:
        for index in range(frame.colours):
            planes[index] = quantised(planes[index], codec.chroma if frame.colours == 3 and index else codec.luma)
    result = colour.merge(planes)
    restore_masked(result, frame.pixels, operator.low, frame)
    return result
