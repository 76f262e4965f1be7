"""Tell drawings, whose edges fall on the pixel grid, from everything else, and keep their fills clean."""

import cv2
import numpy as np
from numpy.typing import NDArray

from selfsr_cli.core.blind.dct import SIDE, Floats
from selfsr_cli.core.blind.sample import Sample
from selfsr_cli.core.frame import Plane

_EDGE = 32  # range of brightness in a block that holds an edge
_FEW_LEVELS = 7  # an antialiased edge passes through more on its way across a block
_PALETTE = 64  # the most levels of brightness in pixel art
_SAME = 0.01  # difference in brightness that only rounding makes


def has_hard_edges(sample: Sample) -> bool:
    """Whether most edges are jumps between a few levels, as in pixel art and 1-bit scans.

    An image too small to sample counts, which is harmless.
    """
    if len(sample) == 0:
        return True
    edges = _edge_blocks(sample)
    return bool(np.count_nonzero(_levels(edges) <= _FEW_LEVELS) > 0.7 * len(edges))


def is_pixel_art(sample: Sample) -> bool:
    """Whether hard edges were drawn on the pixel grid: in a few colours, or in blocks of several pixels.

    Other hard edges were sampled or thresholded from smooth outlines, which may lie anywhere between two pixels.
    """
    edges = _edge_blocks(sample)
    changes = _jumps(edges).max(axis=2) > _SAME
    has_thin_line = (changes[..., 1:] & changes[..., :-1]).any(axis=(1, 2))
    is_blocky = np.count_nonzero(has_thin_line) <= 0.05 * len(edges)
    is_coloured = (sample.colours != sample.colours[..., :1]).any()
    return bool(is_blocky or (is_coloured and _levels(edges.ravel()) <= _PALETTE))


def has_clean_steps(sample: Sample) -> bool:
    """Whether many edges go from one flat level to another between two pixels, as in a screenshot.

    No kernel that is wider than a pixel leaves such a step.
    """
    jumps = _jumps(_edge_blocks(sample))
    steps = (jumps[..., 1:-1] > _EDGE) & (jumps[..., :-2] + jumps[..., 2:] < _SAME)
    return bool(np.count_nonzero(steps.any(axis=(1, 2, 3))) > 0.1 * len(jumps))


def within_flat_levels(result: Plane, low: Plane) -> Plane:
    """Take back all ringing beside an edge of `low` whose darkest or brightest side is perfectly flat.

    That is a drawing's fill, where a rim shows most and cannot be right. A thin line is not flat, and may deepen.
    """
    near, adjacent = np.ones((5, 5), np.uint8), np.ones((3, 3), np.uint8)
    least, most = cv2.erode(low, near), cv2.dilate(low, near)
    lower, upper = cv2.erode(low, adjacent), cv2.dilate(low, adjacent)
    is_edge, is_flat = most - least > _EDGE, upper - lower < _SAME
    if not (is_edge & is_flat).any():
        return result
    for extreme, fill, hold, none in (
        (least, cv2.erode(upper, near), np.maximum, -np.inf),
        (most, cv2.dilate(lower, near), np.minimum, np.inf),
    ):
        limit = np.where(is_edge & (cv2.absdiff(fill, extreme) < _SAME), extreme, np.float32(none))
        np.copyto(limit, low, where=is_edge & is_flat)
        result = hold(result, cv2.resize(limit, result.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT))
    return result


def _edge_blocks(sample: Sample) -> Floats:
    blocks = sample.luma[:: len(sample) // 1000 + 1]
    return np.compress(np.ptp(blocks, axis=1) > _EDGE, blocks, axis=0)


def _levels(values: Floats) -> NDArray[np.intp]:
    """How many different ones each row holds."""
    return np.asarray(1 + np.count_nonzero(np.diff(np.sort(values)) > _SAME, axis=-1))


def _jumps(blocks: Floats) -> Floats:
    """(n, 2, 8, 7) differences between neighbours: along the rows of each block, and along its columns."""
    squares = blocks.reshape(-1, SIDE, SIDE)
    return np.abs(np.diff(np.stack([squares, squares.transpose(0, 2, 1)], axis=1)))
