"""The levels of a tile, and the low-resolution patches that stand for a level before it has its detail."""

import math
from collections.abc import Iterator

import numpy as np

from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.operator import ForwardOperator
from selfsr_cli.core.degradation.resample import resample
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Grid, grid_of, scaled
from selfsr_cli.core.selfexample.dictionary import Examples
from selfsr_cli.core.selfexample.patches import LowPatches, describe
from selfsr_cli.core.settings import PyramidSettings, Settings


def steps(scale: float, pyramid: PyramidSettings) -> tuple[int, float]:
    """How many steps lead to `scale` or beyond it, and the ratio of each."""
    exact = math.log(scale) / math.log(pyramid.step)
    if pyramid.overshoot:
        return math.ceil(exact - 1e-9) + pyramid.overshoot - 1, pyramid.step
    count = max(1, round(exact))
    return count, scale ** (1 / count)


def low_patches(plane: Plane, source: Grid, target: Grid, settings: Settings) -> tuple[Plane, LowPatches]:
    """`plane` interpolated to the next level, and the low-resolution patch for each of that level's patches."""
    size, pyramid = settings.patches.size, settings.pyramid
    interpolated = resample(plane, source, target, pyramid.interpolation)
    if pyramid.kind == "double":
        return interpolated, LowPatches(interpolated[None], size)

    # A smaller patch over exactly the same footprint. Each of its pixels has its own sub-pixel shift, and so a plane.
    side = max(2, round(size / pyramid.step))
    shifts = (np.arange(side) + 0.5) * size / side - 0.5
    rows, columns = ([axis._replace(start=axis.start + shift * axis.pitch) for shift in shifts] for axis in target)
    samples = [resample(plane, source, (row, column), pyramid.interpolation) for row in rows for column in columns]
    return interpolated, LowPatches(np.stack(samples), side)


def examples_below(
    plane: Plane, scale: float, step: float, degradation: Degradation, settings: Settings
) -> Iterator[Examples]:
    """The pairs between `plane` and its reductions (Bevilacqua's eq. 9, Wang's eq. 3), from the largest level down."""
    top = grid_of(plane)
    high, grid = plane, top
    for level in range(1, settings.pyramid.levels + 1):
        below = scaled(top, step**-level)
        reduced = ForwardOperator.of(degradation, scale, top, below, step**level).forward(plane)
        _, low = low_patches(reduced, below, grid, settings)
        yield Examples(describe(low, settings.patches, settings.dictionary.spacing, level), high)
        high, grid = reduced, below
        if min(high.shape) < settings.patches.size:
            return
