"""Decoded frames in, an encoded file out. Importing this loads the kernels."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import BinaryIO

from selfsr_cli.config.schema import Settings
from selfsr_cli.core.animation import upscale_animation
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.blind.estimate import estimate
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.upscaler import upscale_strips
from selfsr_cli.core.workers import Workers
from selfsr_cli.images.formats import Encoding
from selfsr_cli.images.picture import Picture
from selfsr_cli.images.writing import write_picture


def degradation_of(frame: Frame, size: Size, settings: Settings) -> Degradation:
    if size == frame.size or settings.method == "nearest":  # nothing would use an estimate
        return Degradation()
    return estimate(frame, max(size) / max(frame.size), settings.degradation)


def render(
    file: BinaryIO,
    picture: Picture,
    frames: Iterator[Frame],
    sizes: list[Size],
    encoding: Encoding,
    record: str,
    settings: Settings,
    workers: Workers,
    advance: Callable[[int], None],
) -> Degradation:
    """Stream the upscaled frames into `file`, from a pool thread. Return the first degradation that was assumed."""
    assumed: list[Degradation] = []

    def assume(frame: Frame, size: Size) -> Degradation:
        assumed.append(degradation_of(frame, size, settings))
        return assumed[-1]

    def pages() -> Iterator[Iterator[Pixels]]:
        for frame, size in zip(frames, sizes, strict=True):
            yield upscale_strips(frame, size, settings, assume(frame, size), workers, advance)

    def animation() -> Iterator[Iterator[Pixels]]:
        first = next(frames)
        degradation = assume(first, sizes[0])
        yield from upscale_animation(chain([first], frames), sizes[0], settings, degradation, workers, advance)

    write_picture(file, picture, sizes, animation() if picture.animation else pages(), encoding, record)
    return assumed[0]
