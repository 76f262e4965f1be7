"""Every setting, with its range and meaning. The values are in configs/."""

from typing import Literal

from pydantic import Field

from selfsr_cli.config.degradation import DegradationSettings
from selfsr_cli.config.section import Section

Method = Literal["linear-mapping", "lrmr", "nearest"]


class Pyramid(Section):
    step: float = Field(ge=1.05, le=2, description="scale between levels")
    levels: int = Field(ge=1, le=16, description="levels below the input")


class Lrmr(Section):
    sparsity: float = Field(gt=0, le=100, description="lambda in Wang's eq. 4")


class Settings(Section):
    method: Method = Field(description="how detail is predicted; nearest only repeats pixels")
    edges: Literal["mirror", "wrap"] = Field(description="what lies beyond the border; wrap for textures that tile")
    degradation: DegradationSettings = DegradationSettings()
    pyramid: Pyramid
    lrmr: Lrmr
