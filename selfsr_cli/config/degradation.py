"""Settings that say how the input came from the image that we want."""

from typing import Annotated, Literal

from pydantic import Field

from selfsr_cli.config.section import Section

Auto = Literal["auto"]
Resample = Literal["bicubic", "lanczos", "area", "point"]

MOST_NOISE = 100
MOST_STEP = 255


class DegradationSettings(Section):
    blur: Annotated[float, Field(ge=0, le=32)] | Auto = Field(
        default="auto", description="Gaussian sigma, applied first"
    )
    blur_unit: Literal["output", "input"] = Field(default="output", description="whose pixels `blur` is measured in")
    resample: Resample | Auto = Field(default="auto", description="how the image was reduced")
    aliasing: Annotated[float, Field(ge=0, le=1)] | Auto = Field(
        default="auto", description="the share of point sampling that is mixed into `resample`"
    )
    sharpening: Annotated[float, Field(ge=-0.5, le=2)] | Auto = Field(
        default="auto", description="amount of an unsharp mask of sigma 1 that followed; below 0, a lens's glow"
    )
    noise: Annotated[float, Field(ge=0, le=MOST_NOISE)] | Auto = Field(
        default="auto", description="sigma, on a scale of 0 to 255"
    )
    compression: Annotated[float, Field(ge=0, le=MOST_STEP)] | Auto = Field(
        default="auto", description="typical quantisation step of a lossy codec; 0 leaves its artefacts alone"
    )
    hard_edges: bool | Auto = Field(
        default="auto", description="pixel art, 1-bit scans and the like: allow no overshoot"
    )
    trust: Annotated[float, Field(ge=0, le=1)] | Auto = Field(
        default="auto", description="from 0, plain interpolation, to 1, all that the method adds; auto is 1"
    )
