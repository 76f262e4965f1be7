"""Low-rank refinement: what similar patches of the result do not share is likely to be error."""

from collections.abc import Callable

import cv2
import numpy as np

from selfsr_cli.core.filters import blend
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.refine.block_matching import find_groups
from selfsr_cli.core.selfexample.aggregate import (
    add_patch,
    average,
    empty_aggregation,
    flat_pixels,
    patches_into_lanes,
    take_patch,
)
from selfsr_cli.core.settings import RefinementSettings
from selfsr_cli.core.simd.algebra import factorise, gram_matrix, solve
from selfsr_cli.core.simd.jit import compiled, inlined
from selfsr_cli.core.simd.lanes import HALF, WIDTH, Array, Fixed, Lanes, fixed, load, scalars, splat, stack, total


def regularise(
    estimate: Plane, project: Callable[[Plane], Plane], settings: RefinementSettings, ratio: float, final: bool
) -> Plane:
    """Alternate shrinking groups of similar patches, by a falling threshold, with back-projection by `project`.

    The estimate is `ratio` times as fine as the input. Unless it is `final`, its rounds use the middle threshold.
    """
    rounds = settings.rounds if final else settings.step_rounds
    size = min(HALF, round(settings.size * max(ratio / 2, 1) ** 0.25))  # a finer level holds less in each pixel
    border = settings.radius + size
    first = previous = estimate
    for number in range(rounds):
        progress = number / max(rounds - 1, 1) if final else 0.5
        threshold = settings.first_threshold ** (1 - progress) * settings.last_threshold**progress
        ahead = blend(previous, estimate, 1 + settings.momentum * (number > 0))
        plane: Plane = cv2.copyMakeBorder(ahead, *[border] * 4, cv2.BORDER_REFLECT)  # type: ignore[call-overload]
        if number % settings.regroup == 0:
            groups = find_groups(plane, border, size, number // settings.regroup, settings)
        aggregation = empty_aggregation(plane, size, 0)
        sizes = fixed(settings.members), fixed(size)
        _shrink_groups(flat_pixels([plane]), plane.shape[1], groups, threshold, *sizes, *aggregation)
        shrunk = average(aggregation, plane, size, 0)[border:-border, border:-border]
        previous, estimate = estimate, project(blend(shrunk, first, settings.anchor))
    return estimate


@inlined
def _removal_matrix(gram: Lanes, threshold: float, inverse: Lanes) -> Lanes:
    """Turn `gram` into the lower triangle of R^2, for R = t^2 (gram + t^2 I)^-1; return the rank that is left.

    Taking R^2 times the group away from it scales each singular value s by 1 - (t^2 / (s^2 + t^2))^2, with no SVD.
    """
    k, ridge = len(gram), np.float32(threshold**2)
    for i in range(k):
        gram[i, i] += ridge + 2e-6 * gram[i, i]
    factorise(gram)
    rank = splat(k)
    for i in range(k):
        for j in range(k):
            inverse[i, j] = splat(ridge * (i == j))
        solve(gram, inverse[i])
        rank -= inverse[i, i]
    gram_matrix(inverse, 0, k, gram)
    return rank


@compiled
def _shrink_groups(
    pixels: Array, width: int, groups: Array, threshold: float, members: Fixed, size: Fixed,
    sums: Array, coverage: Array, window: Array,
) -> None:  # fmt: skip
    """Paint every member of every group without what the group does not share. Simple groups count for more."""
    k, side, vectors, count = len(members), len(size), (len(size) + 1) // 2, groups.shape[1]
    details, square, columns = stack((WIDTH, k, vectors)), stack((vectors * WIDTH,)), stack((k, side * side))
    gram, inverse, confidence, patch = stack((k, k)), stack((k, k)), stack((1,)), stack((vectors,))
    for first in range(0, count, WIDTH):
        for member in range(k):
            for lane in range(WIDTH):
                take_patch(pixels, groups[member, min(first + lane, count - 1)], width, patch)
                inside = splat(0)
                for v in range(vectors):
                    inside += patch[v] * load(window, v * WIDTH)
                mean = total(inside) * np.float32(1 / side**2)
                for v in range(vectors):
                    square[v * WIDTH + lane] = details[lane, member, v] = patch[v] - mean
            patches_into_lanes(square, side, columns[member])

        gram_matrix(columns, 0, side * side, gram)
        rank = _removal_matrix(gram, threshold, inverse)
        confidence[0] = 1 / (1 + 10 * rank * rank)

        for lane in range(min(WIDTH, count - first)):
            for member in range(k):
                corner = groups[member, first + lane]
                take_patch(pixels, corner, width, patch)
                for other in range(k):
                    share = scalars(gram)[np.uintp((max(member, other) * k + min(member, other)) * WIDTH + lane)]
                    for v in range(vectors):
                        patch[v] -= share * details[lane, other, v]
                add_patch(patch, corner, width, scalars(confidence)[lane], sums, coverage, window)
