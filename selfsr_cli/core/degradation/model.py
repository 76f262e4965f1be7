"""The degradation that is assumed for one image."""

from dataclasses import dataclass
from math import log2

from selfsr_cli.core.degradation.psf import Psf
from selfsr_cli.core.degradation.quantisation import Quantisation
from selfsr_cli.core.settings import Resample

_LEAST_PENALTY = 0.003  # for rounding to 8 bits
_MOST_PENALTY = 0.1  # beyond it, denoising and back-projection's tolerance do better, and only where they are needed
_ERROR_POWER = 40  # of the method's prediction, in the sense of a Wiener filter's signal


@dataclass(frozen=True)
class Degradation:
    """The `degradation` settings with every `auto` decided. The default is clean bicubic."""

    blur: float = 0  # Gaussian sigma in output pixels
    resample: Resample = "bicubic"
    noise: float = 0
    quantisation: Quantisation | None = None
    hard_edges: bool = False
    trust: float = 1
    aliasing: float = 0
    sharpening: float = 0
    psf: Psf | None = None  # if there is one, `blur` is the part of it that the operator stands for

    @property
    def penalty(self) -> float:
        """The inverse's ratio of noise to signal, in octaves so that images share their filters."""
        step = self.quantisation.step if self.quantisation else 0
        penalty = min(_LEAST_PENALTY + (self.noise**2 / 2 + step**2 / 12) / _ERROR_POWER, _MOST_PENALTY)
        return _LEAST_PENALTY * 2.0 ** round(log2(penalty / _LEAST_PENALTY))

    def as_settings(self) -> dict[str, object]:
        """Values for the `degradation` section that pin this estimate."""
        return {
            **({"kernel": self.psf.file.path} if self.psf else {"blur": self.blur}),
            "resample": self.resample,
            "aliasing": self.aliasing,
            "sharpening": self.sharpening,
            "noise": self.noise,
            "compression": self.quantisation.step if self.quantisation else 0,
            "hard_edges": self.hard_edges,
            "trust": self.trust,
        }
