"""The renderer of `upscale`. Importing this loads the kernels."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from selfsr_cli.batch.rendering import Rendering
from selfsr_cli.config.schema import Settings
from selfsr_cli.core.animation import upscale_animation
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.blind.estimate import estimates
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.upscaler import upscale_strips


def degradations(frames: Iterable[Frame], size: Size, settings: Settings) -> Iterator[tuple[Frame, Degradation]]:
    """Each of an animation's frames, with what is assumed in enlarging it to `size`."""
    frames = iter(frames)
    first = next(frames)
    if size == first.size or settings.method == "nearest":  # nothing would use an estimate
        return zip(chain([first], frames), repeat(Degradation()))
    return estimates(chain([first], frames), max(size) / max(first.size), settings.degradation)


def degradation_of(frame: Frame, size: Size, settings: Settings) -> Degradation:
    return next(degradations([frame], size, settings))[1]


def render(work: Rendering) -> Degradation:
    """Stream the upscaled frames into the file. Return the first degradation that was assumed."""
    frames, sizes, settings, workers, advance = work.frames, work.sizes, work.settings, work.workers, work.advance
    assumed: list[Degradation] = []

    def pages() -> Iterator[Iterator[Pixels]]:
        for frame, size in zip(frames, sizes, strict=True):
            assumed.append(degradation_of(frame, size, settings))
            yield upscale_strips(frame, size, settings, assumed[-1], workers, advance)

    def animation() -> Iterator[Iterator[Pixels]]:
        estimated = degradations(frames, sizes[0], settings)
        first = next(estimated)
        assumed.append(first[1])
        yield from upscale_animation(chain([first], estimated), sizes[0], settings, workers, advance)

    work.write(animation() if work.picture.animation else pages())
    return assumed[0]
