"""Remove noise and compression artefacts from a tile before it is enlarged."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from selfsr_cli.core.colour import noise_gain
from selfsr_cli.core.dct import ORDER, SIDE, Blocks, Floats
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.quantisation import Quantisation
from selfsr_cli.core.denoise.shrinkage import shrink
from selfsr_cli.core.frame import Plane, Size
from selfsr_cli.lazy import lazy

MARGIN = SIDE  # the pixels on each side of a tile that denoising needs, and leaves unfit for use

# What is taken for damage, in sigmas of the noise or in quantisation steps. Steps that were only estimated are
# smaller for the same damage than JPEG's, which grow with frequency.
_LUMA_SIGMAS, _CHROMA_SIGMAS = 2.2, 2.4
_JPEG_STEPS, _OTHER_STEPS, _CHROMA_STEPS = 0.28, 0.65, 0.2
# What back-projection then leaves alone.
_TOLERATED_SIGMAS, _TOLERATED_JPEG_STEPS, _TOLERATED_OTHER_STEPS = 0.33, 0.21, 0.42
_STANDING_OUT, _FIRMNESS = 6, 0.5  # tolerances above which a coefficient is real, and the share of its room that goes

# Fine detail is rarer than coarse, so a fine coefficient has to stand out more to be believed.
_BY_FREQUENCY = np.asarray(1 + 0.03 * (ORDER - 6), np.float32).reshape(SIDE, SIDE)
_NO_STEPS = np.zeros((SIDE, SIDE), np.float32)
_SPOT, _REGION = np.ones((4, 4), np.uint8), np.ones((15, 15), np.uint8)
_SIGMA_FOR_RANGE = 1.2  # above what white noise needs, because grain is smoother


@dataclass(frozen=True)
class Denoiser:
    """Removes noise and quantisation from one tile."""

    noise: Plane  # sigma in luma at each pixel
    quantisation: Quantisation | None
    origin: Size  # of the tile in the image, to find a codec's blocks

    @classmethod
    def of(cls, planes: list[Plane], origin: Size, degradation: Degradation, strength: float = 1) -> "Denoiser":
        """Of [Y], [Y, Cb, Cr] or [C, M, Y, K]."""
        noise, quantisation = np.zeros_like(planes[0]), degradation.quantisation
        if degradation.noise:
            room = np.maximum.reduce([_room_for_noise(plane) for plane in planes[: 1 if len(planes) == 3 else None]])
            noise = np.minimum(room, np.float32(degradation.noise * noise_gain(len(planes)))) * np.float32(strength)
        return cls(noise, quantisation and quantisation.times(strength), origin)

    def inside_margin(self) -> "Denoiser":
        top, left = self.origin
        return replace(self, noise=inside_margin(self.noise), origin=(top + MARGIN, left + MARGIN))

    def denoised(self, planes: list[Plane]) -> list[Plane]:
        if len(planes) != 3:
            return [self._denoised_luma(plane) for plane in planes]
        return [self._denoised_luma(planes[0]), *map(self._denoised_chroma, planes[1:])]

    def tolerance(self, denoised: Plane) -> Callable[[Plane], Plane]:
        """The map from back-projection's residual to the part of it that noise and quantisation cannot account for.

        Leaving the rest alone lets the patches overrule the input where it is unsure, which denoises it further.
        They tend to flatten hair and fur, so there is less room for weakening a coefficient that stands out.
        """
        blocks, steps = self._blocks, self._steps(_TOLERATED_JPEG_STEPS, _TOLERATED_OTHER_STEPS) + np.float32(1e-3)
        sigmas = _TOLERATED_SIGMAS * self.noise
        limits, typical = blocks.tiled(np.hypot(sigmas.max(), steps)), steps[:4, :4].mean()
        shares = np.sqrt((sigmas * sigmas + typical**2) / (sigmas.max() ** 2 + typical**2))  # of the limits, by place
        standing = np.clip(blocks.coefficients(denoised) / (_STANDING_OUT * limits), -1, 1)
        firmness = _FIRMNESS * standing * np.abs(standing)
        least, most = limits * np.maximum(-1 - firmness, -1), limits * np.minimum(1 - firmness, 1)

        def beyond(residual: Plane) -> Plane:
            tolerated = np.minimum(np.maximum(blocks.coefficients(residual / shares), least), most)
            return np.asarray(residual - shares * blocks.plane(tolerated))

        return beyond

    @lazy
    def _blocks(self) -> Blocks:
        (top, left), (height, width) = (self.quantisation and self.quantisation.origin) or (0, 0), self.noise.shape
        return Blocks((height, width), (self.origin[0] - top, self.origin[1] - left))

    def _steps(self, of_jpeg: float, of_others: float) -> Floats:
        if self.quantisation is None:
            return _NO_STEPS
        return self.quantisation.luma * np.float32(of_jpeg if self.quantisation.origin else of_others)

    def _denoised_luma(self, plane: Plane) -> Plane:
        sigmas, steps = _LUMA_SIGMAS * _BY_FREQUENCY, self._steps(_JPEG_STEPS, _OTHER_STEPS)
        shrunk = shrink(plane, self.noise, sigmas, steps)
        if not (self.quantisation and self.quantisation.origin):
            return shrunk
        # The truth lay within half a step of each of the file's own coefficients, and mostly much nearer.
        most = self._blocks.tiled(np.hypot(sigmas * self.noise.max(), steps))
        return plane + self._blocks.plane(np.clip(self._blocks.coefficients(shrunk - plane), -most, most))

    def _denoised_chroma(self, plane: Plane) -> Plane:
        sigmas, codec = _CHROMA_SIGMAS * _BY_FREQUENCY, self.quantisation
        steps = _CHROMA_STEPS * codec.chroma if codec else _NO_STEPS
        if codec is None or codec.subsampling == (1, 1):
            return shrink(plane, self.noise, sigmas, steps)
        # Work at the size at which the codec cut its blocks, and carry only the change back.
        (height, width), (down, across) = plane.shape, codec.subsampling
        small, noise = (_resized(each, width // across, height // down) for each in (plane, self.noise))
        return plane + _resized(shrink(small, noise, sigmas, steps) - small, width, height)


def is_due(degradation: Degradation, strength: float) -> bool:
    return bool(strength and (degradation.noise or degradation.quantisation))


def inside_margin(plane: Plane) -> Plane:
    return np.ascontiguousarray(plane[MARGIN:-MARGIN, MARGIN:-MARGIN])


def _resized(plane: Plane, width: int, height: int) -> Plane:
    return np.asarray(cv2.resize(plane, (width, height)), np.float32)


def _room_for_noise(plane: Plane) -> Plane:
    """The most noise that each pixel can hold. Noise leaves no spot of a region flat, while print has paper between."""
    ranges = cv2.convertScaleAbs(cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, _SPOT), alpha=2 * _SIGMA_FOR_RANGE)
    # As bytes, in halves of a level, the opening has a quarter of the memory to pass.
    return np.asarray(cv2.morphologyEx(ranges, cv2.MORPH_OPEN, _REGION) * np.float32(1 / 2))
