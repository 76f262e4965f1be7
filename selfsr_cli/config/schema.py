"""Every setting, with its range and meaning. The values are in configs/."""

from typing import Literal

from pydantic import Field, PrivateAttr

from selfsr_cli.config.degradation import DegradationSettings
from selfsr_cli.config.section import Section

Method = Literal["linear-mapping", "lrmr", "nearest"]


class PyramidSettings(Section):
    step: float = Field(ge=1.05, le=2, description="scale between levels")
    levels: int = Field(ge=1, le=16, description="levels below the input")
    kind: Literal["double", "single"] = Field(description="low patches are interpolated (double) or smaller (single)")
    interpolation: Literal["lanczos", "bicubic"] = Field(description="from one level to the next")
    overshoot: int = Field(ge=0, le=2, description="steps past the scale, before reducing; 0 adjusts the step to land")


class PatchSettings(Section):
    size: int = Field(ge=3, le=8, description="side in pixels")
    features: int = Field(ge=3, le=63, description="DCT coefficients that describe a low patch; 15 and 31 fill vectors")
    brightness: float = Field(ge=0, le=10, description="weight of a patch's mean in the search")
    flat: float = Field(ge=0, le=50, description="patches with a smaller standard deviation are only interpolated")
    taper: float = Field(ge=0, le=0.9, description="how much less a patch's edge counts than its middle")
    boost: float = Field(ge=0, le=0.2, description="share added to the predicted detail, which averaging weakens")
    doubt: float = Field(ge=0, le=0.1, description="a patch counts 1 / (1 + doubt x its squared distance)")


class DictionarySettings(Section):
    spacing: int = Field(ge=1, le=16, description="one patch in this many becomes an example")
    grows: bool = Field(description="add each step's result")
    levels: int = Field(ge=1, le=80, description="how many of the largest levels it holds")
    leaf: int = Field(ge=8, le=4096, description="examples that each patch is compared with, roughly")


class PredictorSettings(Section):
    spacing: int = Field(ge=1, le=16, description="one patch in this many is predicted")
    neighbours: int = Field(ge=1, le=32, description="examples for each patch: the papers' K")
    weights: Literal["ridge", "similarity"] = Field(description="of the neighbours: regression, or non-local means")
    ridge: float = Field(ge=0.01, le=1e6, description="lambda in Bevilacqua's eq. 14")
    ridge_growth: float = Field(ge=0, le=100, description="more ridge for each unit of a neighbour's squared distance")
    decay: float = Field(ge=0.1, le=1e4, description="h of the non-local-means weights")


class LrmrSettings(PredictorSettings):
    sparsity: float = Field(gt=0, le=100, description="lambda in Wang's eq. 4")
    norm: Literal["l1", "l2,1"] = Field(description="of the sparse part; l2,1 needs a sparsity of about 0.5")
    iterations: int = Field(ge=1, le=40, description="of the augmented Lagrange multipliers")
    penalty_growth: float = Field(ge=1.1, le=5, description="their rho")


class BackProjectionSettings(Section):
    iterations: int = Field(ge=0, le=100, description="after each step")
    spread: Literal["inverse", "adjoint"] = Field(description="of the error; one inverse is worth many adjoints")
    anchor: float = Field(ge=0, le=0.5, description="pull towards the prediction: lambda in Wang's eq. 6")


class RefinementSettings(Section):
    rounds: int = Field(ge=0, le=100, description="of low-rank shrinkage and back-projection on the result")
    step_rounds: int = Field(ge=0, le=10, description="and on each level before it")
    size: int = Field(ge=5, le=8, description="side of a patch up to x2; it grows a little beyond")
    stride: int = Field(ge=1, le=4, description="pixels between groups")
    radius: int = Field(ge=3, le=31, description="of the search for a group, in pixels")
    members: int = Field(ge=2, le=32, description="patches in a group")
    regroup: int = Field(ge=1, le=100, description="rounds between searches")
    first_threshold: float = Field(ge=1, le=1000, description="singular values below this fade in the first round")
    last_threshold: float = Field(ge=1, le=1000, description="and below this in the last")
    momentum: float = Field(ge=0, le=0.9, description="share of each round's change that is repeated")
    anchor: float = Field(ge=0, le=1, description="pull towards the unrefined result, which keeps faint texture")


class CorrectionSettings(Section):
    lessons: int = Field(ge=0, le=1000, description="trial enlargements that show the method's errors; under 8, none")
    pixels: int = Field(ge=1, le=10**7, description="of the input for each lesson, so that a small image gets fewer")
    steps: int = Field(ge=10, le=2000, description="of fitting the errors, for each lesson")
    width: int = Field(ge=16, le=512, description="units in each of the fit's two layers, rounded up to 16")
    thorough: bool = Field(description="correct the result twice, and levels before it too")


class Settings(Section):
    method: Method = Field(description="how detail is predicted; nearest only repeats pixels")
    sharpen: float = Field(ge=0, le=2, description="how much of the blur is undone: 0 none, 1 faithful, 2 bold")
    denoise: float = Field(ge=0, le=2, description="how much of the noise and compression is removed; 0 keeps grain")
    edges: Literal["mirror", "wrap"] = Field(description="what lies beyond the border; wrap for textures that tile")
    alpha: Literal["transparency", "separate"] = Field(description="separate: only another channel, as games pack them")
    tile: int = Field(ge=16, le=1024, description="input pixels across a region that learns alone; fewer above x2.5")
    chroma: float = Field(ge=0, le=100, description="chroma gets the method where its contrast is this share of luma's")
    degradation: DegradationSettings = Field(default_factory=DegradationSettings)
    pyramid: PyramidSettings
    patches: PatchSettings
    dictionary: DictionarySettings
    linear_mapping: PredictorSettings
    lrmr: LrmrSettings
    back_projection: BackProjectionSettings
    refinement: RefinementSettings
    correction: CorrectionSettings

    _insisted: frozenset[str] = PrivateAttr(frozenset())  # keys that were given by their own options

    def asks_for(self, key: Literal["sharpen", "denoise"]) -> bool:
        """Whether the user wants it done to measurements too. A 1 in a file may only be the default, written out."""
        value = getattr(self, key)
        return key in self._insisted if value == 1 else bool(value > (1 if key == "sharpen" else 0))

    @property
    def predictor(self) -> PredictorSettings:
        return self.lrmr if self.method == "lrmr" else self.linear_mapping
