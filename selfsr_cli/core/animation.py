"""The frames of an animation, upscaled so that what is still in the source is still in the result.

Each frame learns from its own patches, so a change anywhere would stir pixels everywhere. Instead a frame takes
new pixels only near those that changed, and the rest from an earlier result.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from math import gcd

import cv2
import numpy as np
from numpy.typing import NDArray

from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.settings import Settings
from selfsr_cli.core.upscaler import Learned, upscale_strips
from selfsr_cli.core.workers import Workers

Mask = NDArray[np.bool_]

_REACH = 3  # input pixels over which a change shows in the result
_CONTEXT = 32  # input pixels around the changes that are upscaled with them, for patches to learn from
_PIXELS_AHEAD = 8_000_000  # of results that wait for the encoder


def upscale_animation(
    frames: Iterable[tuple[Frame, Degradation]],
    size: Size,
    settings: Settings,
    workers: Workers,
    advance: Callable[[int], None] = lambda pixels: None,
) -> Iterator[Iterator[Pixels]]:
    """Yield the strips of each frame at `size`, like `upscale_strips`. All frames have one size and type."""
    wrap = settings.edges == "wrap"

    def with_still_parts() -> Iterator[tuple[Frame, Degradation, list[Mask]]]:
        # The previous frame comes last and so prevails. The first is there so that the loop closes without a jump.
        earlier: list[Frame] = []
        for frame, degradation in frames:
            yield frame, degradation, [~_near(_differs(frame, other), wrap) for other in earlier]
            earlier = [*earlier[:1], frame]

    def upscale_changes(item: tuple[Frame, Degradation, list[Mask]], learned: Learned) -> tuple[Pixels, list[Mask]]:
        frame, degradation, still_parts = item
        result, done = np.empty((*size, frame.pixels.shape[2]), frame.pixels.dtype), 0
        due = ~np.logical_or.reduce([np.zeros(frame.size, bool), *still_parts])
        if due.any():
            before, after = zip(*(_span(due, axis, size[axis], wrap) for axis in (0, 1)), strict=True)
            part, fresh = replace(frame, pixels=np.ascontiguousarray(frame.pixels[before])), result[after]
            strips = upscale_strips(part, fresh.shape[:2], settings, degradation, workers, advance, learned)
            np.concatenate(list(strips), out=fresh)
            done = fresh.shape[0] * fresh.shape[1]
        advance(size[0] * size[1] - done)
        return result, still_parts

    def changes() -> Iterator[tuple[Pixels, list[Mask]]]:
        items = with_still_parts()
        learned: Learned = {}
        # One at a time until a frame has trained the network, so that which frame does is not left to chance.
        while settings.correction.lessons and not learned and (item := next(items, None)):
            yield upscale_changes(item, learned)
        # A small frame has too few tiles for all threads, so later frames are made while this one is encoded.
        at_once = min(2 * workers.jobs - 1, 1 + _PIXELS_AHEAD // (size[0] * size[1]))
        yield from workers.ordered(lambda each: upscale_changes(each, dict(learned)), items, at_once - 2 * workers.jobs)

    results: list[Pixels] = []
    for result, still_parts in changes():
        for still, earlier_result in zip(still_parts, results, strict=True):
            cv2.copyTo(earlier_result, _enlarged(still, size), result)
        results = [*results[:1], result]
        yield iter([result])


def _differs(frame: Frame, other: Frame) -> Mask:
    differs = np.zeros(frame.size, bool)
    for channel in np.moveaxis(frame.pixels != other.pixels, 2, 0):
        differs |= channel
    if frame.alpha:  # colour that shows in neither
        differs &= (frame.pixels[..., -1] != 0) | (other.pixels[..., -1] != 0)
    return differs


def _near(mask: Mask, wrap: bool) -> Mask:
    padded = np.pad(mask, _REACH, "wrap" if wrap else "constant").view(np.uint8)
    grown = cv2.dilate(padded, np.ones((2 * _REACH + 1,) * 2, np.uint8))
    return np.asarray(grown[_REACH:-_REACH, _REACH:-_REACH], bool)


def _enlarged(mask: Mask, size: Size) -> Pixels:
    return cv2.resize(mask.view(np.uint8), size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _span(due: Mask, axis: int, length: int, wrap: bool) -> tuple[slice, slice]:
    """Along one axis, the input that covers what is due, and its output. Both end where their grids meet."""
    side = due.shape[axis]
    meetings = 1 if wrap else gcd(side, length)
    before, after = side // meetings, length // meetings
    places = np.flatnonzero(due.any(axis=1 - axis))
    first = max(int(places[0]) - _CONTEXT, 0) // before
    last = min(int(places[-1]) + _CONTEXT, side - 1) // before + 1
    return slice(first * before, last * before), slice(first * after, last * after)
