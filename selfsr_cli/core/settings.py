"""Every setting, as plain values with their range and meaning. `config` checks them, and configs/ has the presets'."""

from dataclasses import MISSING, dataclass, field, replace
from typing import Any, Literal, NamedTuple, get_args

Auto = Literal["auto"]
Resample = Literal["bicubic", "lanczos", "area", "point"]
Method = Literal["linear-mapping", "lrmr", "nearest"]

METHODS: tuple[Method, ...] = get_args(Method)
MAX_SCALE = 16
MOST_STEP = 255
ABOVE_ZERO = 5e-324


def setting(meaning: str, least: float | None = None, most: float | None = None, default: object = MISSING) -> Any:
    """A number's range includes both ends, but for a `least` of ABOVE_ZERO."""
    return field(default=default, metadata={"meaning": meaning, "least": least, "most": most})


class KernelFile(NamedTuple):
    path: str
    taps: tuple[tuple[float, ...], ...]  # they sum to 1


@dataclass(frozen=True)
class DegradationSettings:
    blur: float | Auto = setting("Sigma of the Gaussian blur, which came first", 0, 32, "auto")
    kernel: KernelFile | None = setting("A file with a measured blur kernel, in place of blur", default=None)
    blur_unit: Literal["output", "input"] = setting("Whose pixels blur and kernel are measured in", default="output")
    resample: Resample | Auto = setting("How the image was reduced", default="auto")
    aliasing: float | Auto = setting("The share of point sampling that is mixed into resample", 0, 1, "auto")
    sharpening: float | Auto = setting("An unsharp mask of sigma 1 that followed; below 0, a glow", -0.5, 2, "auto")
    noise: float | Auto = setting("Sigma of the noise, on a scale of 0 to 255", 0, 100, "auto")
    compression: float | Auto = setting("A lossy codec's typical step; 0 leaves artefacts alone", 0, MOST_STEP, "auto")
    hard_edges: bool | Auto = setting("Allow no overshoot, as for pixel art and 1-bit scans", default="auto")
    trust: float | Auto = setting("From 0, plain interpolation, to 1, all that the method adds", 0, 1, "auto")

    def with_autos(self, values: dict[str, Any]) -> "DegradationSettings":
        """With these values where it has auto."""
        return replace(self, **{key: value for key, value in values.items() if getattr(self, key) == "auto"})


@dataclass(frozen=True)
class PyramidSettings:
    step: float = setting("The scale from one level to the next; smaller is slower and more accurate", 1.05, 2)
    levels: int = setting("How many reductions of the input give the first examples", 1, 16)
    kind: Literal["double", "single"] = setting("Low-resolution patches are interpolated (double) or smaller (single)")
    interpolation: Literal["lanczos", "bicubic"] = setting("How a level is interpolated to the next")
    overshoot: int = setting("Steps past the scale, before reducing; 0 adjusts the step to land on it", 0, 2)


@dataclass(frozen=True)
class PatchSettings:
    size: int = setting("A patch's side in pixels", 3, 8)
    features: int = setting("DCT coefficients that describe a patch in the search; 15 and 31 are quickest", 3, 63)
    brightness: float = setting("How much a patch's mean counts in the search", 0, 10)
    flat: float = setting("Patches with a smaller standard deviation are only interpolated", 0, 50)
    thinning: float = setting("Beyond x2, the gaps between the patches in use grow with scale to this power", 0, 3)
    taper: float = setting("How much less a patch's edge counts than its middle, where patches overlap", 0, 0.9)
    boost: float = setting("A share that is added to the predicted detail, which averaging weakens", 0, 0.2)
    doubt: float = setting("A poorly matched patch counts less: 1 / (1 + doubt x its squared distance)", 0, 0.1)


@dataclass(frozen=True)
class DictionarySettings:
    spacing: int = setting("One patch in this many becomes an example", 1, 16)
    grows: bool = setting("Whether each step's result gives more examples")
    levels: int = setting(
        "How many steps' examples are kept; the pyramid counts as one, and goes level by level", 1, 80
    )
    leaf: int = setting("About how many examples each patch is compared with", 8, 4096)


@dataclass(frozen=True)
class PredictorSettings:
    spacing: int = setting("One patch in this many is predicted", 1, 16)
    neighbours: int = setting("How many examples a patch is predicted from: the papers' K", 1, 32)
    weights: Literal["ridge", "similarity"] = setting("Weigh the examples by regression, or by how alike they are")
    ridge: float = setting("How far the regression is held back: lambda in Bevilacqua's eq. 14", 0.01, 1e6)
    ridge_growth: float = setting("More ridge for each unit of an example's squared distance", 0, 100)
    decay: float = setting("The distance over which a similarity weight fades: h in non-local means", 0.1, 1e4)


@dataclass(frozen=True)
class LrmrSettings(PredictorSettings):
    sparsity: float = setting("Higher takes less of the examples for outliers: lambda in Wang's eq. 4", ABOVE_ZERO, 100)
    norm: Literal["l1", "l2,1"] = setting("How outliers are measured; l2,1 needs a sparsity of about 0.5")
    agreement: float = setting("Examples all within this distance of a patch are mixed without the solver", 0, 1000)
    iterations: int = setting("Rounds of the solver, by augmented Lagrange multipliers", 1, 40)
    penalty_growth: float = setting("How fast the solver tightens from round to round: its rho", 1.1, 5)


@dataclass(frozen=True)
class BackProjectionSettings:
    iterations: int = setting("Corrections after each step", 0, 100)
    spread: Literal["inverse", "adjoint"] = setting("How the error is enlarged; one inverse is worth many adjoints")
    anchor: float = setting("The pull back towards the prediction: lambda in Wang's eq. 6", 0, 0.5)


@dataclass(frozen=True)
class RefinementSettings:
    rounds: int = setting("Rounds of low-rank shrinkage and back-projection on the result", 0, 100)
    step_rounds: int = setting("Such rounds on each level before the result", 0, 10)
    size: int = setting("A patch's side up to x2; it grows a little beyond", 5, 8)
    stride: int = setting("Pixels from one group to the next", 1, 4)
    radius: int = setting("How far a group's members are sought, in pixels", 3, 31)
    members: int = setting("Patches in a group", 2, 32)
    regroup: int = setting("Rounds from one search to the next", 1, 100)
    first_threshold: float = setting("Singular values below this fade in the first round", 1, 1000)
    last_threshold: float = setting("Singular values below this fade in the last round", 1, 1000)
    momentum: float = setting("The share of each round's change that is repeated", 0, 0.9)
    anchor: float = setting("The pull towards the unrefined result, which keeps faint texture", 0, 1)


@dataclass(frozen=True)
class CorrectionSettings:
    lessons: int = setting("Training pairs to make from the image; under 8, there is no network", 0, 1000)
    pixels: int = setting("Input pixels needed for each pair, so that a small image gets fewer", 1, 10**7)
    steps: int = setting("Steps of training for each pair", 10, 2000)
    width: int = setting("Units in each of the network's two layers, rounded up to a multiple of 16", 16, 512)
    thorough: bool = setting("Whether to correct the result twice, and levels before it too")


@dataclass(frozen=True)
class Settings:
    method: Method = setting("How detail is predicted; nearest only repeats pixels")
    sharpen: float = setting("How much of the blur is undone: 0 none, 1 faithful, 2 bold", 0, 2)
    denoise: float = setting("How much of the noise and compression is removed; 0 keeps grain", 0, 2)
    edges: Literal["mirror", "wrap"] = setting("What lies beyond the border; wrap is for textures that tile")
    alpha: Literal["transparency", "separate"] = setting("What alpha is; separate is for games' packed textures")
    tile: int = setting("Input pixels across a region that learns by itself; fewer above x2.5", 16, 1024)
    chroma: float = setting("Chroma gets the method where its contrast is above this share of luma's", 0, 100)
    degradation: DegradationSettings = setting("How the input came from the image that you want; auto is estimated")
    pyramid: PyramidSettings = setting("The smaller and larger copies of the image")
    patches: PatchSettings = setting("How patches are described and put together")
    dictionary: DictionarySettings = setting("The examples that patches are matched with")
    linear_mapping: PredictorSettings = setting("The method of Bevilacqua et al.")
    lrmr: LrmrSettings = setting("Low-rank matrix recovery, the method of Wang et al.")
    back_projection: BackProjectionSettings = setting("Makes the result agree with the input")
    refinement: RefinementSettings = setting("Non-local low-rank regularisation of the result")
    correction: CorrectionSettings = setting("A small network that learns the method's errors on each image")
    insisted: frozenset[str] = frozenset()  # no setting: the keys that were given by options of their own

    @property
    def method_name(self) -> str:
        """Of the method's module in selfexample/, and of its section here."""
        return self.method.replace("-", "_")

    @property
    def predictor(self) -> PredictorSettings:
        return getattr(self, self.method_name, self.linear_mapping)

    def asks_for(self, key: Literal["sharpen", "denoise"]) -> bool:
        """Whether the user wants it done to measurements too. A 1 in a file may only be the default, written out."""
        value = getattr(self, key)
        return key in self.insisted if value == 1 else bool(value > (1 if key == "sharpen" else 0))
