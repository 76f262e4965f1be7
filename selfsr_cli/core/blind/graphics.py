"""Tell pixel art, 1-bit scans and other drawings without antialiasing from everything else."""

import numpy as np

from selfsr_cli.core.blind.sample import Sample

_EDGE = 32  # range of brightness in a block that holds an edge
_FEW_LEVELS = 7  # an antialiased edge passes through more on its way across a block


def has_hard_edges(sample: Sample) -> bool:
    """Whether most edges are jumps between a few levels. An image too small to sample counts, which is harmless."""
    if len(sample) == 0:
        return True
    blocks = np.sort(sample.luma[:: len(sample) // 1000 + 1], axis=1)
    edges = blocks[blocks[:, -1] - blocks[:, 0] > _EDGE]
    levels = 1 + np.count_nonzero(edges[:, 1:] - edges[:, :-1] > 0.01, axis=1)
    return bool(np.count_nonzero(levels <= _FEW_LEVELS) > 0.7 * len(edges))
