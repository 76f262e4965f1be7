"""Training the residual network, once for an image and from it alone."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import product

import cv2
import numpy as np

from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.frame import Plane, Size
from selfsr_cli.core.refine.features import BLOCK, FEATURES
from selfsr_cli.core.refine.perceptron import BATCH, Perceptron
from selfsr_cli.core.refine.residual_network import ResidualNetwork
from selfsr_cli.core.refine.training_pairs import PairMaker, TrainingPair
from selfsr_cli.core.settings import Settings
from selfsr_cli.core.simd.lanes import Array, padded
from selfsr_cli.core.tiles import Span, spans
from selfsr_cli.core.workers import Workers

PlaneOf = Callable[[Span, Span], Plane]

_SIDE = 128  # input pixels across a region that pairs are drawn from
_MOST_REGIONS, _SEEN_FOR_A_DRAW = 12, 8
_NARROWEST = 16  # input pixels; a narrower image, mirrored to fill a pair, is only stripes
_FEWEST_PAIRS = 8  # fewer do as much harm as good
_RATE = 0.03  # over the square root of the layers' width
_STEPS_AT_ONCE = 500  # few enough for Ctrl-C to be prompt


def train_residual_network(
    size: Size, plane_of: PlaneOf, scale: float, degradation: Degradation, settings: Settings, workers: Workers
) -> ResidualNetwork | None:
    """From an image of `size`, whose regions `plane_of` gives. None if it is too small or flat to learn from."""
    wanted = settings.correction
    count = min(wanted.lessons, math.prod(size) // wanted.pixels)
    if count < _FEWEST_PAIRS or min(size) < _NARROWEST:
        return None
    regions = _regions(size, plane_of, min(count // 4, _MOST_REGIONS))
    if not regions:
        return None
    maker = PairMaker(scale, degradation, settings)
    doubled = list(workers.ordered(maker.doubled, (plane for plane, _ in regions)))
    sources = [plane for plane, (_, times) in zip(doubled, regions, strict=True) for _ in range(times)]

    def pair(number: int) -> TrainingPair:
        return maker.pair(sources[number % len(sources)], np.random.default_rng(number))

    pairs = TrainingPair(*map(np.concatenate, zip(*workers.ordered(pair, range(count)), strict=True)))
    return ResidualNetwork(_fitted(pairs, padded(wanted.width), count * wanted.steps, workers), wanted.thorough)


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


def _fitted(pairs: TrainingPair, width: int, steps: int, workers: Workers) -> Perceptron:
    random = np.random.default_rng(0)
    network = Perceptron([FEATURES, width, width, BLOCK**2], random)
    urn = _spread(pairs.weights, 4 * len(pairs.weights))  # an even draw from it is a weighted draw of a cell
    rise, fall = np.arange(1, steps + 1) / 50, np.linspace(1, 0, steps)
    rates = (np.minimum(rise, fall) * _RATE / math.sqrt(width)).astype(np.float32)
    for first in range(0, steps, _STEPS_AT_ONCE):
        workers.check_stopping()
        some = rates[first : first + _STEPS_AT_ONCE]
        network.fit(pairs.features, pairs.errors, random.choice(urn, (len(some), BATCH)), some)
    return network
