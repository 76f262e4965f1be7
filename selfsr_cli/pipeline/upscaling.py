"""The renderer of `upscale`. Importing this loads the compiled code."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, repeat

from selfsr_cli.core.animation import upscale_animation
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.estimate.estimator import estimates
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.grid import scale_between
from selfsr_cli.core.settings import DegradationSettings, Settings
from selfsr_cli.core.upscaler import upscale_strips
from selfsr_cli.pipeline.rendering import Rendering


def degradations(frames: Iterable[Frame], size: Size, settings: Settings) -> Iterator[tuple[Frame, Degradation]]:
    """Each of an animation's frames, with what is assumed in enlarging it to `size`."""
    frames = iter(frames)
    first = next(frames)
    if size == first.size or settings.method == "nearest":  # nothing would use an estimate
        return zip(chain([first], frames), repeat(Degradation()))
    stated = _as_measured(settings) if first.is_measurement else settings.degradation
    return estimates(chain([first], frames), scale_between(first.size, size), stated)


def _as_measured(settings: Settings) -> DegradationSettings:
    """Each value is taken as the true mean over its pixel, unless the user says otherwise."""
    plain: dict[str, object] = {"hard_edges": False}
    if not settings.asks_for("sharpen"):
        plain |= {"blur": 0, "resample": "point" if settings.degradation.kernel else "area"}
    if not settings.asks_for("denoise"):
        plain |= {"noise": 0, "compression": 0}
    return settings.degradation.with_autos(plain)


def with_alpha_as_asked(frame: Frame, settings: Settings) -> Frame:
    is_separate = frame.alpha and settings.alpha == "separate"
    return replace(frame, alpha=False, bands=frame.bands + 1) if is_separate else frame


def degradation_of(frame: Frame, size: Size, settings: Settings) -> Degradation:
    return next(degradations([with_alpha_as_asked(frame, settings)], size, settings))[1]


def render(work: Rendering) -> Degradation:
    """Stream the upscaled frames into the file. Return the first degradation that was assumed."""
    sizes, settings, workers, advance = work.sizes, work.settings, work.workers, work.advance
    frames = (with_alpha_as_asked(frame, settings) for frame in work.frames)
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
