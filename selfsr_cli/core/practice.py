"""Learning, once for an image and from it alone, which errors the method makes on it."""

import math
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

_SIDE = 128  # input pixels across a region that lessons are drawn from
_REGIONS_SEEN, _REGIONS_USED = 64, 12
_FEWEST_LESSONS = 8  # fewer do as much harm as good
_RATE = 0.03  # over the square root of the layers' width
_STEPS_AT_ONCE = 500  # few enough for Ctrl-C to be prompt


def sources_of(size: Size, plane_of: Callable[[Span, Span], Plane]) -> list[Plane]:
    """Regions of an image of `size`: all of a small one, a sample of a large one."""
    regions = list(product(*(spans(side, side, _SIDE, 0) for side in size)))
    return [plane_of(*regions[index]) for index in np.random.default_rng(0).permutation(len(regions))[:_REGIONS_SEEN]]


def learn_corrector(
    sources: list[Plane], scale: float, degradation: Degradation, settings: Settings, workers: Workers
) -> Corrector | None:
    """None if the `sources` are too small or flat to learn from."""
    wanted = settings.correction
    count = min(wanted.lessons, sum(source.size for source in sources) // wanted.pixels)
    details = np.array([cv2.norm(cv2.Laplacian(source, -1), cv2.NORM_L1) for source in sources])
    if count < _FEWEST_LESSONS or not details.any():
        return None
    teacher = Teacher(scale, degradation, settings)
    chosen = _spread(details, min(_REGIONS_USED, math.ceil(count / 4))).tolist()
    used = sorted(set(chosen))
    doubled = dict(zip(used, workers.ordered(teacher.doubled, (sources[index] for index in used)), strict=True))

    def lesson(number: int) -> Lesson:
        return teacher.lesson(doubled[chosen[number % len(chosen)]], np.random.default_rng(number))

    lessons = Lesson(*map(np.concatenate, zip(*workers.ordered(lesson, range(count)), strict=True)))
    return Corrector(_fitted(lessons, padded(wanted.width), count * wanted.steps, workers), wanted.thorough)


def _spread(weights: Array, count: int) -> Array:
    """`count` indices, each as often as its share of the `weights` says."""
    totals = np.cumsum(weights, dtype=np.float64)
    return np.asarray(np.searchsorted(totals, (np.arange(count) + 0.5) * (totals[-1] / count)))


def _fitted(lessons: Lesson, width: int, steps: int, workers: Workers) -> Network:
    random = np.random.default_rng(0)
    network = Network([FEATURES, width, width, BLOCK**2], random)
    urn = _spread(lessons.weights, 4 * len(lessons.weights))
    rates = (
        _RATE / math.sqrt(width) * np.minimum(np.arange(1, steps + 1) / 50, np.linspace(1, 0, steps)).astype(np.float32)
    )
    for first in range(0, steps, _STEPS_AT_ONCE):
        workers.check_stopping()
        some = rates[first : first + _STEPS_AT_ONCE]
        network.fit(lessons.features, lessons.errors, random.choice(urn, (len(some), BATCH)), some)
    return network
