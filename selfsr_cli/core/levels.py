"""The range of a frame's values, found so that no outlier or highlight sets it for all the rest."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Values = NDArray[Any]

_SAMPLES = 65_536
_FEWEST = 8  # distinct values that can be called a bulk
_GAP = 2  # an outlier lies this many times the range of the others beyond them
_WIDE = 8  # times the bulk's spread, beyond which an ordinary overshoot would drown the bulk
_NO_FENCES = np.float64(-np.inf), np.float64(np.inf)
_HEADROOM = 64  # times white, up to which highlights are within the precision of the float32 arithmetic


class Levels(NamedTuple):
    black: float = 0  # the core maps these two to 0 and 255
    white: float = 255
    least: float = -np.inf  # values beyond these two are outliers
    most: float = np.inf
    has_gaps: bool = False  # some value is an outlier, NaN or no-data
    bulk: tuple[float, float] | None = None  # its middle and spread, if ringing is to be held in proportion to them


FINITE = Levels(least=-1e300, most=1e300)  # with room for differences to be finite too


def levels_of(colour: Values, visible: Values | None, no_data: float | None, is_measurement: bool) -> Levels:
    """So 12 bits in 16, or float data in any unit, fill the core's range."""
    if colour.dtype == np.uint8 and not is_measurement:
        return Levels()
    values = (colour if visible is None else colour[visible]).reshape(-1)
    if no_data is not None or colour.dtype.kind == "f":
        values = values[~is_masked(values, FINITE, no_data)]
    if not values.size:
        return Levels(0, 1, 0, 1, has_gaps=True)
    sample = values[:: 6 * (values.size // (6 * _SAMPLES)) + 1].astype(np.float64)  # a step that meets every channel
    least, most = _fences(np.unique(sample)) if colour.itemsize > 1 else _NO_FENCES
    low, high = float(values.min()), float(values.max())
    if low < least or high > most:
        values, sample = (each[(each >= least) & (each <= most)] for each in (values, sample))
        low, high = float(values.min()), float(values.max())

    if colour.dtype == np.uint16 and not is_measurement:
        white = max(2 ** int(high).bit_length() - 1, 255)
        levels = Levels(0, white, 0, white)
    elif not is_measurement and low >= 0 and 0.25 <= high <= 1:
        levels = Levels(0, 1, 0, 1)
    else:
        levels = _unbounded(sample, low, high, is_measurement)
    is_whole = float(colour.min()) >= levels.least and float(colour.max()) <= levels.most
    return levels._replace(has_gaps=no_data is not None or not is_whole)


def is_masked(values: Values, levels: Levels, no_data: float | None) -> NDArray[np.bool_]:
    """NaN, infinity, no-data and outliers."""
    masked = ~((values >= np.float64(levels.least)) & (values <= np.float64(levels.most)))
    return np.asarray(masked if no_data is None else masked | (values == no_data))


def _fences(distinct: Values) -> tuple[np.float64, np.float64]:
    """Walk outwards from the bulk to the first wide gap. A filler such as -9999 counts once, however common it is."""
    if len(distinct) < _FEWEST:
        return _NO_FENCES
    tail = max(len(distinct) // 10, 1)

    def end(ascending: Values) -> np.float64:
        outer = ascending[-1 - tail :]
        gaps = np.flatnonzero(np.diff(outer) > _GAP * (outer[:-1] - ascending[tail]))
        return np.float64(outer[gaps[0] if gaps.size else -1])

    bottom, top = -end(-distinct[::-1]), end(distinct)
    return bottom - _GAP * (top - bottom), top + _GAP * (top - bottom)


def _unbounded(sample: Values, low: float, high: float, is_measurement: bool) -> Levels:
    dark, middle, bright, brightest = map(float, np.quantile(sample, [0.05, 0.5, 0.75, 0.98]))
    spread = bright - dark or high - low
    whole = Levels(low, high if high > low else low + max(abs(low), 1), low, high)
    if len(np.unique(sample)) < _FEWEST:  # labels or a mask, where any overshoot is wrong
        return whole._replace(bulk=(middle, 0))
    if is_measurement:
        return whole._replace(bulk=(middle, spread))
    if high - low <= _WIDE * spread:
        return whole
    # An HDR photo is exposed for its bulk, as a screen would show it, and its highlights lie above white.
    black = max(low, dark - 3 * spread)
    white = min(high, max(bright + 3 * spread, black + (brightest - black) / 16, 1 if low > -spread else low))
    room = _HEADROOM * (white - black)
    return Levels(black, white, max(low, black - room), min(high, white + room), bulk=(middle, spread))
