"""Unsharp masks: the one that a camera or a web site applied to the input, and the user's own on the result."""

import math
from functools import lru_cache

import cv2
import numpy as np

from selfsr_cli.core.degradation.inverse import Terms, filtered, separable
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.filters import blend, gaussian, local_range
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.simd.lanes import Array

_RADIUS = 1.0  # sigma of the input's mask, in its own pixels
_REACH = 6  # pixels, of that mask's inverse
_PIXEL_WIDTH = 0.27  # sigma of the softness that a pixel's own area gives any image


def mask_gain(frequency: Array, amount: float) -> Array:
    """The response of `masked` at a radial frequency, in cycles for each pixel."""
    return np.asarray(1 + amount * (1 - np.exp(-2 * np.square(np.pi * _RADIUS * frequency))))


def masked(plane: Plane, amount: float) -> Plane:
    """A negative amount spreads part of the light instead, as the glow of a lens does."""
    return blend(gaussian(plane, _RADIUS), plane, 1 + amount) if amount else plane


def unmasked(plane: Plane, amount: float) -> Plane:
    """The inverse of `masked`."""
    return filtered(plane, _inverse_mask(amount)) if amount else plane


def sharpened(result: Plane, degradation: Degradation, scale: float, amount: float) -> Plane:
    """At 0, `result` with the input's softness put back; at 1, as it is; at 2, with that much taken away again."""
    if amount == 1:
        return result
    blur = degradation.blur / scale
    pixel = max(blur, _PIXEL_WIDTH) if degradation.resample == "point" else math.hypot(blur, _PIXEL_WIDTH)
    sigma = max(scale * math.sqrt(pixel**2 - min(degradation.sharpening, 0) * _RADIUS**2), 0.5)
    changed = blend(gaussian(result, sigma), result, amount)
    if amount < 1:
        return changed
    # Edges get steeper, but what would pass the levels on their two sides is a halo.
    window = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * math.ceil(sigma) + 1,) * 2)
    least, most = local_range(result, window)
    return np.asarray(cv2.min(cv2.max(changed, least), most), np.float32)


@lru_cache(256)
def _inverse_mask(amount: float) -> Terms:
    frequencies = np.fft.rfftfreq(2 * _REACH + 1)
    evenly = np.ones(len(frequencies))
    return separable(1 / mask_gain(np.hypot.outer(frequencies, frequencies), amount), evenly, evenly)
