"""How each plane of a denoised tile is enlarged: by the method, or with luma as its guide."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from selfsr_cli.core.chroma import Guide
from selfsr_cli.core.degradation.back_projection import Observation
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.operator import ForwardOperator
from selfsr_cli.core.degradation.sharpening import sharpened, unmasked
from selfsr_cli.core.denoise.denoiser import Denoiser
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Grid, grid_of
from selfsr_cli.core.refine.refined import enlarge_and_refine
from selfsr_cli.core.refine.residual_network import ResidualNetwork
from selfsr_cli.core.ringing import within_flat_levels
from selfsr_cli.core.settings import Settings

_MOST_ALPHA_BLUR = 0.2  # input pixels: a picture is cut out after the lens has blurred it


@dataclass(frozen=True)
class PlaneEnlarger:
    """For the tiles of one frame."""

    scale: float
    degradation: Degradation
    settings: Settings
    is_bounded: bool
    is_measurement: bool
    network: ResidualNetwork | None

    def colours(self, planes: list[Plane], denoiser: Denoiser | None, target: Grid) -> list[Plane]:
        """[Y], [Y, Cb, Cr] or [C, M, Y, K]. Chroma gets the method where luma has too little contrast to guide it."""
        if len(planes) != 3:
            return [self._colour(plane, denoiser, target) for plane in planes]
        luma, codec = planes[0], self.degradation.quantisation
        larger, guide = [self._colour(luma, denoiser, target)], None
        most_guided = self.settings.chroma * _contrast(luma)
        operator = ForwardOperator.of(self.degradation, self.scale, target, grid_of(luma), self.scale)
        for chroma in planes[1:]:
            if self.degradation.hard_edges or not 0 < _contrast(chroma) <= most_guided:
                larger.append(self._colour(chroma, denoiser, target, is_chroma=True))
                continue
            guide = guide or Guide(luma, larger[0], operator, codec.subsampling if codec else (1, 1))
            larger.append(guide.enlarge(chroma))
        return larger

    def alpha(self, plane: Plane, target: Grid) -> Plane:
        if _is_flat(plane):
            return _flat(plane, target)
        blur = min(self.degradation.blur, _MOST_ALPHA_BLUR * self.scale)
        degradation = replace(self.degradation, blur=blur, noise=0, quantisation=None)
        return enlarge_and_refine(
            Observation(plane, self.scale, degradation, None, self.is_bounded), target, self.settings
        )

    def _colour(self, plane: Plane, denoiser: Denoiser | None, target: Grid, is_chroma: bool = False) -> Plane:
        if _is_flat(plane):
            return _flat(plane, target)
        low = unmasked(plane, self.degradation.sharpening)
        observation = Observation(
            low,
            self.scale,
            self.degradation,
            denoiser.tolerance(low) if denoiser else None,
            self.is_bounded and not is_chroma,
        )
        result = enlarge_and_refine(observation, target, self.settings, None if is_chroma else self.network)
        if not self.is_measurement:  # whose local mean this would change
            result = within_flat_levels(result, plane)
        return sharpened(result, self.degradation, self.scale, self.settings.sharpen)


def _is_flat(plane: Plane) -> bool:
    return bool(plane.min() == plane.max())


def _flat(plane: Plane, target: Grid) -> Plane:
    return np.full((target[0].count, target[1].count), plane[0, 0])


def _contrast(plane: Plane) -> float:
    return float(cv2.norm(plane[1:, 1:], plane[:-1, :-1]) + cv2.norm(plane[1:, :-1], plane[:-1, 1:]))
