"""The degradation that is assumed for one image."""

from dataclasses import dataclass

from selfsr_cli.config.degradation import Resample
from selfsr_cli.core.blind.quantisation import Quantisation


@dataclass(frozen=True)
class Degradation:
    """The `degradation` settings with every `auto` decided."""

    blur: float = 0  # Gaussian sigma in output pixels
    resample: Resample = "bicubic"
    noise: float = 0
    quantisation: Quantisation | None = None
    hard_edges: bool = False
    trust: float = 1  # from 0, plain interpolation, to 1, all that the method adds

    def as_settings(self) -> dict[str, object]:
        """Values for the `degradation` section that pin this estimate."""
        return {
            "blur": self.blur,
            "resample": self.resample,
            "noise": self.noise,
            "compression": self.quantisation.step if self.quantisation else 0,
            "hard_edges": self.hard_edges,
            "trust": self.trust,
        }
