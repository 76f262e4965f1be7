"""What is known about one plane of a tile, and back-projection, which makes an estimate agree with it."""

from dataclasses import dataclass

import numpy as np

from selfsr_cli.config.schema import BackProjectionSettings
from selfsr_cli.core.blind.cleaning import beyond_tolerance
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.blind.detail import Detail, detail_of
from selfsr_cli.core.frame import Plane, Size
from selfsr_cli.core.grid import Grid, grid_of
from selfsr_cli.core.reduction import Reduction
from selfsr_cli.lazy import lazy


@dataclass(frozen=True)
class Evidence:
    low: Plane
    scale: float  # of the wanted plane to `low`
    degradation: Degradation
    origin: Size = (0, 0)  # of `low` in the image, to find a codec's blocks
    is_bounded: bool = True  # by 0 and 255

    @lazy
    def detail(self) -> Detail:
        return detail_of(self.low)

    def back_project(self, estimate: Plane, grid: Grid, ratio: float, settings: BackProjectionSettings) -> Plane:
        """Correct `estimate`, on a `grid` that is `ratio` times as fine as `low`, so that it reduces to `low`.

        This is Bevilacqua's eq. 17 and, with an anchor, Wang's eq. 6.
        """
        reduction = Reduction.of(self.degradation, self.scale, grid, grid_of(self.low), ratio)
        spread = reduction.invert if settings.spread == "inverse" else reduction.descend
        result = estimate
        for _ in range(settings.iterations):
            corrected = spread(beyond_tolerance(self.low - reduction.reduce(result), self.origin, self.degradation))
            if settings.anchor:
                corrected += np.float32(settings.anchor) * (estimate - result)
            corrected += result
            result = np.clip(corrected, 0, 255, out=corrected) if self.is_bounded else corrected
        return result
