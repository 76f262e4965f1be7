"""Running the core on arrays."""

import numpy as np

from selfsr_cli.config.loading import load_settings
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.frame import Frame
from selfsr_cli.core.upscaler import upscale_strips
from selfsr_cli.core.workers import Workers

BICUBIC = Degradation()


def settings_of(preset="balanced", *overrides):
    return load_settings(preset, overrides).settings


def upscale(pixels, scale, preset="balanced", *overrides, alpha=False, degradation=BICUBIC, jobs=1):
    frame = Frame(np.ascontiguousarray(np.atleast_3d(pixels)), alpha)
    size = round(frame.size[0] * scale), round(frame.size[1] * scale)
    with Workers(jobs) as workers:
        strips = upscale_strips(frame, size, settings_of(preset, *overrides), degradation, workers)
        result = np.concatenate(workers.submit(list, strips).result())
    return result.reshape(*size, *pixels.shape[2:])


def psnr(result, truth, peak=255):
    return 10 * np.log10(peak**2 / max(np.mean((result.astype(float) - truth) ** 2), 1e-12))
