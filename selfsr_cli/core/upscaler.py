"""A frame in, strips of the larger frame out."""

from collections.abc import Callable, Iterator

import cv2

from selfsr_cli.config.schema import Settings
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.workers import Workers


def upscale_strips(
    frame: Frame,
    size: Size,
    settings: Settings,
    degradation: Degradation,
    workers: Workers,
    advance: Callable[[int], None] = lambda pixels: None,
) -> Iterator[Pixels]:
    """Yield the frame at `size` as full-width strips from the top, in its own type and channels.

    `advance` is told of each tile's output pixels, from any thread. For now this only interpolates.
    """
    result = cv2.resize(frame.pixels, size[::-1], interpolation=cv2.INTER_LANCZOS4).reshape(*size, -1)
    for strip in workers.ordered(lambda top: result[top : top + 256], range(0, size[0], 256)):
        advance(strip.shape[0] * strip.shape[1])
        yield strip
