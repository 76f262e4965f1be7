"""Learning, once for an image and from it alone, which errors the method makes on it."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import product

import cv2
import numpy as np

from selfsr_cli.config.schema import Settings
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.cells import BLOCK, FEATURES
from selfsr_cli.core.correction import Corrector
from selfsr_cli.core.frame import Plane, Size
from selfsr_cli.core.lanes import Array, padded
from selfsr_cli.core.lessons import Lesson, Teacher
from selfsr_cli.core.network import BATCH, Network
from selfsr_cli.core.tiles import Span, spans
from selfsr_cli.core.workers import Workers

PlaneOf = Callable[[Span, Span], Plane]

_SIDE = 128  # input pixels across a region that lessons are drawn from
_MOST_REGIONS, _SEEN_FOR_A_DRAW = 12, 8
_NARROWEST = 16  # input pixels; a narrower image, mirrored to fill a lesson, is only stripes
_FEWEST_LESSONS = 8  # fewer do as much harm as good
_RATE = 0.03  # over the square root of the layers' width
_STEPS_AT_ONCE = 500  # few enough for Ctrl-C to be prompt


def learn_corrector(
    size: Size, plane_of: PlaneOf, scale: float, degradation: Degradation, settings: Settings, workers: Workers
) -> Corrector | None:
    """From an image of `size`, whose regions `plane_of` gives. None if it is too small or flat to learn from."""
    wanted = settings.correction
    count = min(wanted.lessons, math.prod(size) // wanted.pixels)
    if count < _FEWEST_LESSONS or min(size) < _NARROWEST:
        return None
    regions = _regions(size, plane_of, min(count // 4, _MOST_REGIONS))
    if not regions:
        return None
    teacher = Teacher(scale, degradation, settings)
    doubled = list(workers.ordered(teacher.doubled, (plane for plane, _ in regions)))
    sources = [plane for plane, (_, times) in zip(doubled, regions, strict=True) for _ in range(times)]

    def lesson(number: int) -> Lesson:
        return teacher.lesson(sources[number % len(sources)], np.random.default_rng(number))

    lessons = Lesson(*map(np.concatenate, zip(*workers.ordered(lesson, range(count)), strict=True)))
    return Corrector(_fitted(lessons, padded(wanted.width), count * wanted.steps, workers), wanted.thorough)


def _regions(size: Size, plane_of: PlaneOf, draws: int) -> list[tuple[Plane, int]]:
    """Regions drawn by their detail from a sample of the image, each with how often it was drawn."""
    everywhere = list(product(*(spans(side, side, _SIDE, 0) for side in size)))
    sample = np.random.default_rng(0).permutation(len(everywhere))[: _SEEN_FOR_A_DRAW * draws]
    planes = [plane_of(*everywhere[index]) for index in sample]
    details = np.array([cv2.norm(cv2.Laplacian(plane, -1), cv2.NORM_L1) for plane in planes])
    drawn = Counter(_spread(details, draws).tolist() if details.any() else [])
    return [(planes[index], times) for index, times in drawn.items()]


def _spread(weights: Array, count: int) -> Array:
    """`count` indices, each as often as its share of the `weights` says."""
    totals = np.cumsum(weights, dtype=np.float64)
    return np.asarray(np.searchsorted(totals, (np.arange(count) + 0.5) * (totals[-1] / count)))


def _fitted(lessons: Lesson, width: int, steps: int, workers: Workers) -> Network:
    random = np.random.default_rng(0)
    network = Network([FEATURES, width, width, BLOCK**2], random)
    urn = _spread(lessons.weights, 4 * len(lessons.weights))  # an even draw from it is a weighted draw of a cell
    rise, fall = np.arange(1, steps + 1) / 50, np.linspace(1, 0, steps)
    rates = (np.minimum(rise, fall) * _RATE / math.sqrt(width)).astype(np.float32)
    for first in range(0, steps, _STEPS_AT_ONCE):
        workers.check_stopping()
        some = rates[first : first + _STEPS_AT_ONCE]
        network.fit(lessons.features, lessons.errors, random.choice(urn, (len(some), BATCH)), some)
    return network
