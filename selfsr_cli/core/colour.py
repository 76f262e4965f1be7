"""Pixels of any depth as float planes on 0..255, and back."""

from collections.abc import Callable
from typing import cast

import cv2
import numpy as np

from selfsr_cli.core.frame import Frame, Pixels, Plane, stored_as
from selfsr_cli.core.masks import filled, known_under

# JPEG's full-range matrix, with chroma centred on 0.
TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
LUMA = TO_YCBCR[0]


def noise_gain(planes: int) -> float:
    """The sigma in a tile's planes of unit noise in each channel: only RGB is mixed, which averages some away."""
    return float(np.linalg.norm(LUMA.astype(np.float32))) if planes == 3 else 1


class Colour:
    """Planes are [Y], [Y, Cb, Cr] or [C, M, Y, K], and then alpha if the frame has it. It must have no other bands."""

    def __init__(self, frame: Frame) -> None:
        self.frame, count, dtype = frame, frame.colours, frame.pixels.dtype
        self.is_bounded = dtype in (np.uint8, np.uint16) and not frame.is_measurement
        self._floor = np.array((frame.levels.black,) * count + (0,) * frame.alpha, np.float64)
        self._ceiling = np.array((frame.levels.white,) * count + (frame.opaque,) * frame.alpha, np.float64)
        self._range = self._ceiling - self._floor
        # Others are brought to 0..1 apart from this matrix: OpenCV takes one with tiny entries for a diagonal one.
        self._forward = np.diag(255 / (self._range if self.is_bounded else np.ones(len(self._range))))
        if count == 3:
            self._forward[:3, :3] = TO_YCBCR * self._forward[0, 0]
        self._backward = np.linalg.inv(self._forward)

    def split(self, pixels: Pixels, shows_hidden: bool = False) -> list[Plane]:
        """Masked values are filled from around them, and so is colour under clear alpha unless `shows_hidden`."""
        count = self.frame.colours
        with np.errstate(over="ignore"):  # of masked values
            values = (pixels if self.is_bounded else (pixels - self._floor) / self._range).astype(np.float32)
        if self.frame.levels.has_gaps:
            for index, masked in enumerate(np.moveaxis(self.frame.is_masked(pixels[..., :count]), 2, 0)):
                (values[..., index],) = filled([np.where(masked, 0, values[..., index])], (~masked).astype(np.float32))
        if self.frame.alpha and not self.is_bounded:
            values[..., -1] = np.nan_to_num(values[..., -1]).clip(0, 1)
        planes = cast(list[Plane], list(cv2.split(cv2.transform(values, self._forward))))
        if self.frame.alpha and not shows_hidden and planes[-1].min() < 255:
            planes[:count] = filled(planes[:count], known_under(planes[-1]))
        return planes

    def merge(self, planes: list[Plane], adjust: Callable[[Pixels], None] = lambda values: None) -> Pixels:
        """Unless they are bounded, `adjust` may change the values before they are rounded and saturated."""
        merged, dtype = cv2.transform(cv2.merge(planes), self._backward), self.frame.pixels.dtype
        if self.is_bounded and dtype == np.uint8 and len(planes) <= 4:  # OpenCV rounds and saturates in one pass
            flat = merged.reshape(len(merged), -1)
            return cv2.addWeighted(flat, 1, flat, 0, 0, dtype=cv2.CV_8U).reshape(*merged.shape[:2], -1)
        values = np.atleast_3d(merged)
        if self.is_bounded:
            return np.rint(values).clip(0, self._ceiling.astype(np.float32)).astype(dtype)
        if self.frame.alpha:
            values[..., -1].clip(0, 1, out=values[..., -1])
        adjust(exact := values * self._range + self._floor)
        return stored_as(exact, dtype)
