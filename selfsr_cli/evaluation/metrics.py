"""PSNR and SSIM as super-resolution papers report them."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from selfsr_cli.core.colour import LUMA
from selfsr_cli.core.frame import Frame
from selfsr_cli.core.levels import FINITE, is_masked

Luma = Literal["studio", "full", "rgb"]
Values = NDArray[np.float64]  # (height, width) or (height, width, channels), on 0..255

PEAK = 255
SSIM_SIGMA = 1.5
SSIM_WINDOW = 11
STRIP_ROWS = 256  # scores are summed over strips, so that a large image needs no float64 copies


class Score(NamedTuple):
    psnr: float  # infinite for equal images
    ssim: float  # NaN for images smaller than the window


def score(result: Frame, truth: Frame, luma: Luma = "studio", border: int = 0) -> Score:
    """Compare two frames of one size, leaving out `border` pixels on each side.

    SSIM is that of Wang, Bovik, Sheikh and Simoncelli (2004), with their Gaussian window and constants.
    """
    height, width = truth.size
    inside = np.s_[border : height - border, border : width - border]
    is_same_type = result.pixels.dtype == truth.pixels.dtype
    pair = (result, truth) if is_same_type else (_as_float(result), _as_float(truth))
    levels = truth.levels[:2] if is_same_type else (0, 1)
    errors, similarities = _Mean(), _Mean()
    for top in range(0, height - 2 * border, STRIP_ROWS):
        rows = np.s_[top : top + STRIP_ROWS + SSIM_WINDOW - 1]
        strips = (_scored(replace(frame, pixels=frame.pixels[inside][rows]), levels, luma) for frame in pair)
        one, other = np.broadcast_arrays(*strips)
        errors.add(np.square(one - other)[:STRIP_ROWS])
        similarities.add(_similarity(one, other))
    return Score(10 * math.log10(PEAK**2 / errors.value) if errors.value else math.inf, similarities.value)


def _as_float(frame: Frame) -> Frame:
    return replace(frame, pixels=frame.pixels / np.float32(frame.opaque))


def _scored(frame: Frame, levels: tuple[float, float], luma: Luma) -> Values:
    """The values that are compared. Alpha is laid over black, so that hidden colour does not count."""
    pixels, (black, white) = frame.pixels, levels
    colour = (pixels[..., : frame.colours].astype(np.float64) - black) * (PEAK / (white - black))
    if frame.pixels.dtype.kind == "f" or frame.no_data is not None:  # holes count as black in both
        colour[is_masked(pixels[..., : frame.colours], FINITE, frame.no_data)] = 0
    if frame.colours == 4:
        colour = (PEAK - colour[..., :3]) * (1 - colour[..., 3:] / PEAK)
    if frame.alpha:
        colour *= pixels[..., -1:] / frame.opaque
    if luma == "rgb":
        return colour
    grey: Values = colour[..., 0] if frame.colours == 1 else colour @ LUMA
    return 16 + grey * (219 / PEAK) if luma == "studio" else grey


def _similarity(one: Values, other: Values) -> Values:
    """SSIM at each place where the whole window fits."""
    reach = SSIM_WINDOW // 2

    def local_mean(values: Values) -> Values:
        blurred = cv2.GaussianBlur(np.ascontiguousarray(values), (SSIM_WINDOW, SSIM_WINDOW), SSIM_SIGMA)
        return np.asarray(blurred[reach:-reach, reach:-reach], np.float64)

    mean_one, mean_other = local_mean(one), local_mean(other)
    squares, product = mean_one**2 + mean_other**2, mean_one * mean_other
    variances = local_mean(one**2 + other**2) - squares
    covariance = local_mean(one * other) - product
    c1, c2 = (0.01 * PEAK) ** 2, (0.03 * PEAK) ** 2
    return (2 * product + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))


class _Mean:
    def __init__(self) -> None:
        self.total, self.count = 0.0, 0

    def add(self, values: Values) -> None:
        self.total += float(values.sum())
        self.count += values.size

    @property
    def value(self) -> float:
        return self.total / self.count if self.count else math.nan
