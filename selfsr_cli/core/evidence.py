"""What is known about one plane of a tile, and back-projection, which makes an estimate agree with it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from selfsr_cli.config.schema import BackProjectionSettings
from selfsr_cli.core.blind.cleaning import Damage
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Grid, grid_of
from selfsr_cli.core.reduction import Reduction
from selfsr_cli.lazy import lazy


@dataclass(frozen=True)
class Evidence:
    low: Plane
    scale: float  # of the wanted plane to `low`
    degradation: Degradation
    damage: Damage | None = None  # what `low` was cleaned of
    is_bounded: bool = True  # by 0 and 255

    @lazy
    def _beyond_tolerance(self) -> Callable[[Plane], Plane]:
        return self.damage.tolerance(self.low) if self.damage else lambda residual: residual

    def back_project(self, estimate: Plane, grid: Grid, ratio: float, settings: BackProjectionSettings) -> Plane:
        """Correct `estimate`, on a `grid` that is `ratio` times as fine as `low`, so that it reduces to `low`.

        This is Bevilacqua's eq. 17 and, with an anchor, Wang's eq. 6.
        """
        reduction = Reduction.of(self.degradation, self.scale, grid, grid_of(self.low), ratio)
        spread = reduction.invert if settings.spread == "inverse" else reduction.descend
        result = estimate
        for _ in range(settings.iterations):
            corrected = spread(self._beyond_tolerance(self.low - reduction.reduce(result)))
            if settings.anchor:
                corrected += np.float32(settings.anchor) * (estimate - result)
            corrected += result
            result = np.clip(corrected, 0, 255, out=corrected) if self.is_bounded else corrected
        return result
