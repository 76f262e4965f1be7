"""How coarsely an image was compressed: by its tables, by its size, or by the pixels of a JPEG that was saved again."""

from functools import cache

import cv2
import numpy as np

from selfsr_cli.core.dct import ACROSS, BASIS, DOWN, ORDER, SIDE, Floats, transform
from selfsr_cli.core.degradation.quantisation import Quantisation, quantisation_of
from selfsr_cli.core.estimate.sample import Sample
from selfsr_cli.core.frame import Compression, Frame, Pixels
from selfsr_cli.core.settings import MOST_STEP

_LINES, _LINE = 64, 320  # how many lines, of what length, show where the grid starts
_LARGEST = 255  # of the steps, and of the coefficients that are counted
_STEPS = np.arange(2, _LARGEST + 1)
_ROUNDING = 0.45  # sigma that rounding to 8 bits adds to a coefficient
_CLIPPED, _STRAYS = 0.25, 0.03  # shares of coefficients that clipping has moved a little, and anywhere
_CONVINCING = 12  # log likelihood ratio at which a step counts as found
_LOW = (ORDER >= 1) & (ORDER <= 4)  # the coefficients that survive best
_CHROMA = 1.5  # encoders quantise colour about this much more coarsely
_CANDIDATES = np.geomspace(1, 64, 7, dtype=np.float32)
_LEAST_STEP = 1.5  # finer quantisation does no more harm than rounding to 8 bits


def quantisation_in(frame: Frame) -> Quantisation | None:
    """From what the file says, or else from the pixels of a JPEG that was saved again."""
    compression = frame.compression
    if compression is None or (compression.codec == "jpeg" and not compression.tables):
        compression = find_jpeg(Sample(frame))
    if compression is None:
        return None
    shape = quantisation_of(compression)
    step = shape.step if compression.tables else step_from_size(Sample(frame), compression.bits)
    return shape.with_step(min(step, MOST_STEP)) if step >= _LEAST_STEP else None


def step_from_size(sample: Sample, bits: float) -> float:
    """The step at which coding these pixels takes `bits` for each, or 0 if that is next to lossless.

    A coefficient c costs about log2(1 + (c / step)^2) bits. Metadata and alpha add bits, and so only lower the step.
    """
    if not bits or len(sample) == 0:
        return 0
    power = np.square(sample.coefficients[:, 1:])
    costs = np.array([np.log2(1 + power / step**2).mean() for step in _CANDIDATES])
    if costs[0] <= bits:
        return 0
    return round(float(np.exp(np.interp(-np.log(bits), -np.log(costs), np.log(_CANDIDATES)))), 1)


def find_jpeg(sample: Sample) -> Compression | None:
    """What the file would have said, if the brightness coefficients of some block grid lie on multiples of steps."""
    if len(sample) == 0:
        return None
    pixels = sample.frame.pixels
    cropped = _likely_start(pixels.swapaxes(0, 1), sample), _likely_start(pixels, sample)
    for origin in dict.fromkeys([(0, 0), cropped]):
        blocks = sample if sample.origin == origin else Sample(sample.frame, origin)
        if (luma := _table(blocks.coefficients)) is not None:
            # Steps that show in chroma on the same grid mean that it was not subsampled.
            for mix in blocks.mix[1:]:
                if (chroma := _table(transform(blocks.colours @ mix))) is not None:
                    return Compression("jpeg", (luma, chroma, chroma), (1, 1), origin)
            return Compression("jpeg", (luma, _CHROMA * luma, _CHROMA * luma), (2, 2), origin)
    return None


def _likely_start(pixels: Pixels, sample: Sample) -> int:
    """The column at which the blocks of a cropped JPEG start: runs of 8 from there clearly lack the finest detail."""
    left = max(0, pixels.shape[1] // 2 - _LINE // 2) // SIDE * SIDE
    lines = pixels[:: len(pixels) // _LINES + 1, left : left + _LINE]
    luma = sample.scaled(lines[..., : sample.frame.colours]) @ sample.mix[0]
    runs = luma.shape[1] // SIDE - 1
    if runs < 1:
        return 0
    detail = np.add(*(np.abs(cv2.filter2D(luma, -1, wave[None], anchor=(0, 0))) for wave in BASIS[-2:]))
    by_start = np.log(detail[:, : runs * SIDE] + 0.5).reshape(-1, SIDE).mean(axis=0)
    return int(by_start.argmin()) if by_start.min() < np.sort(by_start)[1] - 0.01 else 0


def _table(coefficients: Floats) -> Floats | None:
    # A drawing repeats its blocks, and a value that only repeats is no evidence of a step.
    coefficients = coefficients[np.unique(coefficients[:, 1] + np.pi * coefficients[:, SIDE], return_index=True)[1]]
    if np.count_nonzero(_steps(coefficients[:, _LOW])) < 5:
        return None
    steps = _steps(coefficients)
    steps[0] = steps[_LOW & (steps > 0)].min()
    # A frequency that was always rounded to zero shows no step. Steps grow with frequency, so borrow from below.
    below = (DOWN[:, None] >= DOWN) & (ACROSS[:, None] >= ACROSS)
    return np.where(steps > 0, steps, (below * steps).max(axis=1)).astype(np.float32).reshape(SIDE, SIDE)


def _steps(coefficients: Floats) -> Floats:
    """The step of each column, or 0 where none is convincing."""
    columns, bins = coefficients.shape[1], _LARGEST + 2
    values = np.minimum(np.abs(coefficients) + 0.5, bins - 1).astype(np.intp) + bins * np.arange(columns)
    counts = np.bincount(values.ravel(), minlength=columns * bins).reshape(columns, bins)
    evidence = counts[:, 2:-1].astype(np.float32) @ _log_ratios()  # every step explains values near zero
    return np.where(evidence.max(axis=1) > _CONVINCING, _STEPS[evidence.argmax(axis=1)], 0).astype(np.float32)


@cache
def _log_ratios() -> Floats:
    """[value, step]: how much likelier a rounded coefficient is with that step than with none."""
    values = _STEPS[:, None]
    multiple = np.rint(values / _STEPS)
    distance = np.abs(values - multiple * _STEPS)

    def bell(sigma: Floats) -> Floats:
        area = np.maximum(np.sqrt(2 * np.pi) * sigma, 1 + 2 * np.exp(-0.5 / sigma**2))
        return np.asarray(_STEPS * np.exp(-0.5 * np.square(np.minimum(distance / sigma, 8))) / area)

    exact, near = bell(np.array(_ROUNDING)), bell(np.maximum(_STEPS / 10, _ROUNDING))
    ratios = np.log(_STRAYS + _CLIPPED * near + (1 - _STRAYS - _CLIPPED) * exact)
    # Coefficients crowd towards zero with or without a step, so being near it proves nothing.
    return np.asarray(np.where(multiple == 0, np.minimum(ratios, 0), ratios), np.float32)
