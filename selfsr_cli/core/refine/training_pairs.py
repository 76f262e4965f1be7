"""Training pairs for the residual network: a warped piece of the image is reduced, and enlarged again."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from selfsr_cli.core.degradation.back_projection import Observation
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.operator import ForwardOperator
from selfsr_cli.core.degradation.quantisation import quantised
from selfsr_cli.core.degradation.resample import resample
from selfsr_cli.core.denoise.denoiser import MARGIN, Denoiser, inside_margin, is_due
from selfsr_cli.core.filters import blend, gaussian
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Axis, grid_of, resized, scaled
from selfsr_cli.core.refine.features import FAINT, describe_cells
from selfsr_cli.core.refine.refined import enlarge_and_refine
from selfsr_cli.core.refine.residual_network import ERROR_UNIT
from selfsr_cli.core.settings import Settings
from selfsr_cli.core.simd.lanes import Array

_LOW = Axis(64), Axis(64)  # a pair's input
_KEPT = 1536  # of a pair's cells
_ZOOMS = 0.4, 0.85  # of the doubled image; near 1, a pair's answer would be the method's own guess
_LARGEST_ERROR = 2  # in error units, so that outliers do not rule the fit
_HOPELESS = 1.3  # times the detail nearby: an error that only moiré gives
_gaussian = partial(gaussian, border=cv2.BORDER_REFLECT_101)


class TrainingPair(NamedTuple):
    """A row for each of some cells of the method's result."""

    features: Array
    errors: Array  # what its block lacks, in error units
    weights: Array


class PairMaker:
    """Makes pairs for an image that is to grow by `scale`. They double their input, or do less if the image will."""

    def __init__(self, scale: float, degradation: Degradation, settings: Settings) -> None:
        self.ratio, self.settings = min(scale, 2), _quick(settings)
        self.degradation = replace(degradation, blur=degradation.blur * self.ratio / scale)  # the same in input pixels

    def doubled(self, plane: Plane) -> Plane:
        """Material for pairs: unlike the input, it can be turned and reduced without aliases."""
        softness = replace(self.degradation, blur=self.degradation.blur * 2 / self.ratio)
        return enlarge_and_refine(Observation(plane, 2, softness), scaled(grid_of(plane), 2), self.settings)

    def pair(self, doubled: Plane, random: np.random.Generator) -> TrainingPair:
        high, double = scaled(_LOW, self.ratio), scaled(_LOW, 2)
        piece = _warped(doubled, round(high[0].count / random.uniform(*_ZOOMS)), random)
        truth = resample(piece, resized(_LOW, piece.shape), high, "bicubic")
        truth = blend(truth, _gaussian(truth, 0.7), random.uniform(-0.4, 0.4)).clip(0, 255)  # originals vary in focus
        operator = ForwardOperator.of(self.degradation, self.ratio, high, _LOW, self.ratio)
        low, denoiser = _damaged(operator.forward(truth), self.degradation, self.settings.denoise, random)
        guess = enlarge_and_refine(
            Observation(low, self.ratio, self.degradation, denoiser.tolerance(low) if denoiser else None),
            high,
            self.settings,
        )
        if high != double:
            guess, truth = (resample(plane, high, double, "lanczos") for plane in (guess, truth))
        return _residuals_of(guess, truth, random)


def _damaged(
    plane: Plane, degradation: Degradation, strength: float, random: np.random.Generator
) -> tuple[Plane, Denoiser | None]:
    """`plane` as noisy and as compressed as the image, then denoised like it; and its denoiser."""
    if not is_due(degradation, strength):
        return plane, None
    plane = plane + degradation.noise * random.standard_normal(plane.shape, np.float32)
    if codec := degradation.quantisation:
        degradation = replace(degradation, quantisation=replace(codec, origin=codec.origin and (0, 0)))
        plane = quantised(plane, codec.luma)
    planes = [np.pad(plane, MARGIN, "symmetric")]
    denoiser = Denoiser.of(planes, (-MARGIN, -MARGIN), degradation, strength)
    return inside_margin(denoiser.denoised(planes)[0]), denoiser.inside_margin()


def _quick(settings: Settings) -> Settings:
    """The same method with less effort. Its errors are of the same kinds, and many pairs beat few exact ones."""
    for section, key, bound, value in [
        ("pyramid", "step", max, 1.19),
        ("dictionary", "spacing", max, 2),
        ("dictionary", "levels", min, 2),
        ("linear_mapping", "spacing", max, 5),
        ("refinement", "rounds", min, 6),
        ("refinement", "step_rounds", min, 0),
        ("refinement", "radius", min, 6),
        ("refinement", "members", min, 8),
        ("refinement", "regroup", max, 6),
    ]:
        old = getattr(settings, section)
        settings = replace(settings, **{section: replace(old, **{key: bound(getattr(old, key), value)})})
    return settings


def _warped(plane: Plane, side: int, random: np.random.Generator) -> Plane:
    """A square from anywhere in `plane`, stretched up to twofold in some direction, and more often than not turned."""

    def turn(angle: float) -> Array:
        return np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])

    first, second = random.uniform(0, 2 * math.pi, 2)
    matrix = turn(first) @ np.diag([1, 2 ** -random.random()]) @ turn(second if random.random() < 0.6 else -first)
    halves = np.array(plane.shape[::-1]) / 2
    centre = halves + random.uniform(-1, 1, 2) * np.maximum(halves - 0.3 * side, 0)
    mapping, flags = np.c_[matrix, centre - matrix.sum(1) * side / 2], cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(plane, mapping, (side, side), None, flags, cv2.BORDER_REFLECT))


def _residuals_of(guess: Plane, truth: Plane, random: np.random.Generator) -> TrainingPair:
    """Stripes that a reduction has aliased are left out: learning to undo them would ruin the stripes that are real."""
    cells, error = describe_cells(guess), truth - guess
    detail = _gaussian(np.square(guess - _gaussian(guess, 1.5)), 2) + 4
    is_usable = (_gaussian(np.square(error), 2) < _HOPELESS**2 * detail)[::2, ::2].ravel()
    # Scaled to one contrast, all cells would count alike; but errors grow with contrast.
    weights = (np.sqrt(np.maximum(np.square(cells.gains) - FAINT**2, 0)) + 0.5) ** 1.4 * is_usable

    # Priority sampling: the kept cells' raised weights stand for the dropped ones without bias.
    priorities = weights / (1 - random.random(len(weights)))
    order = np.argpartition(-priorities, _KEPT)
    kept = np.sort(order[:_KEPT])
    errors = cells.take(error)[kept] / np.float32(ERROR_UNIT)
    errors *= _LARGEST_ERROR / np.maximum(np.sqrt(np.square(errors).mean(1, keepdims=True)), _LARGEST_ERROR)
    return TrainingPair(cells.features[kept], errors, np.maximum(weights[kept], priorities[order[_KEPT]]))
