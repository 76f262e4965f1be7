"""The residual network of `best`: it takes from an estimate the errors that the method made on the training pairs."""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsr_cli.core.degradation.back_projection import Observation
from selfsr_cli.core.degradation.resample import resample
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Grid, grid_of, resized
from selfsr_cli.core.refine.features import describe_cells
from selfsr_cli.core.refine.perceptron import Perceptron

ERROR_UNIT = 0.2  # of a cell's contrast, so that the network's outputs are near 1

_FINEST = 4  # times the input; finer levels hold nothing that the training pairs speak of


@dataclass(frozen=True)
class ResidualNetwork:
    perceptron: Perceptron  # from a cell's features to the errors of its block
    is_thorough: bool

    def passes(self, ratio: float, step: float, final: bool) -> list[tuple[float, float]]:
        """For a level `ratio` times the input: the ratios at which to correct it, each with the share to apply.

        Training pairs double their input, so levels up to that gain most, and later steps build on it.
        """
        if not self.is_thorough:
            return [(2, 1.2)] if final else []  # a brief fit falls short of the errors
        if final:
            return [(2, 0.7), (min(max(ratio, 2), _FINEST), 0.7)]
        return [(2, share) for near, share in [(1.4, 0.7), (2, 1)] if 1 / step <= (ratio / near) ** 2 < step]

    def apply(self, estimate: Plane, grid: Grid, observation: Observation, ratio: float, share: float) -> Plane:
        """Correct `estimate`, which lies on `grid`, by the errors that it seems to have at `ratio` times the input."""
        rows, columns = (2 * round(side * ratio / 2) for side in observation.low.shape)
        view = resized(grid_of(observation.low), (rows, columns))
        plane = estimate if view == grid else resample(estimate, grid, view, "lanczos")
        cells = describe_cells(plane)
        change = cells.paint(self.perceptron(cells.features), plane)
        change = change if view == grid else resample(change, view, grid, "lanczos")
        return np.asarray(cv2.scaleAdd(change, share * ERROR_UNIT, estimate), np.float32)
