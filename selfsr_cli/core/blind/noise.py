"""The level of white noise in an image, told apart from fine texture."""

import numpy as np
from numpy.typing import NDArray

from selfsr_cli.core.blind.dct import BAND, Floats, transform
from selfsr_cli.core.blind.quantisation import Quantisation
from selfsr_cli.core.blind.sample import Sample

Indices = NDArray[np.intp]

_FEWEST_BLOCKS = 12
_QUIET_SHARE = 8  # one block in this many counts as quiet
_CLIPPED = 12  # blocks this near to black or white have lost part of their noise
_LEAST = 1  # below this, cleaning costs more detail than it gains
_GRAIN = [2, 5], [0.55, 1]  # weak noise may be grain that belongs to the picture: sigmas, and the share that counts

# Odd bands choose the blocks and even bands measure them, or blocks that are quiet by chance would read low.
_CHOOSING = (BAND % 2).astype(np.float32)
_COARSE = np.flatnonzero((BAND == 2) | (BAND == 4))
_COARSEST = np.flatnonzero((BAND == 1) | (BAND == 2))  # where a codec leaves some of the noise in colour
_FINE = [np.flatnonzero(band) for band in ((BAND % 2 == 0) & (BAND >= 10), BAND == 8, BAND == 6)]  # finest first
_OVER_MEDIAN = 2.65  # the mean power of noise is 2.2 times its median; the rest allows for chance

# The most that texture puts into fine coefficients, as a share of its power in coarse ones. Grey has no colour
# differences to confirm its noise, so it is given less benefit of the doubt.
_TEXTURE, _GREY_TEXTURE = 0.55, 0.25
_BESIDE_CLEAN_COLOUR = 0.3  # the share that counts of what only brightness holds, which may be sand, grass or stars


def noise_level(sample: Sample, quantisation: Quantisation | None) -> float:
    """Sigma in each channel, on 0..255, from the fine coefficients of the quietest blocks.

    What is there counts as noise as far as coarse coefficients hold no more, or as far as the colour differences
    hold it too. Texture does neither: it grows towards low frequencies, and is nearly all in brightness.
    """
    quiet = _quiet_blocks(sample)
    if len(quiet) == 0:
        return 0
    gains = np.square(sample.mix).sum(axis=1)
    power = sample.power[quiet]
    for fine in _FINE:
        variance = _typical(power[:, fine])
        # A codec has rounded away all noise that was well below its step.
        if quantisation is None or variance > np.square(quantisation.luma.flat[fine] / 2.5).mean():
            break
    else:
        return 0
    variance = _in_most_coefficients(power, variance, quantisation)
    colours = sample.colours[quiet]
    differences = [np.square(transform(colours @ mix)) / gain for mix, gain in zip(sample.mix, gains, strict=True)][1:]
    in_colour = min((_typical(each[:, fine]) for each in differences), default=0)
    is_grey = all(_typical(each[:, _COARSE]) < 0.01 for each in differences)
    texture = _GREY_TEXTURE if is_grey and quantisation is None else _TEXTURE
    white = (variance - texture * _typical(power[:, _COARSE])) / (1 - texture)
    if not is_grey:
        left_in_colour = min(_typical(each[:, _COARSEST]) for each in differences) if quantisation else 0
        white = min(white, max(_BESIDE_CLEAN_COLOUR * white, 2 * left_in_colour))
    sigma = float(np.sqrt(min(variance / gains[0], max(white / gains[0], in_colour))))
    sigma *= float(np.interp(sigma, *_GRAIN))
    return round(sigma, 1) if sigma >= _LEAST else 0


def _quiet_blocks(sample: Sample) -> Indices:
    level = sample.coefficients[:, 0] / 8
    usable = np.flatnonzero((level > _CLIPPED) & (level < 255 - _CLIPPED))
    if len(usable) < _FEWEST_BLOCKS:
        return usable[:0]
    count = max(_FEWEST_BLOCKS, len(usable) // _QUIET_SHARE)
    return usable[np.argpartition((sample.power @ _CHOOSING)[usable], count - 1)[:count]]


def _typical(power: Floats) -> float:
    """The mean without the strongest tenth of the blocks, which an edge may have strayed into, scaled back up."""
    means = np.sort(power.mean(axis=1))
    return float(means[: len(means) - len(means) // 10].mean() * 1.1)


def _in_most_coefficients(power: Floats, variance: float, quantisation: Quantisation | None) -> float:
    """The part of `variance` that is spread like noise. A weave is in a few coefficients, so the median misses it."""
    squared_steps = np.square(quantisation.luma.ravel()) if quantisation else np.zeros(len(BAND))
    spared = (BAND >= 3) & (squared_steps <= 2 * variance)  # a codec would have left most of such noise there
    if not spared.any():
        return variance
    ranked = np.sort(power[:, spared], axis=None)  # NumPy's own median would import its masked arrays
    return min(variance, float(_OVER_MEDIAN * ranked[len(ranked) // 2] + squared_steps[spared].mean() / 12))
