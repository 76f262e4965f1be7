"""The renderer of `upscale`. Importing this loads the kernels."""

from collections.abc import Iterator
from itertools import chain

from selfsr_cli.batch.rendering import Rendering
from selfsr_cli.config.schema import Settings
from selfsr_cli.core.animation import upscale_animation
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.blind.estimate import estimate
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.upscaler import upscale_strips


def degradation_of(frame: Frame, size: Size, settings: Settings) -> Degradation:
    if size == frame.size or settings.method == "nearest":  # nothing would use an estimate
        return Degradation()
    return estimate(frame, max(size) / max(frame.size), settings.degradation)


def render(work: Rendering) -> Degradation:
    """Stream the upscaled frames into the file. Return the first degradation that was assumed."""
    frames, sizes, settings, workers, advance = work.frames, work.sizes, work.settings, work.workers, work.advance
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

    work.write(animation() if work.picture.animation else pages())
    return assumed[0]
