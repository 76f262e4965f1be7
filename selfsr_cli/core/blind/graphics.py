"""Tell drawings, whose edges fall on the pixel grid, from everything else."""

import numpy as np

from selfsr_cli.core.blind.dct import SIDE, Floats
from selfsr_cli.core.blind.sample import Sample

_EDGE = 32  # range of brightness in a block that holds an edge
_FEW_LEVELS = 7  # an antialiased edge passes through more on its way across a block
_SAME = 0.01  # difference in brightness that only rounding makes


def has_hard_edges(sample: Sample) -> bool:
    """Whether most edges are jumps between a few levels, as in pixel art and 1-bit scans.

    An image too small to sample counts, which is harmless.
    """
    if len(sample) == 0:
        return True
    edges = np.sort(_edge_blocks(sample), axis=1)
    levels = 1 + np.count_nonzero(np.diff(edges) > _SAME, axis=1)
    return bool(np.count_nonzero(levels <= _FEW_LEVELS) > 0.7 * len(edges))


def has_clean_steps(sample: Sample) -> bool:
    """Whether many edges go from one flat level to another between two pixels, as in a screenshot.

    No kernel that is wider than a pixel leaves such a step.
    """
    edges = _edge_blocks(sample).reshape(-1, SIDE, SIDE)
    jumps = np.abs(np.diff(np.concatenate([edges, edges.transpose(0, 2, 1)], axis=1)))
    steps = (jumps[..., 1:-1] > _EDGE) & (jumps[..., :-2] + jumps[..., 2:] < _SAME)
    return bool(np.count_nonzero(steps.any(axis=(1, 2))) > 0.1 * len(edges))


def _edge_blocks(sample: Sample) -> Floats:
    blocks = sample.luma[:: len(sample) // 1000 + 1]
    return np.compress(np.ptp(blocks, axis=1) > _EDGE, blocks, axis=0)
