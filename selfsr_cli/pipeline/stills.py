"""Single frames held whole in memory, for `compare`, `evaluate` and the Python interface."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.settings import Settings
from selfsr_cli.core.upscaler import upscale_strips
from selfsr_cli.core.workers import Workers
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.metadata.exif import DESCRIPTION
from selfsr_cli.images.picture import Picture
from selfsr_cli.pipeline.upscaling import degradation_of, with_alpha_as_asked

Result = TypeVar("Result")


class FirstFrame(Picture):
    """The first frame or page of a picture, as a still."""

    def __init__(self, whole: Picture) -> None:
        self._whole, self.layouts = whole, whole.layouts[:1]

    def metadata(self, page: int = 0) -> Metadata:
        metadata = self._whole.metadata()
        if len(self._whole.layouts) == 1:
            return metadata
        stated = {code: tag for code, tag in metadata.calibration.items() if code != DESCRIPTION}  # of the whole stack
        return replace(metadata, calibration=stated)

    def frames(self) -> Iterator[Frame]:
        yield next(self._whole.frames())


def upscaled(
    frame: Frame, size: Size, settings: Settings, workers: Workers, degradation: Degradation | None = None
) -> tuple[Pixels, Degradation]:
    """The frame at `size`, and the degradation that was given or estimated. Call it from a pool thread."""
    degradation = degradation or degradation_of(frame, size, settings)
    result, top = np.empty((*size, frame.pixels.shape[2]), frame.pixels.dtype), 0
    for strip in upscale_strips(with_alpha_as_asked(frame, settings), size, settings, degradation, workers):
        result[top : top + len(strip)] = strip
        top += len(strip)
    return result, degradation


def on_pool(workers: Workers, work: Callable[[], Result]) -> Result:
    """Wait for `work` on a pool thread. Ctrl-C stops it at its next tile."""
    try:
        return workers.submit(work).result()
    except (KeyboardInterrupt, SystemExit):
        workers.stopping.set()
        raise
