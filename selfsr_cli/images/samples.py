"""From samples as files store them to the full-range, straight-alpha ones that the core takes."""

import numpy as np

from selfsr_cli.core.frame import Pixels, full_scale, stored_as


def stretched(samples: Pixels, most: int) -> Pixels:
    """From 0..`most` to all of uint8, or of uint16 if that is needed."""
    dtype = np.uint8 if most < 256 else np.uint16
    top = np.iinfo(dtype).max
    if most == top:
        return samples.astype(dtype, copy=False)
    table = stored_as(np.arange(most + 1) * (top / most), dtype)
    return np.asarray(table[np.minimum(samples.view(np.uint8) if samples.dtype == bool else samples, most)])


def full_range(samples: Pixels) -> Pixels:
    """From video's narrow range."""
    top = np.iinfo(samples.dtype).max
    unit = (top + 1) / 256
    return stored_as((samples - np.float32(16 * unit)) * np.float32(top / (219 * unit)), samples.dtype)


def straight(premultiplied: Pixels) -> Pixels:
    colour, alpha = premultiplied[..., :-1], premultiplied[..., -1:]
    share = np.where(alpha > 0, alpha / np.float32(full_scale(alpha.dtype)), 1)
    return np.dstack([stored_as(colour / share, alpha.dtype), alpha])
