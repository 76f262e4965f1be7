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

    def aliases(self, scale: float) -> bool:
        """Whether the kernel is no wider than an input pixel, and so lets strong aliases through."""
        return self.resample in ("point", "area") and self.blur < 0.3 * scale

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
