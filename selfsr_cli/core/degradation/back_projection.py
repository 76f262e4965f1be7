"""What is known about one plane of a tile, and back-projection, which makes an estimate agree with it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.operator import ForwardOperator
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Grid, grid_of
from selfsr_cli.core.settings import BackProjectionSettings


@dataclass(frozen=True)
class Observation:
    low: Plane
    scale: float  # of the wanted plane to `low`
    degradation: Degradation
    # From a residual to the part of it that noise and quantisation cannot account for.
    beyond_tolerance: Callable[[Plane], Plane] | None = None
    is_bounded: bool = True  # by 0 and 255

    def back_project(self, estimate: Plane, grid: Grid, ratio: float, settings: BackProjectionSettings) -> Plane:
        """Correct `estimate`, on a `grid` that is `ratio` times as fine as `low`, so that it reduces to `low`.

        This is Bevilacqua's eq. 17 and, with an anchor, Wang's eq. 6.
        """
        operator = ForwardOperator.of(self.degradation, self.scale, grid, grid_of(self.low), ratio)
        spread = operator.inverse if settings.spread == "inverse" else operator.gradient_step
        result = estimate
        for _ in range(settings.iterations):
            residual = self.low - operator.forward(result)
            corrected = spread(self.beyond_tolerance(residual) if self.beyond_tolerance else residual)
            if settings.anchor:
                corrected += np.float32(settings.anchor) * (estimate - result)
            corrected += result
            result = np.clip(corrected, 0, 255, out=corrected) if self.is_bounded else corrected
        return result
